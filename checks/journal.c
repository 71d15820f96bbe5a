#include "checks/journal.h"

#include "checks/canary.h"
#include "checks/ownership.h"
#include "common/kube/names.h"
#include "fakeapi/faults/fault.h"

#include <ctype.h>

enum { KEPT = 20000, TOLD_OF_OBJECT = 5, TOLD_OF_FAULTS = 6, TOLD_OF_LATEST = 8 };

struct entry {
    uint64_t order;
    nanoseconds time;
    int64_t revision; /* the store's at the time */
    char *about;      /* "COLLECTION KEY"; NULL for a fault */
    char *text;
    bool is_change;
    struct object *object; /* of a change, until it is delivered; it holds a reference */
    nanoseconds delivered; /* of a change; negative until then */
    int code;              /* of a request; 0 if it got no answer */
    int repeats;
};

struct journal {
    struct fakeapi *api;
    VECTOR(struct entry) entries;
    uint64_t count;
    nanoseconds beginning;
};

char *journal_name(const struct object *object)
{
    struct text kind = json_get_word(object->json, "kind");
    char *name = string_format("%.*s %s", TEXT_ARG(kind), object->key);
    for (size_t i = 0; i < kind.size; i++)
        name[i] = (char)tolower((unsigned char)name[i]);
    return name;
}

static void forget(struct journal *journal, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(journal->entries.items[i].about);
        free(journal->entries.items[i].text);
        object_release(journal->entries.items[i].object);
    }
    journal->entries.count -= count;
    if (count)
        memmove(journal->entries.items, journal->entries.items + count,
                journal->entries.count * sizeof(struct entry));
}

static void add(struct journal *journal, struct entry entry)
{
    enum { LOOK_BACK = 4 };
    for (size_t back = 1; !entry.is_change && back <= MIN(LOOK_BACK, journal->entries.count);
         back++) {
        struct entry *earlier = &journal->entries.items[journal->entries.count - back];
        if (string_equal(earlier->text, entry.text) && earlier->code == entry.code) {
            earlier->repeats++;
            free(entry.about);
            free(entry.text);
            return;
        }
    }
    if (journal->entries.count == 2 * (size_t)KEPT)
        forget(journal, KEPT);
    entry.order = ++journal->count;
    entry.revision = store_revision(fakeapi_store(journal->api));
    entry.delivered = -1;
    VECTOR_PUSH(&journal->entries, entry);
}

/* NULL for a change that is not worth telling. */
static const char *verb_for(const struct change *change, bool has_node)
{
    if (change->type != CHANGE_MODIFIED)
        return change->type == CHANGE_DELETED ? "is deleted"
               : has_node                     ? "is created on "
                                              : "is created";
    if (has_node && !text_equal(change->previous->node, change->object->node))
        return "is bound to ";
    if (object_is_terminating(change->object) && !object_is_terminating(change->previous)) {
        struct text metadata = change->object->metadata;
        bool lingers = json_get_integer(metadata, "deletionGracePeriodSeconds", 0) ||
                       !json_is_empty(json_get(metadata, "finalizers"));
        return lingers ? "is marked for deletion" : NULL;
    }
    if (!text_equal(owner_references(change->previous), owner_references(change->object)))
        return "gets other owners";
    return change->author == AUTHOR_SCENARIO ? "is changed" : NULL;
}

static void on_change(void *journal, const struct change *change,
                      UNUSED const struct request *request)
{
    const struct object *object = change->object;
    if (change->author == AUTHOR_SUBJECT || change->author == AUTHOR_SERVER)
        return;
    bool is_pod = string_equal(collection_name(object->collection), "pods");
    struct text node = is_pod ? json_word(object->node) : NO_TEXT;
    const char *verb = verb_for(change, node.size);
    if (!verb)
        return;
    AUTO_FREE char *name = journal_name(object);
    add(journal,
        (struct entry){
            .time = change->time,
            .about = string_format("%s %s", collection_name(object->collection), object->key),
            .text = string_format("%-8s %s %s%.*s", author_name(change->author), name, verb,
                                  TEXT_ARG(text_ends(text_of(verb), " ") ? node : NO_TEXT)),
            .is_change = true,
            .object = object_retain(change->object)});
}

