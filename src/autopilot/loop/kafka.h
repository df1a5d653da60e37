/*
 * Sends the usage reports of reads to the autopilot through a Kafka topic. A report that the
 * brokers do not accept within a few seconds is handed back, to be posted through the store.
 */
#ifndef PAIL_AUTOPILOT_LOOP_KAFKA_H
#define PAIL_AUTOPILOT_LOOP_KAFKA_H

#include "table/usage_counter.h"

typedef struct KafkaSettings {
    const char *brokers;
    const char *topic;           /* also the name of the consumer group */
    const char *properties_file; /* librdkafka's, as NAME=VALUE lines; may be NULL */
    void (*tell)(const char *message);
} KafkaSettings;

typedef struct Kafka Kafka;

/* Connects in the background, so it succeeds while brokers are down. Borrows the strings. */
Status kafka_open(KafkaSettings settings, Kafka **kafka, Error *error);

/* Its transport must no longer be in use. NULL is allowed. May yield. */
void kafka_close(Kafka *kafka);

ReportTransport kafka_transport(Kafka *kafka);

/* Only the thread that opened it may call the rest. They append reports, and do not yield. */
void kafka_take_undelivered(Kafka *kafka, Arena *arena, UsageReports *reports);

/* Joins the consumer group on the first call. */
void kafka_consume(Kafka *kafka, Arena *arena, UsageReports *reports);

/* Leaves the consumer group, so that the leader gets the messages. */
void kafka_unsubscribe(Kafka *kafka);

#endif
