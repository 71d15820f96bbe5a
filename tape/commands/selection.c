#include "tape/commands/selection.h"

#include "common/kube/names.h"
#include "common/os/terminal.h"

#include <fnmatch.h>

struct stream_choice {
    bool is_wanted, uses_labels;
    bool has_objects;
};

struct annotation {
    struct record record;
    STAILQ_ENTRY(annotation) link;
    char data[];
};

const char *selection_activity(void)
{
    return terminal_shows_output() ? NULL : "reading";
}

static struct stream_choice *choice_for(struct selection *selection, uint32_t number)
{
    const struct object_filter *filter = &selection->choice.filter;
    while (selection->streams.count <= number) {
        struct discovered resource =
            stream_resource(selection->timeline.streams.items[selection->streams.count]);
        VECTOR_PUSH(&selection->streams,
                    (struct stream_choice){filter_wants(filter, resource),
                                           filter_labels_for(filter, resource) != NULL, false});
    }
    return &selection->streams.items[number];
}

bool selection_wants_stream(struct selection *selection, uint32_t number)
{
    return choice_for(selection, number)->is_wanted;
}

static void keep_annotation(void *context, const struct record *record)
{
    struct selection *selection = context;
    const struct timeline *timeline = &selection->timeline;
    struct text kind = json_get_word(record->json, "note");
    bool is_early = timeline->from && record->time < timeline->start + timeline->from;
    if (is_early && text_is(kind, "recovered")) {
        nanoseconds *time = NEW(nanoseconds);
        *time = record->time;
        free(map_put(&selection->recoveries, json_get_word(record->json, "resource"), time));
    }
    if ((is_early && !text_is(kind, "problem")) ||
        (record->type == RECORD_GAP && !selection_wants_stream(selection, record->stream)))
        return;
    struct annotation *annotation = memory_allocate(sizeof *annotation + record->json.size);
    annotation->record = *record;
    annotation->record.json.data = memcpy(annotation->data, record->json.data, record->json.size);
    STAILQ_INSERT_TAIL(&selection->annotations, annotation, link);
}

static bool check_resources(const struct selection *selection, struct error *error)
{
    VECTOR(struct discovered) resources = {0};
    VECTOR_EACH (stream, &selection->timeline.streams)
        VECTOR_PUSH(&resources, stream_resource(*stream));
    bool ok =
        filter_check_resources(&selection->choice.filter, resources.items, resources.count, error);
    free(resources.items);
    return ok;
}

bool selection_open(struct selection *selection, const char *path, struct tape_choice choice,
                    const char *activity, struct error *error)
{
    struct timeline *timeline = &selection->timeline;
    *timeline = (struct timeline){.span = choice.span,
                                  .activity = activity,
                                  .salvages = choice.salvages,
                                  .on_note = keep_annotation,
                                  .on_gap = keep_annotation,
                                  .context = selection};
    selection->choice = choice;
    STAILQ_INIT(&selection->annotations);
    if (!filter_check(&choice.filter, error) ||
        !selector_parse_labels(text_of(choice.filter.labels), &selection->labels, error) ||
        !timeline_open(timeline, path, error))
        return false;
    selection->start = timeline->start + timeline->from;
    selection->end = timeline->start + timeline->until;
    /* In a long tape, a resource may be declared later on. */
    return !timeline->is_read || check_resources(selection, error);
}

static void drop_first_annotation(struct selection *selection)
{
    free(selection->current);
    selection->current = STAILQ_FIRST(&selection->annotations);
    if (selection->current)
        STAILQ_REMOVE_HEAD(&selection->annotations, link);
}

void selection_close(struct selection *selection)
{
    do
        drop_first_annotation(selection);
    while (selection->current);
    timeline_close(&selection->timeline);
    selector_free(&selection->labels);
    map_clear(&selection->admitted, NULL);
    map_clear(&selection->recoveries, free);
    free(selection->streams.items);
}

