/* An IPv4 or IPv6 address with its port: parsing, printing and name lookup. */
#ifndef PAIL_RUNTIME_NET_ADDRESS_H
#define PAIL_RUNTIME_NET_ADDRESS_H

#include "runtime/arena.h"

#include <netinet/in.h>

typedef struct Address {
    uint8_t ip[sizeof(struct in6_addr)];
    uint8_t ip_size; /* 4 or 16 */
    uint16_t port;
} Address;

typedef struct AddressText {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
} AddressText;

AddressText address_text(const Address *address);
bool address_equal(const Address *left, const Address *right);

/* Splits host[:port] or [host][:port] in place. The port is 0 if there is none. */
bool address_split(char *text, const char **host, uint16_t *port);

/* Reads what address_text gives. */
bool address_parse(const char *text, Address *address);

/* Looks up every address of a host, into the arena. May yield. */
Status address_resolve(const char *host, uint16_t port, Arena *arena, Address **addresses,
                       size_t *count, Error *error);

/* The form that socket calls take and return. */
typedef union SystemAddress {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SystemAddress;

SystemAddress address_to_system(const Address *address);
Address address_from_system(const SystemAddress *system);

static inline Bytes address_ip(const Address *address)
{
    return bytes_of(address->ip, address->ip_size);
}

/* Whether it stands for every interface. */
bool address_is_wildcard(const Address *address);
bool address_is_loopback(const Address *address);

#endif
