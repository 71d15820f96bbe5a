#include "tape/timeline.h"

#include "common/base/map.h"
#include "common/json/scan.h"
#include "common/kube/names.h"

#include <assert.h>

/* The look-ahead: TIMELINE_AHEAD and the first of these, but never more than the second. What
 * is beyond the first is parked. */
enum { AHEAD_BYTES = 8 * 1024 * 1024, MOST_BYTES = 128 * 1024 * 1024 };

static void add_stream(struct timeline *timeline, struct text json)
{
    struct tape_stream *stream = NEW(struct tape_stream);
    stream->api_version = json_get_string(json, "apiVersion");
    stream->entry = text_copy(json_get(json, "resource"));
    STAILQ_INIT(&stream->queue);
    VECTOR_PUSH(&timeline->streams, stream);
}

/* That of the stream's first event; 0 if it has none that can be ordered. */
static int64_t head_revision(const struct tape_stream *stream)
{
    const struct timeline_event *head = STAILQ_FIRST(&stream->queue);
    return head && !stream->is_unordered ? head->record.revision : 0;
}

/* Follows each change to what the stream's first event is, or to its `head_revision`. */
static void rank_stream(struct timeline *timeline, size_t number)
{
    const struct tape_stream *stream = timeline->streams.items[number];
    const struct timeline_event *head = STAILQ_FIRST(&stream->queue);
    int64_t revision = head_revision(stream);
    tournament_set(&timeline->by_arrival, number, head ? (int64_t)head->arrival : NO_SCORE);
    tournament_set(&timeline->by_revision, number, revision ? revision : NO_SCORE);
}

static void enqueue(struct timeline *timeline, struct record record)
{
    assert(record.stream < timeline->streams.count);
    struct tape_stream *stream = timeline->streams.items[record.stream];
    struct timeline_event *event = memory_resize(NULL, 1, sizeof *event);
    *event = (struct timeline_event){.record = record,
                                     .stream = stream,
                                     .arrival = timeline->arrivals,
                                     .held.json = &event->record.json};
    timeline->arrivals++;
    if (timeline->is_ready && timeline->buffered >= AHEAD_BYTES)
        parking_add(&timeline->parking, timeline->reader, &event->held);
    else
        held_json_keep(&event->held);
    STAILQ_INSERT_TAIL(&stream->queue, event, link);
    if (STAILQ_FIRST(&stream->queue) == event)
        rank_stream(timeline, record.stream);
    timeline->buffered += record.json.size;
    timeline->newest = MAX(timeline->newest, record.time);
}

static void free_event(struct timeline *timeline, struct timeline_event *event)
{
    if (event)
        parking_release(&timeline->parking, &event->held);
    free(event);
}

/* Its JSON may still be parked. */
static struct timeline_event *dequeue(struct timeline *timeline, struct tape_stream *stream)
{
    struct timeline_event *event = STAILQ_FIRST(&stream->queue);
    assert(event && timeline->buffered >= event->record.json.size);
    STAILQ_REMOVE_HEAD(&stream->queue, link);
    rank_stream(timeline, event->record.stream);
    assert(STAILQ_EMPTY(&stream->queue) || STAILQ_FIRST(&stream->queue)->arrival > event->arrival);
    timeline->buffered -= event->record.json.size;
    if (stream->is_unordered)
        event->record.revision = 0;
    return event;
}

static void become_ready(struct timeline *timeline, const struct record *record)
{
    timeline->is_ready = true;
    timeline->start = record->time;
    timeline->ready_at = timeline->arrivals;
    timeline->ready_revision = record->revision;
    timeline->is_folded = json_get_bool(record->json, "folded");
    JSON_ELEMENTS (number, json_get(record->json, "unordered")) {
        size_t index = (size_t)json_get_integer(number.value, "", -1);
        if (index < timeline->streams.count) {
            timeline->streams.items[index]->is_unordered = true;
            rank_stream(timeline, index);
        }
    }
}

static bool read_record(struct timeline *timeline, struct error *error)
{
    struct record record;
    enum tape_status status = tape_read(timeline->reader, &record, error);
    timeline->is_read = status == TAPE_END;
    if (status != TAPE_RECORD)
        return timeline->is_read;
    if (record_is_event(&record))
        enqueue(timeline, record);
    else if (record.type == RECORD_RESOURCE)
        add_stream(timeline, record.json);
    else if (record.type == RECORD_READY && !timeline->is_ready)
        become_ready(timeline, &record);
    else if (record.type == RECORD_GAP && timeline->on_gap)
        timeline->on_gap(timeline->context, &record);
    else if (record.type == RECORD_MARK && timeline->on_mark)
        timeline->on_mark(timeline->context, &record);
    else if (record.type == RECORD_NOTE && timeline->on_note)
        timeline->on_note(timeline->context, &record);
    timeline->gaps += record.type == RECORD_GAP;
    if (timeline->activity)
        progress_tell(&timeline->progress, "%s: %d%%", timeline->activity,
                      tape_percent(timeline->reader));
    return true;
}

