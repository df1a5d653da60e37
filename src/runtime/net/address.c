#include "runtime/net/address.h"

#include "runtime/task.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>

static bool is_v4(const Address *address)
{
    return address->ip_size == sizeof(struct in_addr);
}

AddressText address_text(const Address *address)
{
    AddressText result;
    char ip[INET6_ADDRSTRLEN];

    inet_ntop(is_v4(address) ? AF_INET : AF_INET6, address->ip, ip, sizeof ip);
    snprintf(result.text, sizeof result.text, is_v4(address) ? "%s:%u" : "[%s]:%u", ip,
             address->port);
    return result;
}

bool address_split(char *text, const char **host, uint16_t *port)
{
    bool bracketed = text[0] == '[';
    char *host_end = bracketed ? strchr(text, ']') : strchrnul(text, ':');
    char *rest = host_end == NULL ? NULL : host_end + bracketed;
    long number = 0;

    if (rest != NULL && *rest == ':') {
        number = strtol(rest + 1, &rest, 10);
        number = number == 0 ? -1 : number;
    }
    if (rest == NULL || *rest != '\0' || host_end == text + bracketed || number < 0 ||
        number > UINT16_MAX || strchr(text, '/') != NULL) {
        return false;
    }
    *host_end = '\0';
    *host = text + bracketed;
    *port = (uint16_t)number;
    return true;
}

bool address_parse(const char *text, Address *address)
{
    bool v6 = text[0] == '[';
    AddressText copy;
    const char *ip;

    snprintf(copy.text, sizeof copy.text, "%s", text);
    *address = (Address){.ip_size = v6 ? sizeof(struct in6_addr) : sizeof(struct in_addr)};
    return address_split(copy.text, &ip, &address->port) &&
           inet_pton(v6 ? AF_INET6 : AF_INET, ip, address->ip) == 1;
}

bool address_equal(const Address *left, const Address *right)
{
    return left->port == right->port && bytes_equal(address_ip(left), address_ip(right));
}

bool address_is_wildcard(const Address *address)
{
    static const uint8_t zeros[sizeof address->ip];

    return memcmp(address->ip, zeros, address->ip_size) == 0;
}

SystemAddress address_to_system(const Address *address)
{
    SystemAddress system = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)}};

    if (is_v4(address)) {
        system.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
    }
    memcpy(is_v4(address) ? (void *)&system.v4.sin_addr : &system.v6.sin6_addr, address->ip,
           address->ip_size);
    return system;
}

Address address_from_system(const SystemAddress *system)
{
    bool v4 = system->any.sa_family == AF_INET;
    Address address = {
        .ip_size = v4 ? sizeof system->v4.sin_addr : sizeof system->v6.sin6_addr,
        .port = ntohs(v4 ? system->v4.sin_port : system->v6.sin6_port),
    };

    memcpy(address.ip, v4 ? (const void *)&system->v4.sin_addr : &system->v6.sin6_addr,
           address.ip_size);
    return address;
}

typedef struct Lookup {
    const char *host;
    struct addrinfo *found;
} Lookup;

static Status look_up(void *argument, Error *error)
{
    Lookup *lookup = argument;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    int result = getaddrinfo(lookup->host, NULL, &hints, &lookup->found);

    if (result != 0) {
        return FAIL(error, "cannot resolve %s: %s", lookup->host, gai_strerror(result));
    }
    return STATUS_OK;
}

Status address_resolve(const char *host, uint16_t port, Arena *arena, Address **addresses,
                       size_t *count, Error *error)
{
    Lookup lookup = {.host = host};
    Task task = {0};

    task_start_on_thread(&task, look_up, &lookup);
    TRY(task_await(&task, error));

    *addresses = NULL;
    *count = 0;
    for (const struct addrinfo *entry = lookup.found; entry != NULL; entry = entry->ai_next) {
        SystemAddress found = {0};

        memcpy(&found, entry->ai_addr, MIN_OF(entry->ai_addrlen, sizeof found));
        Address address = address_from_system(&found);

        address.port = port;
        ARENA_PUSH(arena, *addresses, *count, address);
    }
    freeaddrinfo(lookup.found);
    return STATUS_OK;
}

bool address_is_loopback(const Address *address)
{
    if (is_v4(address)) {
        return address->ip[0] == IN_LOOPBACKNET;
    }
    return bytes_equal(address_ip(address), bytes_of(&in6addr_loopback, sizeof in6addr_loopback));
}
