#include "checks/journal.h"

#include "checks/canary.h"
#include "common/kube/names.h"
#include "fakeapi/faults/fault.h"

enum {
    KEPT = 20000,
    TOLD_OF_OBJECT = 5,
    TOLD_OF_FAULTS = 6,
    TOLD_OF_ONE_FAULT = 2,
    TOLD_OF_LATEST = 8,
};

struct entry {
    struct story_line line;
    int64_t revision; /* the store's at the time */
    char *about;      /* "COLLECTION KEY"; NULL for a fault */
    bool is_change;
    struct object *object; /* of a change, until it is delivered; it holds a reference */
    nanoseconds delivered; /* of a change; negative until then */
    int repeats;           /* of a request, before this one */
    nanoseconds first_sent;
};

struct journal {
    struct fakeapi *api;
    VECTOR(struct entry) entries;
    uint64_t count;
    size_t foldable; /* how many of the last entries are requests with nothing between them */
    nanoseconds beginning;
};

static void entry_free(struct entry *entry)
{
    story_line_free(&entry->line);
    free(entry->about);
    object_release(entry->object);
}

static void forget(struct journal *journal, size_t count)
{
    for (size_t i = 0; i < count; i++)
        entry_free(&journal->entries.items[i]);
    journal->entries.count -= count;
    if (count)
        memmove(journal->entries.items, journal->entries.items + count,
                journal->entries.count * sizeof(struct entry));
}

static void add(struct journal *journal, struct entry entry)
{
    if (journal->entries.count == 2 * (size_t)KEPT)
        forget(journal, KEPT);
    entry.line.order = ++journal->count;
    entry.revision = store_revision(fakeapi_store(journal->api));
    entry.delivered = -1;
    VECTOR_PUSH(&journal->entries, entry);
}

/* Lets a request's entry take the place of a recent one that is just like it. */
static void fold(struct journal *journal, struct entry *entry)
{
    enum { LOOK_BACK = 4 };
    for (size_t back = 1; back <= MIN(LOOK_BACK, journal->foldable); back++) {
        size_t index = journal->entries.count - back;
        struct entry *earlier = &journal->entries.items[index];
        if (string_equal(earlier->about, entry->about) &&
            string_equal(earlier->line.text, entry->line.text) &&
            string_equal(earlier->line.remark, entry->line.remark)) {
            entry->repeats = earlier->repeats + 1;
            entry->first_sent = MIN(earlier->first_sent, entry->first_sent);
            entry_free(earlier);
            VECTOR_REMOVE(&journal->entries, index);
            journal->foldable--;
            return;
        }
    }
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct journal *journal = context;
    const struct object *object = change->object;
    if (change->author == AUTHOR_SUBJECT || change->author == AUTHOR_SERVER ||
        !change_is_notable(change))
        return;
    journal->foldable = 0;
    add(journal, (struct entry){.line = line_of_change(change),
                                .about = string_format("%s %s", collection_name(object->collection),
                                                       object->key),
                                .is_change = true,
                                .object = object_retain(change->object)});
}

static void on_answer(void *context, const struct request *request)
{
    struct journal *journal = context;
    bool is_routine =
        request_is_write(request) ? request->is_housekeeping : request->answer.code / 100 == 2;
    if (request->author != AUTHOR_SUBJECT || !request->resource || is_routine ||
        canary_is(request->name))
        return;
    AUTO_FREE char *name =
        text_copy(*request->name ? text_of(request->name) : request_new_name(request));
    AUTO_FREE char *key = name_key(request->namespace, name);
    const char *collection =
        string_equal(request->resource->plural, "extender") ? "pods" : request->resource->storage;
    struct entry entry = {.line = line_of_request(request),
                          .about = string_format("%s %s", collection, key),
                          .first_sent = request->arrived};
    if (!request->answer.code)
        string_replace(&entry.line.remark, string_copy("no answer"));
    /* Each of those has made another object. */
    if (*request->name || request->answer.code != 201)
        fold(journal, &entry);
    add(journal, entry);
    journal->foldable++;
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
    if (fault->fired > 1 && fault->kind->class != FAULT_ACTION)
        return;
    journal->foldable = 0;
    add(journal, (struct entry){.line = line_of_fault(fault)});
}

struct journal *journal_new(struct fakeapi *api)
{
    static const struct observer observer = {.on_change = on_change,
                                             .on_answer = on_answer,
                                             .on_listed = on_listed,
                                             .on_shown = on_shown,
                                             .on_fault = on_fault};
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

void journal_see_step(struct journal *journal)
{
    journal->foldable = 0;
}

static nanoseconds elapsed(const struct journal *journal, nanoseconds time)
{
    return MAX(time - journal->beginning, 0);
}

static void tell(const struct journal *journal, const struct entry *entry, story *lines)
{
    struct story_line line = story_line_copy(&entry->line);
    if (entry->is_change && entry->delivered >= 0)
        string_replace(
            &line.remark,
            string_format("delivered %.2fs", time_seconds(elapsed(journal, entry->delivered))));
    else if (entry->is_change)
        string_replace(&line.remark, string_copy("not delivered"));
    else if (entry->repeats)
        string_replace(&line.remark,
                       string_format("%s, %d times since %.2fs", line.remark, entry->repeats + 1,
                                     time_seconds(elapsed(journal, entry->first_sent))));
    VECTOR_PUSH(lines, line);
}

/* With NULL for `about`, every entry fits. */
static void tell_last(const struct journal *journal, const char *about, int most, story *lines)
{
    for (size_t i = journal->entries.count; i-- && most;) {
        const struct entry *entry = &journal->entries.items[i];
        if (!about || string_equal(entry->about, about)) {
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

/* One that repeats must not crowd out the others. */
void journal_tell_faults(const struct journal *journal, story *lines)
{
    size_t first = lines->count;
    for (size_t i = journal->entries.count; i-- && lines->count - first < TOLD_OF_FAULTS;) {
        const struct entry *entry = &journal->entries.items[i];
        if (entry->about)
            continue;
        int told = 0;
        for (size_t line = first; line < lines->count; line++)
            told += string_equal(lines->items[line].text, entry->line.text);
        if (told < TOLD_OF_ONE_FAULT)
            tell(journal, entry, lines);
    }
}

void journal_tell_latest(const struct journal *journal, story *lines)
{
    tell_last(journal, NULL, TOLD_OF_LATEST, lines);
}

void journal_finish(const struct journal *journal, struct failure *failure)
{
    story_finish(&failure->lines, journal->beginning);
    failure->time = elapsed(journal, fakeapi_clock(journal->api)->now);
}
