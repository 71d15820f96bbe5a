/* A small, correct garbage collector, with a switch for each bug that the gc suite looks for.
 *
 * Its copy of the cluster only says what to examine. Whether an owner is there it always asks the
 * server, and each write names the version that it was decided on. */
#include "common/base/encoding.h"
#include "common/json/write.h"
#include "common/kube/discovery.h"
#include "common/kube/names.h"
#include "tools/reference/mirror.h"
#include "tools/reference/subject.h"

enum {
    WRONG_SCOPE,
    NO_PRECONDITION,
    WAIT_FOR_ALL_KINDS,
    IGNORE_ORPHANING,
    ASK_ONCE,
    ASSUME_NAMESPACED
};

static const struct bug bugs[] = {
    [WRONG_SCOPE] = {"wrong-scope",
                     "look for an owner in the dependent's scope, and remember a 404"},
    [NO_PRECONDITION] = {"no-precondition", "delete a dependent even if it has changed since"},
    [WAIT_FOR_ALL_KINDS] = {"wait-for-all-kinds", "do nothing until every kind has been listed"},
    [IGNORE_ORPHANING] = {"ignore-orphaning", "let an owner go without freeing its dependents"},
    [ASK_ONCE] = {"ask-once", "wait for an event about an owner that no watch has shown"},
    [ASSUME_NAMESPACED] = {"assume-namespaced",
                           "look for a cluster-scoped owner in the dependent's namespace"},
    {0},
};

#define REDISCOVER_PERIOD (10 * SECOND)

struct kind {
    struct collector *collector;
    char *api_version, *plural;
    bool is_namespaced;
    struct mirror mirror;
};

struct item {
    struct kind *kind;
    char *uid;
    char *metadata; /* NULL once it is gone */
    bool is_busy, is_stale;
    int failures;
    struct timer examine;

    /* While its owners are being looked up. */
    char *examined; /* the metadata then */
    size_t next_owner;
    struct buffer solid; /* the references to keep */
    bool has_lost_owner, has_waiting_owner;
    bool has_unseen_owner; /* which may come and go inside a gap, so that no event tells of it */
};

struct collector {
    struct subject subject;
    struct map kinds;      /* by "GROUP KIND" */
    struct map items;      /* by UID */
    struct map dependents; /* by the owner's UID, to maps of items by UID */
    struct map absent;     /* UIDs, for WRONG_SCOPE */
    bool is_working;
    struct timer rediscover;
};

static struct collector *collector_of(const struct item *item)
{
    return item->kind->collector;
}

static bool has(const struct item *item, int bug)
{
    return subject_has(&collector_of(item)->subject, bug);
}

static bool has_finalizer(struct text metadata, const char *finalizer)
{
    return json_get(metadata, "deletionTimestamp").size &&
           json_find(json_get(metadata, "finalizers"), "", finalizer).size;
}

static struct map *dependents_of(struct collector *self, struct text uid)
{
    struct map_entry *slot = map_slot(&self->dependents, uid);
    if (!slot->value)
        slot->value = NEW(struct map);
    return slot->value;
}

static void examine_after(struct item *item, nanoseconds delay)
{
    if (item && item->is_busy)
        item->is_stale = true;
    else if (item && collector_of(item)->is_working)
        timer_after(collector_of(item)->subject.clock, &item->examine, delay);
}

static void finish(struct item *item, bool has_failed)
{
    bool again = item->is_stale;
    item->is_busy = item->is_stale = false;
    if (has_failed)
        examine_after(item, subject_backoff(item->failures++, 5 * MILLISECOND, 5 * SECOND));
    else if (again || !item->metadata)
        examine_after(item, 0);
}

static void on_written(void *item, const struct api_answer *answer)
{
    finish(item, answer->problem && answer->code != 404);
}

/* The caller frees it. */
static char *path_of(const struct kind *kind, struct text namespace, struct text quoted_name)
{
    struct buffer path = {0};
    AUTO_BUFFER name = {0};
    json_unquote(&name, quoted_name);
    name_collection_path(&path, text_of(kind->api_version),
                         kind->is_namespaced ? namespace : NO_TEXT, text_of(kind->plural));
    buffer_put(&path, '/');
    url_encode(&path, buffer_text(&name));
    return buffer_take(&path);
}

static char *own_path(const struct item *item, struct text metadata)
{
    return path_of(item->kind, json_get_word(metadata, "namespace"), json_get(metadata, "name"));
}

static void set_list(struct item *item, struct text metadata, const char *field, struct text list)
{
    AUTO_FREE char *path = own_path(item, metadata);
    subject_send(collector_of(item)->subject.client, "PATCH", path, on_written, item,
                 "{'metadata':{'resourceVersion':%.*s,%s:[%.*s]}}",
                 TEXT_ARG(json_get(metadata, "resourceVersion")), field, TEXT_ARG(list));
}

/* As a dependent */

