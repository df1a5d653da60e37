/* Writes the man page or bash's completion from the table of commands: describe man|bash */
#include "cli/commands/commands.h"

#include <stdio.h>

/* Keeps troff from taking any of the text for a request, a hyphen or a curly quote. */
static void print_troff(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (at == text || at[-1] == '\n') {
            fputs("\\&", stdout);
        }
        if (*at == '\\') {
            fputs("\\e", stdout);
        } else if (*at == '-') {
            fputs("\\-", stdout);
        } else if (*at == '\'') {
            fputs("\\(aq", stdout);
        } else {
            putchar(*at);
        }
    }
}

/* Prints the general options if the command is NULL. */
static void print_man_options(const Command *command)
{
    OptionSet set = command_options(command);

    for (Option option = 0; option < OPTION_COUNT; option++) {
        const OptionSpec *spec = &option_specs[option];

        if (!options_have(set, option)) {
            continue;
        }
        fputs(".TP\n\\fB", stdout);
        if (spec->letter != '\0') {
            printf("\\-%c, ", spec->letter);
        }
        fputs("\\-\\-", stdout);
        print_troff(spec->name);
        printf("\\fR \\fI%s\\fR\n", spec->value_name != NULL ? spec->value_name : "");
        print_troff(command_option_help(command, option));
        putchar('\n');
    }
}

static void print_man_command(const Command *command)
{
    printf(".SS pail %s ", command->name);
    print_troff(command->synopsis);
    putchar('\n');
    print_troff(command->description);
    putchar('\n');
    print_man_options(command);
    puts(".PP\n.EX");
    print_troff(command->examples);
    puts("\n.EE");
}

static void print_man_page(void)
{
    puts(".TH PAIL 1 \"\" \"pail " PAIL_VERSION "\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\n"
         "pail \\- keep the partitions of tenant\\-and\\-time tables small\n"
         ".SH SYNOPSIS\n"
         "\\fBpail\\fR \\fICOMMAND\\fR [\\fIARGUMENTS\\fR] [\\fIOPTIONS\\fR]\n"
         ".SH DESCRIPTION\n"
         "A table that is partitioned by tenant and clustered by time has partitions that never\n"
         "stop growing. pail stores each tenant's rows in time buckets, in a Cassandra cluster\n"
         "or a SQLite file. Queries get the same answers as from the plain table.\n"
         ".SH OPTIONS\n"
         "These apply to every command.");
    print_man_options(NULL);
    puts(".SH COMMANDS");
    for (const Command *const *command = commands; *command != NULL; command++) {
        print_man_command(*command);
    }
    puts(".SH EXIT STATUS\n"
         "0 for success, even if no row was found; 1 for failure; 2 for wrong usage.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B PAIL_DB\nThe database, if \\-\\-db is not given.\n"
         ".TP\n.B PAIL_PASSWORD\nThe password of the database user.\n"
         ".TP\n.B TMPDIR\nWhere temporary files go.\n"
         ".TP\n.B AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN\n"
         "The credentials for archives in S3.\n"
         ".TP\n.B AWS_REGION, AWS_ENDPOINT_URL, AWS_CA_BUNDLE\n"
         "The region and address of S3, and the certificate authorities to trust.\n"
         ".SH FILES\n"
         ".TP\n.I /etc/default/pail\n"
         "Sets PAIL_DB, PAIL_PASSWORD and PAIL_OPTIONS for the systemd unit.\n"
         ".TP\n.I /var/lib/pail/pail.db\nThe unit's default database.\n"
         ".SH SEE ALSO\n"
         "The manual, in \\fIshare/doc/pail\\fR under the prefix where pail is installed.");
}

static void print_option_names(OptionSet set)
{
    for (Option option = 0; option < OPTION_COUNT; option++) {
        if (options_have(set, option)) {
            printf(" --%s", option_specs[option].name);
        }
    }
}

/* The tables that complete.bash reads. */
static void print_completion_tables(void)
{
    fputs("_pail_general_options='", stdout);
    print_option_names(GENERAL_OPTIONS);
    puts("'\ndeclare -gA _pail_options=(");
    for (const Command *const *command = commands; *command != NULL; command++) {
        printf("    [%s]='", (*command)->name);
        print_option_names((*command)->options);
        puts("'");
    }
    puts(")\ndeclare -gA _pail_values=(");
    for (const OptionSpec *spec = option_specs; spec < option_specs + OPTION_COUNT; spec++) {
        if (spec->value_name != NULL) {
            printf("    [--%s]='%s'\n", spec->name, spec->value_name);
        }
    }
    puts(")\n");
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "man") == 0) {
        print_man_page();
    } else if (count == 2 && strcmp(words[1], "bash") == 0) {
        print_completion_tables();
    } else {
        fputs("usage: describe man|bash\n", stderr);
        return EXIT_FAILURE;
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