static bool look_ahead(struct timeline *timeline, struct error *error)
{
    while (!timeline->is_read && timeline->buffered < MOST_BYTES &&
           (timeline->buffered < AHEAD_BYTES ||
            timeline->newest - timeline->start - timeline->offset < TIMELINE_AHEAD))
        if (!read_record(timeline, error))
            return false;
    return true;
}

static void apply(struct timeline *timeline, struct map *state, struct timeline_event *event)
{
    parking_fetch(&timeline->parking, &event->held);
    held_json_keep(&event->held);
    AUTO_FREE char *name = name_key_of(event->record.json);
    AUTO_FREE char *key = string_format("%u %s", event->record.stream, name);
    free_event(timeline, map_remove(state, text_of(key)));
    if (event->record.type == RECORD_DELETED)
        free_event(timeline, event);
    else
        map_put(state, text_of(key), event);
}

static void merge_into_start(struct timeline *timeline, struct map *state)
{
    VECTOR_EACH (each, &timeline->streams) {
        struct tape_stream *stream = *each;
        while (!STAILQ_EMPTY(&stream->queue) &&
               (head_revision(stream)
                    ? head_revision(stream) <= timeline->ready_revision
                    : STAILQ_FIRST(&stream->queue)->arrival < timeline->ready_at)) {
            apply(timeline, state, dequeue(timeline, stream));
        }
    }
}

/* NULL if there is none up to the offset `until`. */
static struct timeline_event *take_next(struct timeline *timeline, nanoseconds until)
{
    struct standing first = tournament_winner(&timeline->by_arrival);
    if (first.score == NO_SCORE)
        return NULL;
    struct tape_stream *earliest = timeline->streams.items[first.entrant];
    nanoseconds arrived = STAILQ_FIRST(&earliest->queue)->record.time - timeline->start;
    /* Offset 0 is the starting state's alone. */
    nanoseconds offset = MAX(MAX(timeline->offset, arrived), 1000);
    if (offset > until)
        return NULL;
    struct standing lowest = tournament_winner(&timeline->by_revision);
    bool is_overtaken = lowest.score < head_revision(earliest);
    struct timeline_event *event =
        dequeue(timeline, is_overtaken ? timeline->streams.items[lowest.entrant] : earliest);
    event->offset = offset;
    timeline->offset = offset;
    return event;
}