static void decide(struct item *item)
{
    struct text metadata = text_of(item->examined);
    if (!item->has_lost_owner && !item->has_waiting_owner) {
        finish(item, item->has_unseen_owner && !has(item, ASK_ONCE));
        return;
    }
    if (item->solid.size) {
        set_list(item, metadata, "ownerReferences", text_from(buffer_text(&item->solid), 1));
        return;
    }
    bool passes_on =
        item->has_waiting_owner && dependents_of(collector_of(item), text_of(item->uid))->count;
    struct text version =
        has(item, NO_PRECONDITION) ? TEXT("null") : json_get(metadata, "resourceVersion");
    AUTO_FREE char *path = own_path(item, metadata);
    subject_send(collector_of(item)->subject.client, "DELETE", path, on_written, item,
                 "{'propagationPolicy':%s,'preconditions':{'uid':%s,'resourceVersion':%.*s}}",
                 passes_on ? "Foreground" : "Background", item->uid, TEXT_ARG(version));
}

static struct text current_reference(const struct item *item)
{
    size_t index = 0;
    JSON_ELEMENTS (reference, json_get(text_of(item->examined), "ownerReferences"))
        if (index++ == item->next_owner)
            return reference.value;
    return NO_TEXT;
}

static void look_up_owner(struct item *item);

static void on_owner(void *context, const struct api_answer *answer)
{
    struct item *item = context;
    struct text reference = current_reference(item), uid = json_get_word(reference, "uid");
    struct text owner = json_get(answer->body, "metadata");
    if (answer->problem && answer->code != 404) {
        finish(item, true);
        return;
    }
    if (answer->problem && has(item, WRONG_SCOPE))
        map_put(&collector_of(item)->absent, uid, item);
    if (!text_equal(json_get_word(owner, "uid"), uid))
        item->has_lost_owner = true;
    else if (has_finalizer(owner, "foregroundDeletion"))
        item->has_waiting_owner = true;
    else
        buffer_printf(&item->solid, ",%.*s", TEXT_ARG(reference));
    const struct item *seen = map_get(&collector_of(item)->items, uid);
    item->has_unseen_owner |= !seen || !seen->metadata;
    item->next_owner++;
    look_up_owner(item);
}

static void look_up_owner(struct item *item)
{
    struct collector *self = collector_of(item);
    struct text reference = current_reference(item);
    if (!reference.size) {
        decide(item);
        return;
    }
    AUTO_FREE char *name =
        string_format("%.*s %.*s", TEXT_ARG(name_group(json_get_word(reference, "apiVersion"))),
                      TEXT_ARG(json_get_word(reference, "kind")));
    const struct kind *kind = map_get(&self->kinds, text_of(name));
    struct text namespace = json_get_word(text_of(item->examined), "namespace");
    if (map_get(&self->absent, json_get_word(reference, "uid"))) {
        on_owner(item, &(struct api_answer){.code = 404, .problem = "remembered"});
    } else if (!kind || (kind->is_namespaced && !namespace.size && !has(item, WRONG_SCOPE))) {
        /* Nobody can say whether such an owner is there. An unknown kind may yet be discovered. */
        finish(item, !kind);
    } else {
        struct kind asked = {.api_version = kind->api_version,
                             .plural = kind->plural,
                             .is_namespaced = kind->is_namespaced || has(item, ASSUME_NAMESPACED)};
        AUTO_FREE char *path = path_of(&asked, namespace, json_get(reference, "name"));
        api_send(self->subject.client, "GET", path, NO_TEXT, on_owner, item);
    }
}

/* As an owner that is being deleted */

static void write_others(struct buffer *out, struct text list, const char *key,
                         const char *unwanted)
{
    JSON_ELEMENTS (element, list) {
        if (!text_is(json_get_word(element.value, key), unwanted)) {
            buffer_separate(out, ",");
            buffer_append(out, element.value);
        }
    }
}

static void free_dependent(struct item *dependent, const char *owner)
{
    struct text metadata = text_of(dependent->metadata);
    AUTO_BUFFER others = {0};
    write_others(&others, json_get(metadata, "ownerReferences"), "uid", owner);
    dependent->is_busy = true;
    set_list(dependent, metadata, "ownerReferences", buffer_text(&others));
}

static void finalize(struct item *item, const char *finalizer)
{
    bool orphans = string_equal(finalizer, "orphan"), is_blocked = false;
    MAP_EACH (entry, dependents_of(collector_of(item), text_of(item->uid))) {
        struct item *dependent = entry->value;
        struct text reference =
            json_find(json_get(text_of(dependent->metadata), "ownerReferences"), "uid", item->uid);
        if (orphans && has(item, IGNORE_ORPHANING))
            continue;
        is_blocked |= orphans || json_get_bool(reference, "blockOwnerDeletion");
        if (orphans && !dependent->is_busy)
            free_dependent(dependent, item->uid);
    }
    AUTO_BUFFER others = {0};
    write_others(&others, json_get(text_of(item->metadata), "finalizers"), "", finalizer);
    if (is_blocked)
        finish(item, true);
    else
        set_list(item, text_of(item->metadata), "finalizers", buffer_text(&others));
}

