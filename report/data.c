#include "report/data.h"

#include "common/base/encoding.h"
#include "common/base/map.h"
#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/kube/pod.h"
#include "common/os/file.h"
#include "tape/timeline.h"

#include <assert.h>
#define ZLIB_CONST
#include <zlib.h>

#define MICROSECOND (MILLISECOND / 1000)
enum { BLOCK_OBJECTS = 256 };

/* JSON values that many events share, each kept once and known by its index. */
struct intern_table {
    struct map indexes;
    struct buffer json; /* comma-separated */
};

struct gap {
    uint32_t stream;
    nanoseconds from, until;
    char *reason;
    /* The arrivals between which the difference came. It ends at a mark, or is -1 without one. */
    int64_t first, end;
};

struct report {
    struct timeline timeline;
    struct intern_table names, facts, labels;
    struct buffer changes, notes; /* comma-separated */
    struct buffer block, blocks;
    VECTOR(struct gap) gaps;
    size_t count;
};

static void report_free(struct report *report)
{
    struct intern_table *tables[] = {&report->names, &report->facts, &report->labels};
    ARRAY_EACH (table, tables) {
        map_clear(&(*table)->indexes, free);
        buffer_free(&(*table)->json);
    }
    timeline_close(&report->timeline);
    buffer_free(&report->changes);
    buffer_free(&report->notes);
    buffer_free(&report->block);
    buffer_free(&report->blocks);
    VECTOR_EACH (gap, &report->gaps)
        free(gap->reason);
    free(report->gaps.items);
}

/* Gives the value's index, having added it if it is new. */
static size_t intern(struct intern_table *table, struct text json)
{
    struct map_entry *slot = map_slot(&table->indexes, json);
    if (!slot->value) {
        size_t *index = NEW(size_t);
        *index = table->indexes.count - 1;
        slot->value = index;
        buffer_separate(&table->json, ",");
        buffer_append(&table->json, json);
    }
    return *(size_t *)slot->value;
}

static void write_packed(struct buffer *out, const char *class, struct text bytes)
{
    enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8, CHUNK = 1 << 20 };
    z_stream stream = {.next_in = (const Bytef *)bytes.data};
    AUTO_BUFFER packed = {0};
    /* It fails only for want of memory. */
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_check(NULL);
    int status = Z_OK;
    while (status == Z_OK) {
        size_t left = bytes.size - stream.total_in;
        stream.avail_in = (uInt)MIN(left, CHUNK);
        stream.next_out = (Bytef *)buffer_reserve(&packed, CHUNK);
        stream.avail_out = CHUNK;
        status = deflate(&stream, left <= CHUNK ? Z_FINISH : Z_NO_FLUSH);
        buffer_commit(&packed, CHUNK - stream.avail_out);
    }
    assert(status == Z_STREAM_END);
    deflateEnd(&stream);
    buffer_printf(out, "<script type=\"application/gzip\" class=\"%s\">", class);
    base64_encode(out, buffer_text(&packed));
    buffer_add(out, "</script>\n");
}

static void end_block(struct report *report)
{
    if (report->block.size)
        write_packed(&report->blocks, "objects", buffer_text(&report->block));
    buffer_truncate(&report->block, 0);
}

static void write_amount(struct buffer *out, struct text name, quantity value)
{
    json_key(out, name);
    buffer_printf(out, "%.15g", (double)value / (double)QUANTITY_ONE);
}

/* What the page needs of every version, without unpacking it. */
static void write_facts(struct buffer *out, struct text object, struct text resource)
{
    buffer_put(out, '{');
    if (json_get_word(object, "metadata.deletionTimestamp").size)
        json_write(out, "'terminating':true,");
    if (text_is(resource, "pods")) {
        struct text node = json_get(object, "spec.nodeName");
        if (json_word(node).size)
            json_write(out, "'node':%.*s,", TEXT_ARG(node));
        struct text phase = json_get(object, "status.phase");
        if (json_word(phase).size)
            json_write(out, "'phase':%.*s,", TEXT_ARG(phase));
        AUTO_AMOUNTS requests = pod_is_finished(object) ? (amounts){0} : pod_requests(object);
        json_write(out, "'requests':{");
        VECTOR_EACH (amount, &requests)
            write_amount(out, amount->name, amount->value);
        buffer_add(out, "},");
    } else if (text_is(resource, "nodes")) {
        json_write(out, "'allocatable':{");
        JSON_MEMBERS (amount, node_allocatable(object))
            write_amount(out, amount.key, quantity_from_json(amount.value));
        buffer_add(out, "},");
    }
    if (text_ends(buffer_text(out), ","))
        buffer_truncate(out, out->size - 1);
    buffer_put(out, '}');
}

static void add_event(struct report *report, const struct timeline_event *event)
{
    struct text object = event->record.json, entry = text_of(event->stream->entry);
    bool is_core = string_equal(event->stream->api_version, "v1");
    AUTO_FREE char *key = name_key_of(object);
    AUTO_FREE char *kind = json_get_string(entry, "kind");
    AUTO_FREE char *plural = json_get_string(entry, "name");
    AUTO_FREE char *group = text_copy(name_group(text_of(event->stream->api_version)));
    AUTO_BUFFER name = {0};
    AUTO_BUFFER facts = {0};
    json_write(&name, "[%s,%s,%s,%s]", group, plural, kind, key);
    write_facts(&facts, object, is_core ? text_of(plural) : NO_TEXT);
    struct text labels = json_get(object, "metadata.labels");
    buffer_separate(&report->changes, ",");
    buffer_printf(&report->changes, "[%lld,%llu,%d,%zu,%zu,%zu,%lld,%u]",
                  (long long)(event->offset / MICROSECOND), (unsigned long long)event->arrival,
                  event->is_start ? 0 : 1 + (int)event->record.type - RECORD_ADDED,
                  intern(&report->names, buffer_text(&name)),
                  intern(&report->facts, buffer_text(&facts)),
                  intern(&report->labels, json_kind(labels) == JSON_OBJECT ? labels : TEXT("{}")),
                  (long long)event->record.revision, event->record.stream);
    json_replace(&report->block, object, "metadata.managedFields", NO_TEXT);
    buffer_put(&report->block, '\n');
    report->count++;
    if (report->count % BLOCK_OBJECTS == 0)
        end_block(report);
}

