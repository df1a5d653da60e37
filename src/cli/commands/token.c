/* pail token */
#include "cli/command.h"
#include "cli/option_values.h"
#include "http/tokens.h"

#include <stdio.h>

static Status run_token(Session *session, Error *error)
{
    const char *path = session_option(session, OPTION_TOKENS);
    Words tenant = session->arguments.values[OPTION_TENANT];
    size_t choice = 0;
    const char *token;

    if (path == NULL || session_option(session, OPTION_ROLE) == NULL) {
        return MISUSE(error, "give --role, and --tokens FILE");
    }
    TRY(option_choice(&session->arguments, OPTION_ROLE, role_names + ROLE_READ, &choice, error));

    Bearer bearer = {session_operand(session, 0), (Role)(ROLE_READ + choice),
                     session_option(session, OPTION_TABLE), tenant.items, tenant.count};

    TRY(tokens_issue(path, bearer, &session->arena, &token, error));
    puts(token);
    return STATUS_OK;
}

const Command token_command = {
    .name = "token",
    .synopsis = "NAME --role read|write|admin --tokens FILE [--table TABLE] [--tenant V]",
    .summary = "make a token for the HTTP API",
    .description =
        "Prints a new token, once, and adds its digest to the file. Servers see the change within\n"
        "a second. To revoke a token, remove its line.",
    .examples = "  pail token ops --role admin --tokens tokens.jsonl\n"
                "  pail token acme-page --role read --tenant acme --tokens tokens.jsonl",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(ROLE) | WITH(TOKENS) | WITH(TABLE) | WITH(TENANT) | WITH(YES),
    .run = run_token,
};
