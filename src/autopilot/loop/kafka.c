#include "autopilot/loop/kafka.h"

#include "runtime/task.h"

#include <errno.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>

enum {
    MESSAGES_PER_ROUND = 1000,
    CLOSE_TIMEOUT = 1000,
    CLOSE_POLL_PERIOD = 20,
    LONGEST_CAUSE = 512
};

typedef struct Property {
    const char *name;
    const char *value;
} Property;

static const Property producer_properties[] = {
    {"message.timeout.ms", "3000"},
    {"queue.buffering.max.messages", "10000"},
    {0},
};

static const Property consumer_properties[] = {
    {"auto.offset.reset", "earliest"},      {"allow.auto.create.topics", "true"},
    {"session.timeout.ms", "10000"},        {"topic.metadata.refresh.interval.ms", "5000"},
    {"queued.max.messages.kbytes", "1024"}, {0},
};

struct Kafka {
    KafkaSettings settings;
    rd_kafka_t *producer;
    rd_kafka_t *consumer;
    bool is_subscribed;
    bool is_failing; /* and that has been reported */

    /* Where undelivered reports go, while the producer is polled. */
    Arena *arena;
    UsageReports *undelivered;
};

/* Anyone may have written to the topic, so only read reports, which just cause a recount, count. */
static void take_message(const rd_kafka_message_t *message, Arena *arena, UsageReports *reports)
{
    ControlRecord record = {.value = bytes_of(message->payload, message->len)};
    UsageReports found = {0};
    json_auto_t *object = NULL;
    Error unused;

    if (control_decode(&record, &object, &unused) != STATUS_OK) {
        return;
    }
    if (reports_from_json(object, arena, &found) && found.count == 1 &&
        found.items->kind == REPORT_READ) {
        ARENA_PUSH(arena, reports->items, reports->count, *found.items);
    }
}

static void tell_of_failure(Kafka *kafka, const char *cause)
{
    Error message;

    if (!kafka->is_failing) {
        error_set(&message, "Kafka: %s. Events go through the store meanwhile", cause);
        kafka->settings.tell(message.message);
    }
    kafka->is_failing = true;
}

static void on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *context)
{
    Kafka *kafka = context;

    (void)producer;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        kafka->is_failing = false;
    } else if (kafka->undelivered != NULL) {
        tell_of_failure(kafka, rd_kafka_err2str(message->err));
        take_message(message, kafka->arena, kafka->undelivered);
    }
}

static void on_error(rd_kafka_t *client, int code, const char *cause, void *context)
{
    (void)client;
    (void)code;
    tell_of_failure(context, cause);
}

static Status set_property(rd_kafka_conf_t *settings, Property property, Error *error)
{
    char cause[LONGEST_CAUSE];
    rd_kafka_conf_res_t result =
        rd_kafka_conf_set(settings, property.name, property.value, cause, sizeof cause);

    /* librdkafka's message may quote the value, which may be a password. */
    if (result != RD_KAFKA_CONF_OK) {
        return MISUSE(error, "librdkafka %s %s",
                      result == RD_KAFKA_CONF_UNKNOWN ? "has no property" : "refuses the value of",
                      property.name);
    }
    return STATUS_OK;
}

static Status set_line(rd_kafka_conf_t *settings, Bytes line, Arena *arena, Error *error)
{
    const uint8_t *sign = memchr(line.data, '=', line.size);

    if (line.size == 0 || line.data[0] == '#') {
        return STATUS_OK;
    }
    if (sign == NULL) {
        return MISUSE(error, "a line is not NAME=VALUE");
    }

    size_t length = (size_t)(sign - line.data);
    Property property = {arena_string(arena, bytes_trim(bytes_of(line.data, length))),
                         arena_string(arena, bytes_trim(bytes_after(line, length + 1)))};

    return set_property(settings, property, error);
}

static Status set_from_file(rd_kafka_conf_t *settings, const char *path, Error *error)
{
    FILE *file = fopen(path, "re");
    Status status = STATUS_OK;
    ScopedArena arena = {0};
    char *line = NULL;
    size_t capacity = 0;

    if (file == NULL) {
        return FAIL(error, "cannot read %s: %s", path, strerror(errno));
    }
    while (status == STATUS_OK && getline(&line, &capacity, file) >= 0) {
        status = set_line(settings, bytes_trim(bytes_of_string(line)), &arena, error);
    }
    free(line);
    fclose(file);
    TRY_IN(status, error, "%s", path);
    return STATUS_OK;
}

static Status configure(Kafka *kafka, rd_kafka_type_t type, rd_kafka_conf_t *settings, Error *error)
{
    bool consumes = type == RD_KAFKA_CONSUMER;
    const char *path = kafka->settings.properties_file;

    rd_kafka_conf_set_opaque(settings, kafka);
    rd_kafka_conf_set_log_cb(settings, NULL);
    rd_kafka_conf_set_error_cb(settings, on_error);
    TRY(set_property(settings, (Property){"bootstrap.servers", kafka->settings.brokers}, error));
    TRY(set_property(settings, (Property){"client.id", "pail"}, error));
    if (consumes) {
        TRY(set_property(settings, (Property){"group.id", kafka->settings.topic}, error));
    } else {
        rd_kafka_conf_set_dr_msg_cb(settings, on_delivery);
    }
    for (const Property *property = consumes ? consumer_properties : producer_properties;
         property->name != NULL; property++) {
        TRY(set_property(settings, *property, error));
    }
    return path == NULL ? STATUS_OK : set_from_file(settings, path, error);
}

