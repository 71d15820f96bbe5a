#include "tape/commands/excerpt.h"

#include "common/kube/names.h"
#include "common/os/terminal.h"

#include <fnmatch.h>

struct stream_choice {
    bool is_wanted, uses_labels;
    bool has_objects;
};

struct remark {
    struct record record;
    STAILQ_ENTRY(remark) link;
    char data[];
};

const char *excerpt_activity(void)
{
    return terminal_shows_output() ? NULL : "reading";
}

static struct stream_choice *choice_for(struct excerpt *excerpt, uint32_t number)
{
    const struct object_filter *filter = &excerpt->choice.filter;
    while (excerpt->streams.count <= number) {
        struct discovered resource =
            stream_resource(excerpt->timeline.streams.items[excerpt->streams.count]);
        VECTOR_PUSH(&excerpt->streams,
                    (struct stream_choice){filter_wants(filter, resource),
                                           filter_labels_for(filter, resource) != NULL, false});
    }
    return &excerpt->streams.items[number];
}

bool excerpt_wants_stream(struct excerpt *excerpt, uint32_t number)
{
    return choice_for(excerpt, number)->is_wanted;
}

static void keep_remark(void *context, const struct record *record)
{
    struct excerpt *excerpt = context;
    const struct timeline *timeline = &excerpt->timeline;
    struct text kind = json_get_word(record->json, "note");
    bool is_early = timeline->from && record->time < timeline->start + timeline->from;
    if (is_early && text_is(kind, "recovered")) {
        nanoseconds *time = NEW(nanoseconds);
        *time = record->time;
        free(map_put(&excerpt->recoveries, json_get_word(record->json, "resource"), time));
    }
    if ((is_early && !text_is(kind, "problem")) ||
        (record->type == RECORD_GAP && !excerpt_wants_stream(excerpt, record->stream)))
        return;
    struct remark *remark = memory_allocate(sizeof *remark + record->json.size);
    remark->record = *record;
    remark->record.json.data = memcpy(remark->data, record->json.data, record->json.size);
    STAILQ_INSERT_TAIL(&excerpt->remarks, remark, link);
}

static bool check_resources(const struct excerpt *excerpt, struct error *error)
{
    VECTOR(struct discovered) resources = {0};
    VECTOR_EACH (stream, &excerpt->timeline.streams)
        VECTOR_PUSH(&resources, stream_resource(*stream));
    bool ok =
        filter_check_resources(&excerpt->choice.filter, resources.items, resources.count, error);
    free(resources.items);
    return ok;
}

bool excerpt_open(struct excerpt *excerpt, const char *path, struct tape_choice choice,
                  const char *activity, struct error *error)
{
    struct timeline *timeline = &excerpt->timeline;
    *timeline = (struct timeline){.span = choice.span,
                                  .activity = activity,
                                  .salvages = choice.salvages,
                                  .on_note = keep_remark,
                                  .on_gap = keep_remark,
                                  .context = excerpt};
    excerpt->choice = choice;
    STAILQ_INIT(&excerpt->remarks);
    if (!filter_check(&choice.filter, error) ||
        !selector_parse_labels(text_of(choice.filter.labels), &excerpt->labels, error) ||
        !timeline_open(timeline, path, error))
        return false;
    excerpt->start = timeline->start + timeline->from;
    excerpt->end = timeline->start + timeline->until;
    /* In a long tape, a resource may be declared later on. */
    return !timeline->is_read || check_resources(excerpt, error);
}

static void drop_first_remark(struct excerpt *excerpt)
{
    free(excerpt->current);
    excerpt->current = STAILQ_FIRST(&excerpt->remarks);
    if (excerpt->current)
        STAILQ_REMOVE_HEAD(&excerpt->remarks, link);
}

void excerpt_close(struct excerpt *excerpt)
{
    do
        drop_first_remark(excerpt);
    while (excerpt->current);
    timeline_close(&excerpt->timeline);
    selector_free(&excerpt->labels);
    map_clear(&excerpt->admitted, NULL);
    map_clear(&excerpt->recoveries, free);
    free(excerpt->streams.items);
}

