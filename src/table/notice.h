/* What nodes tell the autopilot about one bucket. Losing or repeating one harms no row. */
#ifndef PAIL_TABLE_NOTICE_H
#define PAIL_TABLE_NOTICE_H

#include "layout/sizing.h"
#include "table/notes.h"

/* In one partition, whatever the target. Cassandra fails a read that passes 100,000. */
enum { MOST_TOMBSTONES = 80000 };

typedef enum NoticeKind {
    NOTICE_LIVE,    /* rows were written that are stamped about now */
    NOTICE_LATE,    /* or with another time */
    NOTICE_LOADED,  /* by an import or a move, which has planned for them */
    NOTICE_READ,    /* one read has scanned this much of the bucket */
    NOTICE_DELETED, /* all of the span; there is no bucket, but there may be tombstones */
} NoticeKind;

typedef struct Notice {
    NoticeKind kind;
    Bytes table_id;
    Bytes key; /* the tenant's, in the registry */
    Bucket bucket;
    Size size;
    Span span; /* of the rows' own times */
    Instant noticed_at;
    uint64_t tombstones; /* how many of the size's rows are these */
} Notice;

/* NOTICE_LIVE or NOTICE_LATE, for what an application does to rows of this span. */
NoticeKind notice_kind_of(Span span, Instant now);

typedef struct Notices {
    Notice *items;
    size_t count;
} Notices;

/* As a note, or a message. */
json_t *notices_to_json(Notices notices);

/* Appends them, with their bytes in the arena. Any object is safe here. False if it is damaged. */
bool notices_from_json(json_t *object, Arena *arena, Notices *notices);

/* Both may yield. This adds them to the store's events. */
Status notices_post(Store *store, Notices notices, Error *error);

/* Takes the oldest out of the store, up to some thousands, and appends them. */
Status notices_collect(Store *store, Arena *arena, Notices *notices, Error *error);

/* For when no autopilot takes them. This keeps those of the last 60 minutes that have any. */
Status notices_trim(Store *store, Error *error);
Status notices_forget_table(Store *store, const char *table_id, Error *error);

#endif