static int compare_starting(const void *left, const void *right)
{
    const struct timeline_event *a = *(struct timeline_event *const *)left;
    const struct timeline_event *b = *(struct timeline_event *const *)right;
    if (a->record.revision != b->record.revision)
        return a->record.revision < b->record.revision ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

static bool gather_start(struct timeline *timeline, struct error *error)
{
    struct map state = {0};
    merge_into_start(timeline, &state);
    bool ok = look_ahead(timeline, error);
    merge_into_start(timeline, &state);
    for (struct timeline_event *event; ok && (event = take_next(timeline, timeline->from));) {
        apply(timeline, &state, event);
        ok = look_ahead(timeline, error);
    }
    MAP_EACH (entry, &state) {
        struct timeline_event *event = entry->value;
        event->is_start = true;
        event->offset = 0;
        event->record.type = RECORD_ADDED;
        if (!event->stream->is_unordered)
            text_to_integer(json_get_word(event->record.json, "metadata.resourceVersion"),
                            &event->record.revision);
        VECTOR_PUSH(&timeline->starting, event);
    }
    map_clear(&state, NULL);
    VECTOR_SORT(&timeline->starting, compare_starting);
    return ok;
}

static bool read_moment(const struct timeline *timeline, const char *option, const char *text,
                        nanoseconds *offset, struct error *error)
{
    if (!text || duration_parse(text_of(text), offset, error))
        return true;
    if (string_equal(text, "end"))
        *offset = MAX(timeline->length, MILLISECOND);
    else if (time_parse(text_of(text), offset))
        *offset -= timeline->start;
    else
        return fail(error,
                    "%s: \"%s\" is neither a duration from the tape's start, such as 90s, nor "
                    "an RFC 3339 time, nor \"end\"",
                    option, text);
    return true;
}

static bool choose_span(struct timeline *timeline, struct error *error)
{
    const struct timeline_span *span = &timeline->span;
    const char *option = span->from_option ? span->from_option : "--from";
    timeline->length = MAX(tape_facts(timeline->reader)->end - timeline->start, 0);
    nanoseconds length = MAX(timeline->length, MILLISECOND);
    timeline->until = length;
    if (!read_moment(timeline, option, span->from, &timeline->from, error) ||
        !read_moment(timeline, "--until", span->until, &timeline->until, error))
        return false;
    /* Times are shown to the second, so one that was copied may be a little early. */
    if (timeline->until <= -SECOND)
        return fail(error, "%s is before the start of the tape, at %s",
                    span->from_option ? option : "--until", time_format(timeline->start, 3).text);
    timeline->from = MAX(timeline->from, 0);
    timeline->until = MAX(MIN(timeline->until, length), 0);
    if (timeline->from > length)
        return fail(error, "%s is past the end of the tape, which lasts %s", option,
                    duration_format(length).text);
    return timeline->from <= timeline->until || fail(error, "--until is before --from");
}

/* What the index recalls stands in for the first lists. */
static bool skip_ahead(struct timeline *timeline, struct error *error)
{
    timeline->start = tape_facts(timeline->reader)->start;
    if (!choose_span(timeline, error) ||
        (timeline->from && !tape_seek(timeline->reader, timeline->start + timeline->from, error)))
        return false;
    while (tape_is_recalling(timeline->reader))
        if (!read_record(timeline, error))
            return false;
    timeline->ready_at = timeline->arrivals;
    timeline->offset = MAX(timeline->newest - timeline->start, 0);
    VECTOR_EACH (stream, &timeline->streams) {
        const struct timeline_event *event;
        STAILQ_FOREACH (event, &(*stream)->queue, link)
            if (!(*stream)->is_unordered)
                timeline->ready_revision = MAX(timeline->ready_revision, event->record.revision);
    }
    return true;
}

bool timeline_open(struct timeline *timeline, const char *path, struct error *error)
{
    timeline->reader = timeline->salvages ? tape_salvage(path, error) : tape_open(path, error);
    if (!timeline->reader ||
        (tape_facts(timeline->reader)->indexes && !skip_ahead(timeline, error)))
        return false;
    while (!timeline->is_ready && !timeline->is_read)
        if (!read_record(timeline, error))
            return false;
    if (!timeline->is_ready)
        return fail(error, "%s has no starting state: its first lists %s", path,
                    timeline->salvages ? "are not whole, so nothing can be salvaged"
                                       : "were not finished");
    return choose_span(timeline, error) && gather_start(timeline, error);
}

void timeline_close(struct timeline *timeline)
{
    VECTOR_EACH (stream, &timeline->streams) {
        while (!STAILQ_EMPTY(&(*stream)->queue))
            free_event(timeline, dequeue(timeline, *stream));
        free((*stream)->api_version);
        free((*stream)->entry);
        free(*stream);
    }
    while (timeline->started < timeline->starting.count)
        free_event(timeline, timeline->starting.items[timeline->started++]);
    free(timeline->starting.items);
    free(timeline->streams.items);
    tournament_free(&timeline->by_arrival);
    tournament_free(&timeline->by_revision);
    free_event(timeline, timeline->current);
    parking_free(&timeline->parking);
    tape_reader_free(timeline->reader);
    progress_clear(&timeline->progress);
}

bool timeline_next(struct timeline *timeline, const struct timeline_event **event,
                   struct error *error)
{
    assert(timeline->is_ready);
    nanoseconds previous = timeline->current ? timeline->current->offset : 0;
    free_event(timeline, timeline->current);
    timeline->current = NULL;
    *event = NULL;
    if (timeline->started < timeline->starting.count)
        timeline->current = timeline->starting.items[timeline->started++];
    else if (look_ahead(timeline, error))
        timeline->current = take_next(timeline, timeline->until);
    else
        return false;
    *event = timeline->current;
    if (*event) {
        parking_fetch(&timeline->parking, &timeline->current->held);
        assert((*event)->offset >= previous && (*event)->offset <= timeline->until);
        assert((*event)->is_start == ((*event)->offset == 0));
        assert(!(*event)->is_start || (*event)->record.type == RECORD_ADDED);
    }
    return true;
}

nanoseconds gap_start(const struct record *gap)
{
    nanoseconds start = gap->time;
    time_parse(json_get_word(gap->json, "from"), &start);
    return MIN(start, gap->time);
}

/* An event does not, as it may have come late; but an import has no marks to wait for. */
bool record_settles_stream(const struct tape_reader *reader, const struct record *record,
                           nanoseconds end)
{
    if (record->type == RECORD_MARK) {
        nanoseconds until = record->time;
        time_parse(json_get_word(record->json, "until"), &until);
        return until > end || json_get_bool(record->json, "ended");
    }
    return record->type == RECORD_GAP ||
           text_is(json_get_word(buffer_text(&tape_facts(reader)->header), "source"), "import");
}