static void on_answer(void *context, const struct request *request)
{
    bool is_routine =
        request_is_write(request) ? request->is_housekeeping : request->answer.code / 100 == 2;
    if (request->author != AUTHOR_SUBJECT || !request->resource || is_routine ||
        canary_is(request->name))
        return;
    AUTO_FREE char *action = request_describe(request);
    AUTO_FREE char *key = name_key(request->namespace, request->name);
    struct text target = json_get_word(buffer_text(&request->body), "target.name");
    const char *collection =
        string_equal(request->resource->plural, "extender") ? "pods" : request->resource->storage;
    add(context,
        (struct entry){.time = request->arrived,
                       .about = string_format("%s %s", collection, key),
                       .text = string_format("%-8s %s%s%.*s%s", "subject", action,
                                             target.size ? " " : "", TEXT_ARG(target),
                                             request->lacks_namespace ? " with no namespace" : ""),
                       .code = request->answer.code});
}

/* The first entry whose revision is at least `revision`. */
static size_t seek(const struct journal *journal, int64_t revision)
{
    size_t low = 0, high = journal->entries.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (journal->entries.items[middle].revision < revision)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void note_delivery(const struct journal *journal, struct entry *entry)
{
    entry->delivered = fakeapi_clock(journal->api)->now;
    object_assign(&entry->object, NULL);
}

static void on_shown(void *context, const struct request *request, UNUSED enum change_type type,
                     struct object *object)
{
    struct journal *journal = context;
    size_t index = seek(journal, object->revision);
    struct entry *entry = index < journal->entries.count ? &journal->entries.items[index] : NULL;
    if (request->author == AUTHOR_SUBJECT && entry && entry->revision == object->revision &&
        entry->object)
        note_delivery(journal, entry);
}

/* What a list's selectors take has been delivered, if only by its effect. */
static void on_listed(void *context, const struct request *request)
{
    struct journal *journal = context;
    if (request->author != AUTHOR_SUBJECT || !request->listing.is_last_page)
        return;
    VECTOR_EACH (entry, &journal->entries)
        if (entry->object && entry->object->collection == request->collection &&
            entry->revision <= request->listing.revision && request_selects(request, entry->object))
            note_delivery(journal, entry);
}

static void on_fault(void *context, const struct fault *fault, UNUSED const char *target)
{
    struct journal *journal = context;
    /* One that acts on an event is told before that event. */
    if (fault->fired == 1 || fault->kind->class == FAULT_ACTION)
        add(journal, (struct entry){.time = fakeapi_clock(journal->api)->now -
                                            (fault->kind->class == FAULT_DELIVERY),
                                    .text = string_format("%-8s %s", "fault", fault->text)});
}

struct journal *journal_new(struct fakeapi *api)
{
    static const struct observer observer = {on_change, NULL,     on_answer,
                                             on_listed, on_shown, on_fault};
    struct journal *journal = NEW(struct journal);
    journal->api = api;
    fakeapi_observe(api, &observer, journal);
    return journal;
}

void journal_free(struct journal *journal)
{
    fakeapi_ignore(journal->api, journal);
    forget(journal, journal->entries.count);
    free(journal->entries.items);
    free(journal);
}

void journal_begin(struct journal *journal)
{
    journal->beginning = fakeapi_clock(journal->api)->now;
}

static void tell(const struct journal *journal, const struct entry *entry, story *lines)
{
    struct buffer remark = {0};
    if (entry->is_change && entry->delivered >= 0)
        buffer_printf(&remark, "delivered %.2fs",
                      time_seconds(MAX(entry->delivered - journal->beginning, 0)));
    else if (entry->is_change)
        buffer_add(&remark, "not delivered");
    else if (entry->code)
        buffer_printf(&remark, "%d", entry->code);
    else if (entry->about)
        buffer_add(&remark, "no answer");
    if (entry->repeats)
        buffer_printf(&remark, "%s%d times", remark.size ? ", " : "", entry->repeats + 1);
    VECTOR_PUSH(lines, (struct story_line){entry->time, entry->order, string_copy(entry->text),
                                           buffer_take(&remark)});
}

/* With "*" for `about`, every entry fits. */
static void tell_last(const struct journal *journal, const char *about, int most, story *lines)
{
    for (size_t i = journal->entries.count; i-- && most;) {
        const struct entry *entry = &journal->entries.items[i];
        if (string_equal(about, "*") || string_equal(entry->about, about)) {
            tell(journal, entry, lines);
            most--;
        }
    }
}

void journal_tell_object(const struct journal *journal, const char *collection, const char *key,
                         story *lines)
{
    AUTO_FREE char *about = string_format("%s %s", collection, key);
    tell_last(journal, about, TOLD_OF_OBJECT, lines);
}

void journal_tell_faults(const struct journal *journal, story *lines)
{
    tell_last(journal, NULL, TOLD_OF_FAULTS, lines);
}

void journal_tell_latest(const struct journal *journal, story *lines)
{
    tell_last(journal, "*", TOLD_OF_LATEST, lines);
}

void journal_finish(const struct journal *journal, story *lines)
{
    story_finish(lines, journal->beginning);
}
