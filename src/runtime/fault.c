#include "runtime/fault.h"

#ifdef PAIL_FAULT_POINTS

#include <signal.h>
#include <stdlib.h>
#include <string.h>

Status fault_reach(const char *name, Error *error)
{
    static long arrivals;
    const char *setting = getenv("PAIL_FAULT");
    size_t length = strlen(name);

    if (setting == NULL || strncmp(setting, name, length) != 0 || setting[length] != ':') {
        return STATUS_OK;
    }

    const char *action = setting + length + 1;
    const char *count = strchr(action, ':');

    if (++arrivals != (count == NULL ? 1 : strtol(count + 1, NULL, 10))) {
        return STATUS_OK;
    }
    if (strncmp(action, "fail", strlen("fail")) == 0) {
        return FAIL(error, "injected fault at %s", name);
    }
    raise(strncmp(action, "freeze", strlen("freeze")) == 0 ? SIGSTOP : SIGKILL);
    return STATUS_OK;
}

#endif
