#include "move/record/findings.h"

#include <stdio.h>

void findings_add(Findings *total, const Findings *more)
{
    if (total->differing == 0) {
        memcpy(total->first, more->first, sizeof total->first);
    }
    size_add(&total->size, more->size);
    total->source_sum += more->source_sum;
    total->destination_sum += more->destination_sum;
    total->partitions += more->partitions;
    total->mended += more->mended;
    total->differing += more->differing;
}

void findings_add_differing(Findings *findings, const char *row, const char *how)
{
    if (findings->differing++ == 0) {
        snprintf(findings->first, sizeof findings->first, "(%.256s) %s", row, how);
    }
}

void findings_to_fields(const Findings *findings, json_t *object)
{
    field_set_integer(object, "rows", (int64_t)findings->size.rows);
    field_set_integer(object, "bytes", (int64_t)findings->size.bytes);
    field_set_integer(object, "partitions", (int64_t)findings->partitions);
    field_set_integer(object, "mended", (int64_t)findings->mended);
    field_set_integer(object, "differing", (int64_t)findings->differing);
    field_set_integer(object, "source_sum", (int64_t)findings->source_sum);
    field_set_integer(object, "target_sum", (int64_t)findings->destination_sum);
    field_set_string(object, "first", findings->differing > 0 ? findings->first : NULL);
}

Findings findings_from_fields(const Fields *fields)
{
    const char *first = field_string(fields, "first");
    Findings findings = {
        .size.rows = (uint64_t)field_integer(fields, "rows"),
        .size.bytes = (uint64_t)field_integer(fields, "bytes"),
        .source_sum = (uint64_t)field_integer(fields, "source_sum"),
        .destination_sum = (uint64_t)field_integer(fields, "target_sum"),
        .partitions = (uint64_t)field_integer(fields, "partitions"),
        .mended = (uint64_t)field_integer(fields, "mended"),
        .differing = (uint64_t)field_integer(fields, "differing"),
    };

    snprintf(findings.first, sizeof findings.first, "%s", first != NULL ? first : "");
    return findings;
}
