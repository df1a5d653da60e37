#include "store/cassandra/cassandra_store.h"

#include "store/cassandra/cassandra.h"

enum { DEFAULT_PORT = 9042, PARALLEL_REQUESTS = 64 };

Status cassandra_parse_url(const char *url, Arena *arena, TopologySettings *settings, Error *error)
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

static void cassandra_close(Store *store)
{
    driver_close(cassandra_of(store)->driver);
    free(store);
}

static uint64_t cassandra_setbacks(Store *store)
{
    return driver_setbacks(cassandra_of(store)->driver);
}

static const StoreOperations operations = {
    .close = cassandra_close,
    .provide = cassandra_provide,
    .has = cassandra_has,
    .look_up_type = cassandra_look_up_type,
    .describe = cassandra_describe,
    .survey = cassandra_table_info,
    .locate = cassandra_locate,
    .large_partitions = cassandra_large_partitions,
    .setbacks = cassandra_setbacks,
    .trace = cassandra_table_history,
    .alter = cassandra_alter,
    .truncate = cassandra_truncate,
    .check_use = cassandra_check_use,
    .check_drop = cassandra_check_drop,
    .evaluate = cassandra_evaluate,
    .apply = cassandra_apply,
    .create = cassandra_create,
    .drop = cassandra_drop,
    .scan = cassandra_scan,
    .write = cassandra_write,
    .update_cells = cassandra_update_cells,
    .erase = cassandra_erase,
    .list_partitions = cassandra_list_partitions,
    .position = cassandra_position,
    .control_get = cassandra_control_get,
    .control_scan = cassandra_control_scan,
    .control_swap = cassandra_control_swap,
};

Status cassandra_store_open(const TopologySettings *settings, const char *control_keyspace,
                            Millis patience, Store **store, Error *error)
{
    Driver *driver;

    TRY(driver_open(settings, patience, &driver, error));

    CassandraStore *cassandra = memory_new(1, sizeof *cassandra);
    cassandra->driver = driver;
    cassandra->role = settings->user;
    cassandra->store = (Store){&operations, control_keyspace, PARALLEL_REQUESTS,
                               .stamps_elements = true, .takes_timestamps = true};
    *store = &cassandra->store;
    return STATUS_OK;
}

Driver *cassandra_driver(Store *store)
{
    return cassandra_of(store)->driver;
}