static Status open_client(Kafka *kafka, rd_kafka_type_t type, rd_kafka_t **client, Error *error)
{
    rd_kafka_conf_t *settings = rd_kafka_conf_new();
    Status status = configure(kafka, type, settings, error);
    char cause[LONGEST_CAUSE];

    if (status == STATUS_OK) {
        *client = rd_kafka_new(type, settings, cause, sizeof cause);
        status = *client != NULL ? STATUS_OK : FAIL(error, "Kafka: %s", cause);
    }
    if (status != STATUS_OK) {
        rd_kafka_conf_destroy(settings);
    }
    return status;
}

Status kafka_open(KafkaSettings settings, Kafka **kafka, Error *error)
{
    Kafka *opened = memory_new(1, sizeof *opened);

    opened->settings = settings;

    Status status = open_client(opened, RD_KAFKA_PRODUCER, &opened->producer, error);

    if (status == STATUS_OK) {
        status = open_client(opened, RD_KAFKA_CONSUMER, &opened->consumer, error);
    }
    if (status != STATUS_OK) {
        kafka_close(opened);
        return status;
    }
    rd_kafka_poll_set_consumer(opened->consumer);
    *kafka = opened;
    return STATUS_OK;
}

/* A plain close waits for brokers that are down. */
static void close_consumer(rd_kafka_t *consumer)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_get_consumer(consumer);
    rd_kafka_error_t *refusal = rd_kafka_consumer_close_queue(consumer, queue);

    for (int waited = 0;
         refusal == NULL && waited < CLOSE_TIMEOUT && !rd_kafka_consumer_closed(consumer);
         waited += CLOSE_POLL_PERIOD) {
        rd_kafka_event_destroy(rd_kafka_queue_poll(queue, CLOSE_POLL_PERIOD));
    }
    rd_kafka_error_destroy(refusal);
    rd_kafka_queue_destroy(queue);
    rd_kafka_destroy_flags(consumer, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

static Status close_clients(void *argument, Error *error)
{
    Kafka *kafka = argument;

    (void)error;
    kafka->is_failing = true;
    if (kafka->consumer != NULL) {
        close_consumer(kafka->consumer);
    }
    if (kafka->producer != NULL) {
        rd_kafka_flush(kafka->producer, CLOSE_TIMEOUT);
        rd_kafka_destroy(kafka->producer);
    }
    return STATUS_OK;
}

void kafka_close(Kafka *kafka)
{
    Task closing = {0};
    Error unused;

    if (kafka != NULL) {
        task_start_on_thread(&closing, close_clients, kafka);
        status_ignore(task_await(&closing, &unused)); /* the process is ending */
        free(kafka);
    }
}

static bool produce(void *context, const UsageReport *report)
{
    Kafka *kafka = context;
    UsageReport copy = *report;
    ScopedArena arena = {.is_small = true};
    Bytes text = control_render(reports_to_json((UsageReports){&copy, 1}), &arena);
    rd_kafka_resp_err_t outcome =
        rd_kafka_producev(kafka->producer, RD_KAFKA_V_TOPIC(kafka->settings.topic),
                          RD_KAFKA_V_VALUE((void *)text.data, text.size),
                          RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);

    return outcome == RD_KAFKA_RESP_ERR_NO_ERROR;
}

ReportTransport kafka_transport(Kafka *kafka)
{
    return (ReportTransport){produce, kafka};
}

void kafka_take_undelivered(Kafka *kafka, Arena *arena, UsageReports *reports)
{
    kafka->arena = arena;
    kafka->undelivered = reports;
    rd_kafka_poll(kafka->producer, 0);
    kafka->undelivered = NULL;
}

void kafka_consume(Kafka *kafka, Arena *arena, UsageReports *reports)
{
    if (!kafka->is_subscribed) {
        rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);

        rd_kafka_topic_partition_list_add(topics, kafka->settings.topic, RD_KAFKA_PARTITION_UA);
        kafka->is_subscribed =
            rd_kafka_subscribe(kafka->consumer, topics) == RD_KAFKA_RESP_ERR_NO_ERROR;
        rd_kafka_topic_partition_list_destroy(topics);
    }
    for (int i = 0; i < MESSAGES_PER_ROUND; i++) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(kafka->consumer, 0);

        if (message == NULL) {
            return;
        }
        if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
            take_message(message, arena, reports);
        }
        rd_kafka_message_destroy(message);
    }
}

void kafka_unsubscribe(Kafka *kafka)
{
    if (kafka->is_subscribed) {
        rd_kafka_unsubscribe(kafka->consumer);
        kafka->is_subscribed = false;
    }

    /* Errors pile up unless they are taken. */
    for (rd_kafka_message_t *message; (message = rd_kafka_consumer_poll(kafka->consumer, 0));) {
        rd_kafka_message_destroy(message);
    }
}
