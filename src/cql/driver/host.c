#include "cql/driver/host.h"

#include "cql/driver/handshake.h"

enum { CONNECT_TIMEOUT = 10000, FIRST_PAUSE = 100, MOST_DOUBLINGS = 6 };

void host_mark_down(Host *host, const Error *cause)
{
    if (clock_steady() < host->next_attempt) {
        return; /* every request that was under way reports the same loss */
    }
    host->next_attempt = clock_after(FIRST_PAUSE << MIN_OF(host->failures, MOST_DOUBLINGS));
    host->failures++;
    host->last_failure = *cause;
}

static Status attempt(void *argument, Error *error)
{
    Host *host = argument;

    if (handshake_connect(&host->address, host->name, host->settings, clock_after(CONNECT_TIMEOUT),
                          &host->connection, error) == STATUS_OK) {
        host->failures = 0;
    } else {
        host_mark_down(host, error);
    }
    return STATUS_OK;
}

static void close_connection(Host *host)
{
    if (host->connection != NULL) {
        connection_close(host->connection);
        host->connection = NULL;
    }
}

Status host_connection(Host *host, Connection **connection, Error *error)
{
    if (host->connection != NULL && connection_is_broken(host->connection)) {
        close_connection(host);
    }
    if (host->connection == NULL && !host->connecting.running &&
        clock_steady() >= host->next_attempt) {
        task_start(&host->connecting, attempt, host);
    }
    if (host->connection == NULL && host->failures == 0) {
        TRY(task_await(&host->connecting, error));
    }
    if (host->connection == NULL) {
        *error = host->last_failure;
        error_add_context(error, "%s", address_text(&host->address).text);
        return STATUS_FAILED;
    }
    *connection = host->connection;
    return STATUS_OK;
}

void host_disconnect(Host *host)
{
    Error unused;

    status_ignore(task_await(&host->connecting, &unused)); /* an attempt never fails */
    close_connection(host);
}