static bool admit(struct selection *selection, struct record *event)
{
    const struct tape_choice *choice = &selection->choice;
    struct stream_choice *stream = choice_for(selection, event->stream);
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
                 selector_matches_labels(&selection->labels, json_get(metadata, "labels"));
    bool was_in = is_in ? map_put(&selection->admitted, text_of(key), selection)
                        : map_remove(&selection->admitted, text_of(key));
    event->type = !is_in ? RECORD_DELETED : was_in ? RECORD_MODIFIED : RECORD_ADDED;
    return is_in || was_in;
}

/* A gap is written when it ends, which may be long after the span has. So this reads on until each
 * stream is settled. */
static bool find_late_gaps(struct selection *selection, struct error *error)
{
    struct timeline *timeline = &selection->timeline;
    size_t silent = 0;
    VECTOR_EACH (stream, &selection->streams)
        silent += stream->has_objects;
    tape_skim(timeline->reader);
    enum tape_status status = TAPE_END;
    for (struct record record;
         silent && (status = tape_read(timeline->reader, &record, error)) == TAPE_RECORD;) {
        if (timeline->activity)
            progress_tell(&timeline->progress, "looking for gaps: %d%%",
                          tape_percent(timeline->reader));
        if (record.type == RECORD_NOTE || record.stream >= selection->streams.count)
            continue;
        if (record.type == RECORD_GAP)
            keep_annotation(selection, &record);
        if (!record_settles_stream(timeline->reader, &record, selection->end))
            continue;
        silent -= selection->streams.items[record.stream].has_objects;
        selection->streams.items[record.stream].has_objects = false;
    }
    return status != TAPE_ERROR;
}

static bool find_event(struct selection *selection, struct error *error)
{
    if (selection->next || selection->has_ended)
        return true;
    if (!timeline_next(&selection->timeline, &selection->next, error))
        return false;
    selection->has_ended = !selection->next;
    return selection->next ||
           (check_resources(selection, error) && find_late_gaps(selection, error));
}

/* A gap comes before its difference, and a note after the event that it is about. */
static bool is_annotation_due(const struct selection *selection)
{
    const struct annotation *annotation = STAILQ_FIRST(&selection->annotations);
    const struct timeline_event *event = selection->next;
    if (!annotation || !event)
        return annotation != NULL;
    nanoseconds time = selection->timeline.start + event->offset;
    return !event->is_start &&
           annotation->record.time < time + (annotation->record.type == RECORD_GAP);
}

static bool overlaps(const struct selection *selection, const struct record *annotation)
{
    if (annotation->type == RECORD_GAP)
        return gap_start(annotation) <= selection->end;
    const nanoseconds *recovery =
        map_get(&selection->recoveries, json_get_word(annotation->json, "resource"));
    return annotation->time <= selection->end && !(recovery && *recovery >= annotation->time);
}

enum tape_status selection_next(struct selection *selection, struct selection_item *item,
                                struct error *error)
{
    while (find_event(selection, error)) {
        const struct timeline_event *event = selection->next;
        if (is_annotation_due(selection)) {
            drop_first_annotation(selection);
            *item = (struct selection_item){.record = selection->current->record};
            if (!overlaps(selection, &item->record))
                continue;
            if (item->record.type == RECORD_GAP)
                item->stream = selection->timeline.streams.items[item->record.stream];
            selection->gaps += item->record.type == RECORD_GAP;
            item->record.time = MIN(MAX(item->record.time, selection->start), selection->end);
            return TAPE_RECORD;
        }
        if (!event)
            return TAPE_END;
        selection->next = NULL;
        *item = (struct selection_item){event->record, event->stream, event->is_start};
        item->record.time = MAX(selection->timeline.start + event->offset, selection->start);
        if (admit(selection, &item->record))
            return TAPE_RECORD;
    }
    return TAPE_ERROR;
}
