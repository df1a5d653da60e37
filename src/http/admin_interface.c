#include "http/admin_interface.h"

#include "http/call.h"
#include "runtime/utf8.h"

/* An answer has no room for a commentary, so only warnings are kept: see call_set_warning. */
static void tell(void *context, MessageKind kind, const char *message)
{
    Call *call = context;

    if (kind == MESSAGE_WARNING) {
        call->warning = call->warning == NULL
                            ? message
                            : arena_printf(&call->arena, "%s\n%s", call->warning, message);
    }
}

/* A request that names what it destroys is its own consent. A side effect needs `acknowledge`. */
static Status confirm(void *context, Question question, Error *error)
{
    const Call *call = context;

    if (question.kind != QUESTION_SIDE_EFFECT || call->is_acknowledged) {
        return STATUS_OK;
    }
    if (question.hazards == NULL) {
        return CONFLICT(error, "this would %s: give acknowledge to go on", question.action);
    }
    return CONFLICT(error, "give acknowledge to go on in spite of what would break:\n%s",
                    question.hazards);
}

/* A reference may identify a person, so it stays out of the audit log. */
static AuditEntry describe_request(void *context)
{
    Call *call = context;
    Buffer text = {0};

    buffer_printf(&text, "%s ", call->request.method);
    utf8_add_printable(&text, bytes_of_string(call->request.path));
    for (size_t i = 0; i < call->parameters.count; i++) {
        Parameter given = call->parameters.items[i];
        Bytes value = bytes_of_string(strcmp(given.name, "ref") == 0 ? "(withheld)" : given.value);

        if (strcmp(given.name, "cql") == 0) {
            value = bytes_trim(bytes_of(given.value, strcspn(given.value, "(")));
        }
        if (!given.is_from_path) {
            buffer_printf(&text, " %s=", given.name);
            audit_log_add_value(&text, value);
        }
    }
    return (AuditEntry){call->bearer.name, "http", buffer_finish_string(&text, &call->arena)};
}

static Status open_table(void *context, const char *name, Table **table, Error *error)
{
    Call *call = context;

    TRY(call_open_table(call, name, error));
    *table = call->table;
    return STATUS_OK;
}

const AdminInterface http_admin_interface = {
    .tell = tell,
    .confirm = confirm,
    .describe_request = describe_request,
    .open_table = open_table,
};