static bool admit(struct excerpt *excerpt, struct record *event)
{
    const struct tape_choice *choice = &excerpt->choice;
    struct stream_choice *stream = choice_for(excerpt, event->stream);
    if (!stream->is_wanted)
        return false;
    stream->has_objects = true;
    struct text metadata = json_get(event->json, "metadata");
    struct text namespace = json_get_word(metadata, "namespace");
    AUTO_FREE char *name = choice->name ? json_get_string(metadata, "name") : NULL;
    if ((choice->filter.namespaces && namespace.size &&
         !text_in_list(namespace, choice->filter.namespaces)) ||
        (name && fnmatch(choice->name, name, 0) != 0))
        return false;
    if (!stream->uses_labels)
        return true;
    AUTO_FREE char *own_key = name_key_of(event->json);
    AUTO_FREE char *key = string_format("%u %s", event->stream, own_key);
    bool is_in = event->type != RECORD_DELETED &&
                 selector_matches_labels(&excerpt->labels, json_get(metadata, "labels"));
    bool was_in = is_in ? map_put(&excerpt->admitted, text_of(key), excerpt)
                        : map_remove(&excerpt->admitted, text_of(key));
    event->type = !is_in ? RECORD_DELETED : was_in ? RECORD_MODIFIED : RECORD_ADDED;
    return is_in || was_in;
}

/* A gap is written when it ends, which may be long after the span has. So this reads on until each
 * stream is settled. */
static bool find_late_gaps(struct excerpt *excerpt, struct error *error)
{
    struct timeline *timeline = &excerpt->timeline;
    size_t silent = 0;
    VECTOR_EACH (stream, &excerpt->streams)
        silent += stream->has_objects;
    tape_skim(timeline->reader);
    enum tape_status status = TAPE_END;
    for (struct record record;
         silent && (status = tape_read(timeline->reader, &record, error)) == TAPE_RECORD;) {
        if (timeline->activity)
            progress_tell(&timeline->progress, "looking for gaps: %d%%",
                          tape_percent(timeline->reader));
        if (record.type == RECORD_NOTE || record.stream >= excerpt->streams.count)
            continue;
        if (record.type == RECORD_GAP)
            keep_remark(excerpt, &record);
        if (!record_settles_stream(timeline->reader, &record, excerpt->end))
            continue;
        silent -= excerpt->streams.items[record.stream].has_objects;
        excerpt->streams.items[record.stream].has_objects = false;
    }
    return status != TAPE_ERROR;
}

static bool find_event(struct excerpt *excerpt, struct error *error)
{
    if (excerpt->next || excerpt->has_ended)
        return true;
    if (!timeline_next(&excerpt->timeline, &excerpt->next, error))
        return false;
    excerpt->has_ended = !excerpt->next;
    return excerpt->next || (check_resources(excerpt, error) && find_late_gaps(excerpt, error));
}

/* A gap comes before its difference, and a note after the event that it is about. */
static bool is_remark_due(const struct excerpt *excerpt)
{
    const struct remark *remark = STAILQ_FIRST(&excerpt->remarks);
    const struct timeline_event *event = excerpt->next;
    if (!remark || !event)
        return remark != NULL;
    nanoseconds time = excerpt->timeline.start + event->offset;
    return !event->is_start && remark->record.time < time + (remark->record.type == RECORD_GAP);
}

static bool overlaps(const struct excerpt *excerpt, const struct record *remark)
{
    if (remark->type == RECORD_GAP)
        return gap_start(remark) <= excerpt->end;
    const nanoseconds *recovery =
        map_get(&excerpt->recoveries, json_get_word(remark->json, "resource"));
    return remark->time <= excerpt->end && !(recovery && *recovery >= remark->time);
}

enum tape_status excerpt_next(struct excerpt *excerpt, struct excerpt_item *item,
                              struct error *error)
{
    while (find_event(excerpt, error)) {
        const struct timeline_event *event = excerpt->next;
        if (is_remark_due(excerpt)) {
            drop_first_remark(excerpt);
            *item = (struct excerpt_item){.record = excerpt->current->record};
            if (!overlaps(excerpt, &item->record))
                continue;
            if (item->record.type == RECORD_GAP)
                item->stream = excerpt->timeline.streams.items[item->record.stream];
            excerpt->gaps += item->record.type == RECORD_GAP;
            item->record.time = MIN(MAX(item->record.time, excerpt->start), excerpt->end);
            return TAPE_RECORD;
        }
        if (!event)
            return TAPE_END;
        excerpt->next = NULL;
        *item = (struct excerpt_item){event->record, event->stream, event->is_start};
        item->record.time = MAX(excerpt->timeline.start + event->offset, excerpt->start);
        if (admit(excerpt, &item->record))
            return TAPE_RECORD;
    }
    return TAPE_ERROR;
}
