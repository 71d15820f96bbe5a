/* Makes a tape of a part of another, with more left out on request. */
#include "common/json/write.h"
#include "common/os/terminal.h"
#include "tape/commands/selection.h"

#include <inttypes.h>
#include <stdio.h>

struct cutting {
    struct selection selection;
    struct redactor *redactor;
    struct tape_writer *writer;
    VECTOR(uint32_t) streams; /* the new number of each old one */
    bool keeps_run, is_ready;
    long long objects, events;
};

static void declare_streams(struct cutting *cutting, nanoseconds time)
{
    const struct timeline *timeline = &cutting->selection.timeline;
    for (uint32_t old = (uint32_t)cutting->streams.count; old < timeline->streams.count; old++) {
        const struct tape_stream *stream = timeline->streams.items[old];
        VECTOR_PUSH(&cutting->streams,
                    selection_wants_stream(&cutting->selection, old)
                        ? tape_add_stream(cutting->writer, time, stream->api_version,
                                          text_of(stream->entry))
                        : UINT32_MAX);
    }
}

static void end_start(struct cutting *cutting)
{
    if (cutting->is_ready)
        return;
    cutting->is_ready = true;
    AUTO_BUFFER json = {0};
    json_write(&json, "{'unordered':[");
    for (size_t old = 0; old < cutting->streams.count; old++) {
        if (cutting->streams.items[old] != UINT32_MAX &&
            cutting->selection.timeline.streams.items[old]->is_unordered) {
            json_comma(&json);
            json_write(&json, "%d", (int)cutting->streams.items[old]);
        }
    }
    buffer_add(&json, "]}");
    tape_append(cutting->writer,
                (struct record){RECORD_READY, 0, cutting->selection.start, 0, buffer_text(&json)});
}

static void copy_note(struct cutting *cutting, struct record record)
{
    struct text kind = json_get_word(record.json, "note");
    AUTO_BUFFER note = {0};
    buffer_append(&note, record.json);
    if (!text_in_list(kind, "problem,recovered")) {
        if (!cutting->keeps_run)
            return;
    } else if (redactor_anonymises(cutting->redactor)) {
        AUTO_FREE char *title = json_get_string(record.json, "resource");
        AUTO_FREE char *message = json_get_string(record.json, "message");
        AUTO_FREE char *complaint = redactor_complaint(cutting->redactor, message);
        char *namespace = strstr(title, " in ");
        if (namespace) {
            namespace += strlen(" in ");
            string_replace(&title, string_format("%.*s%s", (int)(namespace - title), title,
                                                 redactor_name(cutting->redactor, namespace)));
        }
        json_edit_string(&note, "resource", title);
        if (*message)
            json_edit_string(&note, "message", complaint);
    }
    record.json = buffer_text(&note);
    tape_append(cutting->writer, record);
}

static void copy(struct cutting *cutting, const struct selection_item *item)
{
    struct record record = item->record;
    declare_streams(cutting, record.time);
    if (!item->is_start)
        end_start(cutting);
    if (record.type == RECORD_NOTE) {
        copy_note(cutting, record);
        return;
    }
    record.stream = cutting->streams.items[record.stream];
    if (record_is_event(&record)) {
        record.json = redactor_apply(cutting->redactor, record.json);
        if (item->is_start) {
            record.revision = 0;
            cutting->objects++;
        } else {
            cutting->events++;
        }
    }
    tape_append(cutting->writer, record);
}

static bool create(struct cutting *cutting, const char *output, struct error *error)
{
    const struct tape_choice *choice = &cutting->selection.choice;
    AUTO_BUFFER header = {0};
    AUTO_BUFFER filter = {0};
    const struct tape_facts *facts = tape_facts(cutting->selection.timeline.reader);
    buffer_append(&header, buffer_text(&facts->header));
    json_unquote(&filter, json_get(buffer_text(&header), "filter"));
    size_t earlier = filter.size;
    filter_describe(&choice->filter, &filter);
    if (choice->name) {
        buffer_separate(&filter, " ");
        buffer_printf(&filter, "--name %s", choice->name);
    }
    bool anonymises = redactor_anonymises(cutting->redactor);
    /* A run's requests and verdict hold for all of it or not at all, and are full of names. */
    cutting->keeps_run = !anonymises && filter.size == earlier && !choice->span.from &&
                         !choice->span.until && (!choice->salvages || facts->is_closed);
    if (filter.size)
        json_edit_string(&header, "filter", anonymises ? "(withheld)" : filter.data);
    static const char *const for_appending[] = {"settings", "cluster", "keyId", "keySince"};
    ARRAY_EACH (member, for_appending)
        json_edit(&header, *member, NO_TEXT);
    json_edit(&header, "cut", TEXT("true"));
    redactor_describe(cutting->redactor, &header);
    cutting->writer = tape_begin(output, buffer_text(&header), error);
    return cutting->writer != NULL;
}

static bool copy_all(struct cutting *cutting, struct error *error)
{
    struct selection_item item;
    enum tape_status status;
    tape_hurry(cutting->writer);
    while ((status = selection_next(&cutting->selection, &item, error)) == TAPE_RECORD &&
           tape_check(cutting->writer, error))
        copy(cutting, &item);
    progress_clear(&cutting->selection.timeline.progress);
    declare_streams(cutting, cutting->selection.start);
    end_start(cutting);
    return status == TAPE_END && tape_commit(cutting->writer, cutting->selection.end, error);
}

static void tell_of_loss(const char *path, const struct tape_facts *facts)
{
    if (facts->lacks_header)
        fputs("kubetape: the header is lost, so the new tape does not say which release, filter or "
              "redactions made it\n",
              stderr);
    if (facts->is_closed)
        terminal_tell("all %" PRIu64 " records of %s are whole", facts->records, path);
    else if (facts->known_records > facts->records)
        terminal_tell("salvaged the first %" PRIu64 " of at least %" PRIu64
                      " records of %s, up to %s",
                      facts->records, facts->known_records, path, time_format(facts->end, 3).text);
    else
        terminal_tell("salvaged %" PRIu64 " records of %s, up to %s; it may have had more",
                      facts->records, path, time_format(facts->end, 3).text);
}

static void cutting_free(struct cutting *cutting)
{
    selection_close(&cutting->selection);
    redactor_free(cutting->redactor);
    free(cutting->streams.items);
}

bool tape_cut(const char *path, struct tape_choice choice,
              const struct redaction_options *redaction, const char *output, struct error *error)
{
    SCOPED(cutting_free) struct cutting cutting = {0};
    if (!tape_check_new(output, error))
        return false;
    cutting.redactor = redactor_new(redaction, error);
    if (!cutting.redactor || !selection_open(&cutting.selection, path, choice, "cutting", error) ||
        !create(&cutting, output, error))
        return false;
    if (!copy_all(&cutting, error)) {
        tape_discard(cutting.writer);
        return false;
    }
    if (!tape_finish(cutting.writer, cutting.selection.end, error))
        return false;
    if (choice.salvages)
        tell_of_loss(path, tape_facts(cutting.selection.timeline.reader));
    redactor_warn_of_unused(cutting.redactor);
    terminal_tell("wrote %lld object%s and %lld event%s over %s to %s", cutting.objects,
                  noun_ending(cutting.objects), cutting.events, noun_ending(cutting.events),
                  duration_format(cutting.selection.end - cutting.selection.start).text, output);
    return true;
}