static bool add_events(struct report *report, struct error *error)
{
    const struct timeline_event *event;
    while (timeline_next(&report->timeline, &event, error)) {
        if (!event)
            return true;
        add_event(report, event);
    }
    return false;
}

static long long offset_of(const struct timeline *timeline, nanoseconds time)
{
    return timeline->is_ready ? MAX((time - timeline->start) / MICROSECOND, 1) : 0;
}

/* Much happens in one instant, so a note also says how many events came before it. */
static void on_note(void *context, const struct record *note)
{
    struct report *report = context;
    buffer_separate(&report->notes, ",");
    json_write(&report->notes, "[%lld,%lld,%.*s]", offset_of(&report->timeline, note->time),
               (long long)report->timeline.arrivals, TEXT_ARG(note->json));
}

static void on_gap(void *context, const struct record *record)
{
    struct report *report = context;
    const struct timeline *timeline = &report->timeline;
    if (timeline->is_ready)
        VECTOR_PUSH(&report->gaps, (struct gap){.stream = record->stream,
                                                .from = gap_start(record),
                                                .until = record->time,
                                                .reason = json_get_string(record->json, "reason"),
                                                .first = (int64_t)timeline->arrivals,
                                                .end = -1});
}

static void on_mark(void *context, const struct record *mark)
{
    struct report *report = context;
    for (size_t i = report->gaps.count; i--;) {
        struct gap *gap = &report->gaps.items[i];
        if (gap->stream != mark->stream)
            continue;
        if (gap->end < 0)
            gap->end = (int64_t)report->timeline.arrivals;
        return;
    }
}

static void write_gaps(const struct report *report, struct buffer *out)
{
    json_write(out, ",'gaps':[");
    VECTOR_EACH (gap, &report->gaps) {
        json_comma(out);
        json_write(out,
                   "{'stream':%lld,'from':%lld,'until':%lld,'reason':%s,'first':%lld,'end':%lld}",
                   (long long)gap->stream, offset_of(&report->timeline, gap->from),
                   offset_of(&report->timeline, gap->until), gap->reason, (long long)gap->first,
                   (long long)gap->end);
    }
    buffer_put(out, ']');
}

static void write_streams(const struct timeline *timeline, struct buffer *out)
{
    json_write(out, ",'streams':[");
    VECTOR_EACH (each, &timeline->streams) {
        struct text entry = text_of((*each)->entry);
        AUTO_FREE char *plural = json_get_string(entry, "name");
        json_comma(out);
        json_write(out, "{'resource':%s,'isNamespaced':%.*s,'isUnordered':%.*s}", plural,
                   TEXT_ARG(json_truth(json_get_bool(entry, "namespaced"))),
                   TEXT_ARG(json_truth((*each)->is_unordered)));
    }
    buffer_put(out, ']');
}

static void write_index(const struct report *report, const char *tape, struct text verdict,
                        struct buffer *out)
{
    const struct timeline *timeline = &report->timeline;
    const struct tape_facts *facts = tape_facts(timeline->reader);
    const struct {
        const char *key;
        const struct buffer *items;
    } lists[] = {{"names", &report->names.json},
                 {"facts", &report->facts.json},
                 {"labels", &report->labels.json},
                 {"changes", &report->changes},
                 {"notes", &report->notes}};
    json_write(out, "{'tape':%s,'start':%s,'length':%lld,'blockSize':%d,'header':%.*s",
               path_name(tape), time_format(timeline->start, 3).text,
               (long long)(timeline->length / MICROSECOND), BLOCK_OBJECTS,
               TEXT_ARG(buffer_text(&facts->header)));
    json_write(out, ",'isClosed':%.*s,'hasWriter':%.*s,'isFolded':%.*s",
               TEXT_ARG(json_truth(facts->is_closed)), TEXT_ARG(json_truth(facts->has_writer)),
               TEXT_ARG(json_truth(timeline->is_folded)));
    if (verdict.size)
        json_write(out, ",'verdict':%.*s", TEXT_ARG(verdict));
    write_streams(timeline, out);
    write_gaps(report, out);
    ARRAY_EACH (list, lists) {
        json_key(out, text_of(list->key));
        buffer_put(out, '[');
        buffer_append(out, buffer_text(list->items));
        buffer_put(out, ']');
    }
    buffer_put(out, '}');
}

bool report_data_write(const char *tape, struct text verdict, struct buffer *out,
                       struct error *error)
{
    SCOPED(report_free)
    struct report report = {
        .timeline = {.on_note = on_note, .on_gap = on_gap, .on_mark = on_mark, .context = &report}};
    if (!timeline_open(&report.timeline, tape, error) || !add_events(&report, error))
        return false;
    AUTO_BUFFER index = {0};
    write_index(&report, tape, verdict, &index);
    write_packed(out, "index", buffer_text(&index));
    end_block(&report);
    buffer_append(out, buffer_text(&report.blocks));
    return true;
}
