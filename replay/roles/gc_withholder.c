#include "replay/roles/gc_withholder.h"

#include "checks/canary.h"
#include "checks/journal.h"
#include "checks/ownership.h"
#include "common/json/write.h"

enum { NAMES_TOLD = 10 };

static const char *const finalizers[] = {"orphan", "foregroundDeletion"};

/* What became of an object that has owners. */
struct dependent {
    char *name;
    bool recording_deleted, subject_deleted;
};

struct collecting {
    struct withholder withholder;
    struct fakeapi *api;
    bool only_orphans;
    struct map dependents; /* by UID */
};

static struct dependent *dependent_of(struct collecting *self, const struct object *object)
{
    struct map_entry *slot = map_slot(&self->dependents, object->uid);
    if (!slot->value) {
        struct dependent *made = NEW(struct dependent);
        *made = (struct dependent){.name = journal_name(object)};
        slot->value = made;
    }
    return slot->value;
}

static bool is_collectable(const struct collecting *self, const struct object *object)
{
    JSON_ELEMENTS (reference, self->only_orphans ? owner_references(object) : NO_TEXT) {
        struct owner owner = ownership_resolve(self->api, object->namespace, reference.value);
        const struct dependent *dependent =
            owner.object ? map_get(&self->dependents, owner.object->uid) : NULL;
        if (owner.object && !object_is_terminating(owner.object) &&
            !(dependent && dependent->recording_deleted))
            return false;
    }
    return !json_is_empty(owner_references(object));
}

/* Makes the collector's finalizers on the event what they are in the store. */
static void keep_finalizers(struct play *play)
{
    AUTO_BUFFER kept = {0};
    buffer_put(&kept, '[');
    JSON_ELEMENTS (finalizer, json_get(buffer_text(&play->json), "metadata.finalizers")) {
        if (!text_in_list(json_word(finalizer.value), "orphan,foregroundDeletion")) {
            json_comma(&kept);
            buffer_append(&kept, finalizer.value);
        }
    }
    ARRAY_EACH (finalizer, finalizers) {
        if (ownership_has_finalizer(play->current->json, *finalizer)) {
            json_comma(&kept);
            json_write(&kept, "%s", *finalizer);
        }
    }
    buffer_put(&kept, ']');
    json_edit(&play->json, "metadata.finalizers",
              json_is_empty(buffer_text(&kept)) ? NO_TEXT : buffer_text(&kept));
}

static bool awaits_collector(const struct object *object)
{
    ARRAY_EACH (finalizer, finalizers)
        if (ownership_waits_for(object, *finalizer))
            return true;
    return false;
}

static bool filter(struct withholder *withholder, struct play *play)
{
    struct collecting *self = (struct collecting *)withholder;
    const struct object *current = play->current;
    struct text json = buffer_text(&play->json);
    if (play_is_lock_of(play, "kube-controller-manager"))
        return false;
    bool deletes =
        play->type == CHANGE_DELETED || json_get_word(json, "metadata.deletionTimestamp").size;
    if (!deletes || (!play->offset && !play->is_repeat))
        return true;
    struct dependent *dependent = map_get(&self->dependents, json_get_word(json, "metadata.uid"));
    if (dependent)
        dependent->recording_deleted = true;
    if (!current)
        return true;
    bool is_withheld = !object_is_terminating(current) && is_collectable(self, current);
    if (!is_withheld && !awaits_collector(current))
        return true;
    /* Once the subject has done its part, the rest follows as recorded. */
    play->is_deferred = true;
    keep_finalizers(play);
    if (is_withheld) {
        dependent_of(self, current)->recording_deleted = true;
        json_edit(&play->json, "metadata.deletionTimestamp", NO_TEXT);
        json_edit(&play->json, "metadata.deletionGracePeriodSeconds", NO_TEXT);
    }
    return play->type != CHANGE_DELETED;
}

static void on_change(void *self, const struct change *change, const struct request *request)
{
    if (ownership_is_collection(change, request) && !canary_is(change->object->name))
        dependent_of(self, change->object)->subject_deleted = true;
}

/* No kubelet is there to see off a pod that the subject has deleted. */
static void see_off(struct withholder *withholder, struct collection *collection, const char *key)
{
    struct object *pod =
        string_equal(collection_name(collection), "pods") ? store_get(collection, key) : NULL;
    if (pod && object_is_terminating(pod) && json_is_empty(json_get(pod->metadata, "finalizers")))
        store_remove(fakeapi_store(((struct collecting *)withholder)->api), pod, NO_TEXT,
                     AUTHOR_TAPE);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void summarise(struct withholder *withholder, struct buffer *lines, struct buffer *json)
{
    static const struct {
        bool recording, subject;
        const char *key, *words;
    } groups[] = {
        {true, true, "deletedByBoth", "deleted by both"},
        {true, false, "keptBySubject", "deleted in the recording, kept by the subject"},
        {false, true, "deletedBySubject", "kept in the recording, deleted by the subject"},
    };
    buffer_put(json, '{');
    ARRAY_EACH (group, groups) {
        VECTOR(char *) names = {0};
        MAP_EACH (entry, &((struct collecting *)withholder)->dependents) {
            const struct dependent *dependent = entry->value;
            if (dependent->recording_deleted == group->recording &&
                dependent->subject_deleted == group->subject)
                VECTOR_PUSH(&names, dependent->name);
        }
        VECTOR_SORT(&names, compare_names);
        buffer_printf(lines, "  %s: %zu\n", group->words, names.count);
        json_key(json, text_of(group->key));
        buffer_put(json, '[');
        for (size_t i = 0; i < names.count; i++) {
            json_comma(json);
            json_write(json, "%s", names.items[i]);
            if (group->recording != group->subject && i <= NAMES_TOLD)
                buffer_printf(lines, "    %s\n",
                              i < NAMES_TOLD ? names.items[i] : "and more; --json has all");
        }
        buffer_put(json, ']');
        free(names.items);
    }
    buffer_put(json, '}');
}

static void free_dependent(void *dependent)
{
    free(((struct dependent *)dependent)->name);
    free(dependent);
}

static void free_collecting(struct withholder *withholder)
{
    struct collecting *self = (struct collecting *)withholder;
    fakeapi_ignore(self->api, self);
    map_clear(&self->dependents, free_dependent);
    free(self);
}

struct withholder *gc_withholder_new(struct fakeapi *api, struct withholding_options options)
{
    static const struct observer observer = {.on_change = on_change};
    struct collecting *self = NEW(struct collecting);
    *self = (struct collecting){
        {.filter = filter, .follow_up = see_off, .summarise = summarise, .free = free_collecting},
        api,
        options.only_orphans,
        .dependents = {0}};
    fakeapi_observe(api, &observer, self);
    return &self->withholder;
}
