#include "cluster/cluster_store.h"

#include "cluster/cluster.h"

enum { DEFAULT_PORT = 9042, PARALLEL_REQUESTS = 64 };

Status cluster_parse_url(const char *url, Arena *arena, TopologySettings *settings, Error *error)
{
    char *rest = arena_string(arena, bytes_of_string(url + strlen("cql://")));
    char *user_end = strrchr(rest, '@');
    ContactPoint *contacts = NULL;
    size_t count = 0;
    uint16_t first_port = 0;

    if (user_end != NULL) {
        *user_end = '\0';
        if (strchr(rest, ':') != NULL) {
            return MISUSE(error, "a password in the address would show in the list of processes: "
                                 "give --password-file or PAIL_PASSWORD");
        }
        settings->user = rest;
        rest = user_end + 1;
    }
    if (rest[0] != '\0' && rest[strlen(rest) - 1] == '/') {
        rest[strlen(rest) - 1] = '\0';
    }
    while (rest != NULL) {
        ContactPoint contact;

        if (!address_split(strsep(&rest, ","), &contact.host, &contact.port)) {
            return MISUSE(error, "write a cluster as cql://[user@]host[:port][,host...]");
        }
        first_port = first_port != 0 ? first_port : contact.port;
        ARENA_PUSH(arena, contacts, count, contact);
    }

    /* A host without a port takes the first one given. */
    for (size_t i = 0; i < count; i++) {
        if (contacts[i].port == 0) {
            contacts[i].port = first_port != 0 ? first_port : DEFAULT_PORT;
        }
    }
    settings->contacts = contacts;
    settings->contact_count = count;
    return STATUS_OK;
}

static void cluster_close(Store *store)
{
    client_close(cluster_of(store)->client);
    free(store);
}

static uint64_t cluster_setbacks(Store *store)
{
    return client_setbacks(cluster_of(store)->client);
}

static const StoreOperations operations = {
    .close = cluster_close,
    .provide = cluster_provide,
    .has = cluster_has,
    .look_up_type = cluster_look_up_type,
    .describe = cluster_describe,
    .survey = cluster_survey,
    .locate = cluster_locate,
    .name_outliers = cluster_name_outliers,
    .setbacks = cluster_setbacks,
    .trace = cluster_trace,
    .alter = cluster_alter,
    .truncate = cluster_truncate,
    .check_use = cluster_check_use,
    .check_drop = cluster_check_drop,
    .evaluate = cluster_evaluate,
    .apply = cluster_apply,
    .create = cluster_create,
    .drop = cluster_drop,
    .scan = cluster_scan,
    .write = cluster_write,
    .amend = cluster_amend,
    .erase = cluster_erase,
    .list_partitions = cluster_list_partitions,
    .position = cluster_position,
    .control_get = cluster_control_get,
    .control_scan = cluster_control_scan,
    .control_swap = cluster_control_swap,
};

Status cluster_store_open(const TopologySettings *settings, const char *control_keyspace,
                          Millis patience, Store **store, Error *error)
{
    Client *client;

    TRY(client_open(settings, patience, &client, error));

    Cluster *cluster = memory_new(1, sizeof *cluster);
    cluster->client = client;
    cluster->role = settings->user;
    cluster->store = (Store){&operations, control_keyspace, PARALLEL_REQUESTS,
                             .stamps_elements = true, .takes_timestamps = true};
    *store = &cluster->store;
    return STATUS_OK;
}

Client *cluster_store_client(Store *store)
{
    return cluster_of(store)->client;
}
