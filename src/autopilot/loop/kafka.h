/*
 * Carries the reports of reads through a Kafka topic. One that the brokers do not take within a few
 * seconds comes back, for the store's own events.
 */
#ifndef PAIL_AUTOPILOT_LOOP_KAFKA_H
#define PAIL_AUTOPILOT_LOOP_KAFKA_H

#include "table/usage_counter.h"

typedef struct KafkaSettings {
    const char *brokers;
    const char *topic;           /* and the name of the consumer group */
    const char *properties_file; /* librdkafka's, as NAME=VALUE lines; may be NULL */
    void (*tell)(const char *message);
} KafkaSettings;

typedef struct Kafka Kafka;

/* Connects in the background, so brokers that are down are no failure. Borrows the strings. */
Status kafka_open(KafkaSettings settings, Kafka **kafka, Error *error);

/* No courier may be in use. NULL is allowed. May yield. */
void kafka_close(Kafka *kafka);

ReportTransport kafka_transport(Kafka *kafka);

/* The rest are for the thread that opened it. Each appends reports, and does not yield. */
void kafka_take_undelivered(Kafka *kafka, Arena *arena, UsageReports *reports);

/* Joins the consumer group, if it has not yet. */
void kafka_consume(Kafka *kafka, Arena *arena, UsageReports *reports);

/* Leaves the group to another server. */
void kafka_stand_down(Kafka *kafka);

#endif
