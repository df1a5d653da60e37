#include "autopilot/wording.h"

#include "runtime/shown.h"

enum { PERCENT = 100 };

const char *case_describe(const Case *described, Arena *arena)
{
    const Decision *decision = &described->decision;
    Label cut = cut_name(decision->cut);
    Label bucket = {"the tenant"};

    if (described->subject.matter == MATTER_BUCKET) {
        bucket = bucket_name(&described->subject.bucket);
    }
    switch (decision->measure) {
    case MEASURE_CLOSE:
        return arena_printf(arena, "close %s early, and go on with %s", bucket.text, cut.text);
    case MEASURE_NARROW:
        return arena_printf(arena, "cut %s%s into %s", bucket.text,
                            decision->span.to == INSTANT_END ? " and all after it" : "", cut.text);
    case MEASURE_SPLIT:
        return arena_printf(arena, "split %s", bucket.text);
    case MEASURE_MIGRATE:
        return "migrate out of the origin";
    case MEASURE_WIDEN:
        return arena_printf(arena, "widen to %s", cut.text);
    case MEASURE_SLOTS:
        return arena_printf(arena, "spread new references over %s",
                            show_counted(decision->slot_count, "slot").text);
    default:
        return arena_printf(arena, "look at %s again", bucket.text);
    }
}

const char *case_explain(const Case *explained, Arena *arena)
{
    const Decision *decision = &explained->decision;
    const char *verb = decision->measure == MEASURE_WIDEN   ? "a bucket would have held at most"
                       : decision->measure == MEASURE_SLOTS ? "the slots hold up to"
                       : decision->fullness > FULLEST_COUNT ? "it holds roughly"
                                                            : "it holds";
    Buffer text = {0};

    buffer_printf(&text, "%s %s, %s (%.0f%% of the target)", verb,
                  show_counted(decision->size.rows, "row").text,
                  show_bytes(decision->size.bytes).text, decision->fullness * PERCENT);
    if (decision->per_day.rows > 0) {
        buffer_printf(&text, ", at %s, %s a day", show_counted(decision->per_day.rows, "row").text,
                      show_bytes(decision->per_day.bytes).text);
    }
    return buffer_finish_string(&text, arena);
}
