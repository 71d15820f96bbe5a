#include "replay/player/gaps.h"

#include "common/base/map.h"
#include "common/json/scan.h"

void gaps_free(struct gaps *gaps)
{
    VECTOR_EACH (stream, &gaps->streams)
        free(stream->resource);
    VECTOR_EACH (gap, &gaps->all)
        free(gap->reason);
    free(gaps->streams.items);
    free(gaps->all.items);
}

void gaps_add_stream(struct gaps *gaps, const char *resource)
{
    VECTOR_PUSH(&gaps->streams, (struct gap_stream){.resource = string_copy(resource)});
}

void gaps_note(struct gaps *gaps, const struct tape_reader *reader, const struct record *record)
{
    bool is_of_stream =
        record_is_event(record) || record->type == RECORD_GAP || record->type == RECORD_MARK;
    if (!is_of_stream || record->stream >= gaps->streams.count)
        return;
    nanoseconds offset = record->time - gaps->start;
    struct gap_stream *stream = &gaps->streams.items[record->stream];
    if (offset > gaps->until && !stream->is_past &&
        record_settles_stream(reader, record, gaps->start + gaps->until)) {
        stream->is_past = true;
        gaps->past_streams++;
    }
    if (record->type != RECORD_GAP)
        return;
    nanoseconds began = gap_start(record) - gaps->start;
    if (began <= gaps->until && offset >= gaps->from)
        VECTOR_PUSH(&gaps->all, (struct gap){MAX(began, 0), offset, record->stream,
                                             json_get_string(record->json, "reason")});
}

bool gaps_may_follow(const struct gaps *gaps)
{
    return gaps->past_streams < gaps->streams.count;
}

static int compare_starts(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

missed_span_list gaps_merge(struct gaps *gaps)
{
    missed_span_list spans = {0};
    VECTOR_SORT(&gaps->all, compare_starts);
    for (size_t next = 0; next < gaps->all.count;) {
        const struct gap *first = &gaps->all.items[next];
        struct missed_span span = {
            .from = first->from, .until = first->until, .reason = string_copy(first->reason)};
        struct map resources = {0};
        for (; next < gaps->all.count && gaps->all.items[next].from <= span.until; next++) {
            const struct gap *gap = &gaps->all.items[next];
            span.until = MAX(span.until, gap->until);
            map_slot(&resources, text_of(gaps->streams.items[gap->stream].resource));
        }
        MAP_EACH (resource, &resources)
            VECTOR_PUSH(&span.resources, text_copy(resource->key));
        map_clear(&resources, NULL);
        VECTOR_PUSH(&spans, span);
    }
    return spans;
}
