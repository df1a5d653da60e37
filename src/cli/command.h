/* The commands. Each is defined, with its help, in the file that runs it. */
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
    OptionSet options;                   /* beside the general ones */
    const char *own_helps[OPTION_COUNT]; /* of options that mean something else here */
    Status (*run)(Session *session, Error *error);
} Command;

/* The command is NULL for the general options, here and below. */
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

/* In the order in which help shows them, and then NULL. */
extern const Command *const commands[];

extern const Command create_command;
extern const Command tables_command;
extern const Command set_command;
extern const Command drop_command;
extern const Command import_command;
extern const Command export_command;
extern const Command latest_command;
extern const Command find_command;
extern const Command erase_command;
extern const Command partitions_command;
extern const Command width_command;
extern const Command split_command;
extern const Command adopt_command;
extern const Command migrate_command;
extern const Command release_command;
extern const Command moves_command;
extern const Command move_command;
extern const Command status_command;
extern const Command advise_command;
extern const Command check_command;
extern const Command decisions_command;
extern const Command work_command;
extern const Command verify_command;
extern const Command retain_command;
extern const Command hold_command;
extern const Command archive_command;
extern const Command restore_command;
extern const Command nodes_command;
extern const Command audit_command;
extern const Command token_command;
extern const Command serve_command;
extern const Command explain_command;
extern const Command demo_command;

#endif
