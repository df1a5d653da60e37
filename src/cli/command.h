/* What a command consists of: its help, the arguments that it takes, and its function. */
#ifndef PAIL_CLI_COMMAND_H
#define PAIL_CLI_COMMAND_H

#include "cli/session.h"

typedef struct Command {
    const char *name;
    const char *synopsis; /* what follows the name */
    const char *summary;
    const char *description;
    const char *examples;
    size_t fewest_operands;
    size_t most_operands;
    OptionSet options;                   /* in addition to the general ones */
    const char *own_helps[OPTION_COUNT]; /* replace an option's usual help */
    Status (*run)(Session *session, Error *error);
} Command;

/* In both of these, a NULL command stands for the general options. */
static inline OptionSet command_options(const Command *command)
{
    return command != NULL ? command->options : GENERAL_OPTIONS;
}

static inline const char *command_option_help(const Command *command, Option option)
{
    const char *own = command != NULL ? command->own_helps[option] : NULL;

    return own != NULL ? own : option_specs[option].help;
}

#define RANGE_OPTIONS (WITH(FROM) | WITH(TO) | WITH(TIME_FORMAT) | WITH(TIMEZONE))
#define LIST_OPTIONS (WITH(FORMAT) | WITH(SPREADSHEET_SAFE))

#endif
