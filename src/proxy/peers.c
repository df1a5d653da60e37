#include "proxy/peers.h"

#include <stdio.h>

enum { LISTED_AFTER_LEAVING = 120000 };

void peers_destroy(Peers *peers)
{
    free(peers->items);
}

static void note_peer(Peers *peers, const Address *address, const char *datacenter, Millis now)
{
    size_t index = 0;

    while (index < peers->count && !address_equal(&peers->items[index].address, address)) {
        index++;
    }

    bool is_new = index == peers->count;

    if (is_new) {
        peers->items = memory_resize(peers->items, ++peers->count, sizeof(Peer));
    }
    if (is_new || peers->items[index].last_seen < peers->read_at) {
        peers->listen(peers->context, address, is_new);
    }
    peers->items[index] = (Peer){*address, .last_seen = now};
    snprintf(peers->items[index].datacenter, LONGEST_DATACENTER, "%s", datacenter);
}

static void take_membership(Peers *peers, Membership membership, Millis now)
{
    size_t kept = 0;

    for (size_t i = 0; i < membership.count; i++) {
        const MembershipEntry *entry = &membership.entries[i];
        Address address;

        if (entry->address != NULL &&
            strcmp(entry->address, peers->process->settings.address) != 0 &&
            membership_seems_alive(entry) && address_parse(entry->address, &address) &&
            !address_is_wildcard(&address)) {
            note_peer(peers, &address, entry->datacenter, now);
        }
    }
    for (size_t i = 0; i < peers->count; i++) {
        if (now - peers->items[i].last_seen < LISTED_AFTER_LEAVING) {
            peers->items[kept++] = peers->items[i];
        }
    }
    peers->count = kept;
    peers->read_at = now;
}

void peers_refresh(Peers *peers, Millis oldest)
{
    Millis now = clock_steady();
    ScopedArena arena = {0};
    Membership membership;
    Error unused;

    if (now - peers->read_at >= oldest && peers->process->state.version != 0 &&
        membership_read(peers->process->store, &arena, &membership, &unused) == STATUS_OK &&
        now >= peers->read_at) {
        take_membership(peers, membership, now);
    }
}