static void examine(void *context)
{
    struct item *item = context;
    struct text metadata = text_of(item->metadata);
    if (item->is_busy) {
        item->is_stale = true;
        return;
    }
    if (!metadata.size) {
        map_remove(&collector_of(item)->items, text_of(item->uid));
        buffer_free(&item->solid);
        free(item->examined);
        free(item->uid);
        free(item);
        return;
    }
    item->is_busy = true;
    if (has_finalizer(metadata, "orphan") || has_finalizer(metadata, "foregroundDeletion")) {
        finalize(item, has_finalizer(metadata, "orphan") ? "orphan" : "foregroundDeletion");
    } else if (json_get(metadata, "deletionTimestamp").size) {
        finish(item, false);
    } else {
        string_replace(&item->examined, text_copy(metadata));
        buffer_truncate(&item->solid, 0);
        item->next_owner = 0;
        item->has_lost_owner = item->has_waiting_owner = item->has_unseen_owner = false;
        look_up_owner(item);
    }
}

/* Following the cluster */

/* `metadata` is absent if the object is gone. */
static void update_item(struct kind *kind, struct text uid, struct text metadata)
{
    struct collector *self = kind->collector;
    struct map_entry *slot = map_slot(&self->items, uid);
    struct item *item = slot->value;
    if (!item) {
        item = slot->value = NEW(struct item);
        *item = (struct item){kind, text_copy(uid), .examine = {.fire = examine, .context = item}};
    }
    JSON_ELEMENTS (reference, json_get(text_of(item->metadata), "ownerReferences")) {
        map_remove(dependents_of(self, json_get_word(reference.value, "uid")), uid);
        examine_after(map_get(&self->items, json_get_word(reference.value, "uid")), 0);
    }
    string_replace(&item->metadata, metadata.size ? text_copy(metadata) : NULL);
    JSON_ELEMENTS (reference, json_get(metadata, "ownerReferences"))
        map_put(dependents_of(self, json_get_word(reference.value, "uid")), uid, item);
    if (!metadata.size || has_finalizer(metadata, "foregroundDeletion"))
        MAP_EACH (entry, dependents_of(self, uid))
            examine_after(entry->value, 0);
    item->failures = 0;
    examine_after(item, 0);
}

static void on_object(void *kind, UNUSED const char *key, struct text before, struct text after)
{
    struct text old_uid = json_get_word(before, "metadata.uid"),
                uid = json_get_word(after, "metadata.uid");
    if (old_uid.size && !text_equal(old_uid, uid))
        update_item(kind, old_uid, NO_TEXT);
    if (uid.size)
        update_item(kind, uid, json_get(after, "metadata"));
}

/* An owner's finalizer must not go before its dependents are known, so work waits for the first
 * lists; but not for one that fails. */
static void on_listed(void *context)
{
    struct collector *self = ((struct kind *)context)->collector;
    MAP_EACH (entry, &self->kinds) {
        const struct mirror *mirror = &((struct kind *)entry->value)->mirror;
        if (!mirror->has_listed &&
            (!mirror->has_failed || subject_has(&self->subject, WAIT_FOR_ALL_KINDS)))
            return;
    }
    if (self->is_working)
        return;
    self->is_working = true;
    MAP_EACH (entry, &self->items)
        examine_after(entry->value, 0);
}

static void on_discovery(void *context, const struct discovery *discovery)
{
    struct collector *self = context;
    VECTOR_EACH (resource, &discovery->resources) {
        struct text entry = text_of(resource->entry), version = text_of(resource->api_version);
        AUTO_FREE char *name = string_format("%.*s %.*s", TEXT_ARG(name_group(version)),
                                             TEXT_ARG(json_get_word(entry, "kind")));
        if (map_get(&self->kinds, text_of(name)) || text_is(json_get_word(entry, "name"), "events"))
            continue;
        struct kind *kind = NEW(struct kind);
        *kind = (struct kind){self,
                              text_copy(version),
                              json_get_string(entry, "name"),
                              json_get_bool(entry, "namespaced"),
                              {on_object, on_listed, .context = kind}};
        map_put(&self->kinds, text_of(name), kind);
        AUTO_BUFFER path = {0};
        name_collection_path(&path, version, NO_TEXT, text_of(kind->plural));
        mirror_start(&kind->mirror, self->subject.client, path.data);
    }
    timer_after(self->subject.clock, &self->rediscover,
                discovery->problem ? SECOND : REDISCOVER_PERIOD);
}

static void discover(void *context)
{
    struct collector *self = context;
    discovery_start(self->subject.client, on_discovery, self);
}

int main(UNUSED int count, char **words)
{
    static struct collector self;
    subject_start(&self.subject, "reference-collector", NULL, bugs, words);
    self.rediscover = (struct timer){.fire = discover, .context = &self};
    discover(&self);
    subject_run(&self.subject);
}
