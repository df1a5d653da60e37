#include "runtime/net/listener.h"

#include "runtime/fiber.h"

#include <errno.h>
#include <unistd.h>

enum { PAUSE_WITHOUT_DESCRIPTORS = 100 };

Status listener_open(const Address *address, Listener *listener, Error *error)
{
    SystemAddress own = address_to_system(address);
    int descriptor = socket(own.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int on = 1;

    if (descriptor < 0 || setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(descriptor, &own.any, sizeof own) != 0 || listen(descriptor, SOMAXCONN) != 0) {
        error_set(error, "cannot listen on %s: %s", address_text(address).text, strerror(errno));
        if (descriptor >= 0) {
            close(descriptor);
        }
        return STATUS_FAILED;
    }
    getsockname(descriptor, &own.any, &(socklen_t){sizeof own});
    *listener = (Listener){descriptor, address_from_system(&own)};
    return STATUS_OK;
}

int listener_accept(const Listener *listener)
{
    for (;;) {
        int descriptor = accept4(listener->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (descriptor >= 0 || errno == EINVAL) {
            return descriptor;
        }
        if (errno == EAGAIN) {
            fiber_await_descriptor(listener->descriptor, false, MILLIS_FOREVER);
        } else if (errno != ECONNABORTED) {
            fiber_sleep(PAUSE_WITHOUT_DESCRIPTORS);
        }
    }
}

void listener_stop(const Listener *listener)
{
    shutdown(listener->descriptor, SHUT_RDWR);
}

void listener_close(const Listener *listener)
{
    close(listener->descriptor);
}
