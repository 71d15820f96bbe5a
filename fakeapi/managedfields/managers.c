#include "fakeapi/managedfields/managers.h"

#include "fakeapi/codec/normalise.h"
#include "fakeapi/managedfields/versions.h"
#include "fakeapi/managedfields/walk.h"
#include "fakeapi/resources/rules.h"

#include <ctype.h>

#define RECORD "metadata.managedFields"
#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

struct manager {
    tree *entry; /* of the record; its own fields are out of date */
    fieldset fields;
    /* Unless NULL, the version in which its fields have other names; and what the write does there.
     */
    const struct resource *other;
    fieldset changed, removed;
};

struct managed_fields {
    struct request *request;
    struct shape shape;
    VECTOR(struct manager *) managers;
    struct map by_identity; /* all of them, once they are many; else none */
};

static void managed_fields_free(struct managed_fields *managed_fields)
{
    VECTOR_EACH (manager, &managed_fields->managers) {
        tree_release((*manager)->entry);
        fieldset_free(&(*manager)->fields);
        fieldset_free(&(*manager)->changed);
        fieldset_free(&(*manager)->removed);
        free(*manager);
    }
    free(managed_fields->managers.items);
    map_clear(&managed_fields->by_identity, NULL);
}

static bool is_applier(tree *entry)
{
    return string_equal(tree_string(entry, "operation"), "Apply");
}

static int compare_at(tree *a, tree *b, const char *key)
{
    return strcmp(tree_string(a, key), tree_string(b, key));
}

/* An applier is the same in every version of the API; others are not. */
static bool is_same_manager(tree *a, tree *b)
{
    return !compare_at(a, b, "manager") && !compare_at(a, b, "operation") &&
           !compare_at(a, b, "subresource") && (is_applier(a) || !compare_at(a, b, "apiVersion"));
}

/* Entries have the same one just if `is_same_manager`. */
static struct map_entry *slot_of(struct managed_fields *managed_fields, tree *entry)
{
    AUTO_BUFFER identity = {0};
    json_write(&identity, "[%s,%s,%s,%s]", tree_string(entry, "manager"),
               tree_string(entry, "operation"), tree_string(entry, "subresource"),
               is_applier(entry) ? "" : tree_string(entry, "apiVersion"));
    return map_slot(&managed_fields->by_identity, buffer_text(&identity));
}

static struct manager *find(struct managed_fields *managed_fields, tree *entry)
{
    if (managed_fields->by_identity.count)
        return slot_of(managed_fields, entry)->value;
    VECTOR_EACH (manager, &managed_fields->managers)
        if (is_same_manager((*manager)->entry, entry))
            return *manager;
    return NULL;
}

static struct manager *find_or_add(struct managed_fields *managed_fields, tree *taken)
{
    enum { MANY = 16 };
    struct manager *manager = find(managed_fields, taken);
    if (manager) {
        tree_release(taken);
        return manager;
    }
    manager = NEW(struct manager);
    manager->entry = taken;
    VECTOR_PUSH(&managed_fields->managers, manager);
    if (managed_fields->managers.count > MANY)
        slot_of(managed_fields, taken)->value = manager;
    else if (managed_fields->managers.count == MANY)
        VECTOR_EACH (each, &managed_fields->managers)
            slot_of(managed_fields, (*each)->entry)->value = *each;
    return manager;
}

static bool is_readable(tree *record)
{
    TREE_ELEMENTS (entry, record)
        if (!text_in_list(text_of(tree_string(entry, "operation")), "Apply,Update") ||
            !*tree_string(entry, "apiVersion") ||
            !string_equal(tree_string(entry, "fieldsType"), "FieldsV1"))
            return false;
    return tree_length(record);
}

/* `is_stored` says that the record is as a server wrote it. */
static struct managed_fields managed_fields_read(struct request *request, tree *record,
                                                 bool is_stored)
{
    struct managed_fields managed_fields = {
        .request = request, .shape = shape_of(request->view.schema, request->resource)};
    if (!is_readable(record))
        return managed_fields;
    TREE_ELEMENTS (entry, record) {
        struct manager *manager = find_or_add(&managed_fields, tree_copy(entry));
        tree *fields = tree_member(entry, "fieldsV1");
        if (is_stored)
            fieldset_take(&manager->fields, tree_copy(fields));
        else
            fieldset_read(&manager->fields, fields);
        if (request->is_converted)
            manager->other = fields_other_version(request, tree_string(entry, "apiVersion"));
    }
    return managed_fields;
}

static int compare_managers(const void *left, const void *right)
{
    static const char *const keys[] = {"operation", "time", "manager", "apiVersion", "subresource"};
    tree *a = (*(struct manager *const *)left)->entry,
         *b = (*(struct manager *const *)right)->entry;
    int order = 0;
    ARRAY_EACH (key, keys)
        order = order ? order : compare_at(a, b, *key);
    return order;
}

static struct manager *named(struct managed_fields *managed_fields, const char *name,
                             const char *operation, const char *subresource)
{
    tree *entry = tree_new_object();
    tree_put(entry, "manager", tree_new_string(name));
    tree_put(entry, "operation", tree_new_string(operation));
    tree_put(entry, "apiVersion", tree_new_string(managed_fields->request->resource->api_version));
    tree_put(entry, "fieldsType", tree_new_string("FieldsV1"));
    if (*subresource && managed_fields->request->api->catalog.minor >= 22)
        tree_set_string(entry, "subresource", subresource);
    return find_or_add(managed_fields, entry);
}

static bool is_updater_at_work(const struct manager *manager)
{
    return !is_applier(manager->entry) && !fieldset_is_empty(&manager->fields);
}

/* The oldest updaters are merged into one. The managers must be in order. */
static void limit_updaters(struct managed_fields *managed_fields)
{
    enum { MOST_UPDATERS = 10 };
    static const char *const elder = "ancient-changes";
    size_t count = 0;
    VECTOR_EACH (manager, &managed_fields->managers)
        count += is_updater_at_work(*manager);
    for (size_t i = 0; count > MOST_UPDATERS && i < managed_fields->managers.count; i++) {
        struct manager *oldest = managed_fields->managers.items[i];
        if (!is_updater_at_work(oldest) ||
            string_equal(tree_string(oldest->entry, "manager"), elder))
            continue;
        struct manager *heir = named(managed_fields, elder, "Update", "");
        count -= is_updater_at_work(heir);
        fieldset_join(&heir->fields, &oldest->fields);
        tree_adopt(heir->entry, "time", oldest->entry);
        fieldset_free(&oldest->fields);
    }
}

static void managed_fields_write(struct managed_fields *managed_fields, tree *object)
{
    VECTOR_SORT(&managed_fields->managers, compare_managers);
    limit_updaters(managed_fields);
    VECTOR_SORT(&managed_fields->managers, compare_managers);
    tree_set(object, RECORD, NULL);
    VECTOR_EACH (manager, &managed_fields->managers) {
        if (!fieldset_is_empty(&(*manager)->fields)) {
            tree_set((*manager)->entry, "fieldsV1", tree_retain((*manager)->fields.root));
            tree_append(object, RECORD, tree_retain((*manager)->entry));
        }
    }
}

/* Without `fieldManager`, a client goes by the first word of its User-Agent. */
static struct manager *writer(struct managed_fields *managed_fields, const char *operation)
{
    enum { LONGEST_NAME = 128 };
    const struct request *request = managed_fields->request;
    AUTO_BUFFER name = {0};
    buffer_add(&name,
               request->is_internal ? "kube-apiserver" : request_query(request, "fieldManager"));
    const char *agent = name.size ? "" : request->agent;
    for (; *agent && *agent != '/' && name.size < LONGEST_NAME; agent++)
        if (isprint((unsigned char)*agent))
            buffer_put(&name, *agent);
    return named(managed_fields, name.size ? name.data : "unknown", operation,
                 request->endpoint->subresource);
}

static void stamp(const struct managed_fields *managed_fields, struct manager *manager)
{
    if (!string_equal(tree_string(manager->entry, "subresource"), "scale"))
        tree_set_string(manager->entry, "time", fakeapi_now(managed_fields->request->api).text);
    tree_set_string(manager->entry, "apiVersion", managed_fields->request->resource->api_version);
}

/* What is the server's, and what this endpoint cannot write. */
static void drop_unownable(const struct request *request, fieldset *set)
{
    if (fieldset_is_empty(set))
        return;
    fieldset_drop(set, TEXT("metadata"), false);
    TEXT_EACH (
        path,
        TEXT("apiVersion,kind,metadata.name,metadata.namespace,metadata.uid,metadata.selfLink,"
             "metadata.creationTimestamp,metadata.generation,metadata.resourceVersion," RECORD),
        ',')
        fieldset_drop(set, path, true);
    TEXT_EACH (path, text_of(rules_out_of_reach(request)), ',')
        fieldset_drop(set, path, true);
}

static void compare(const struct managed_fields *managed_fields, tree *before, tree *after,
                    fieldset *changed, fieldset *removed)
{
    fields_compare(managed_fields->shape, before, after, changed, removed);
    drop_unownable(managed_fields->request, changed);
    drop_unownable(managed_fields->request, removed);
}

/* Finds out what the write does in each manager's own version. It may wait. */
static bool compare_in_others(struct managed_fields *managed_fields, tree *before, tree *after)
{
    struct request *request = managed_fields->request;
    VECTOR_EACH (each, &managed_fields->managers) {
        struct manager *manager = *each;
        if (manager->other && !fields_compare_in(request, manager->other, before, after,
                                                 &manager->changed, &manager->removed))
            return false;
        if (manager->other) {
            drop_unownable(request, &manager->changed);
            drop_unownable(request, &manager->removed);
        }
    }
    return true;
}

static void disown(struct managed_fields *managed_fields, const fieldset *changed,
                   const fieldset *removed, const struct manager *spared)
{
    VECTOR_EACH (each, &managed_fields->managers) {
        struct manager *manager = *each;
        if (manager == spared)
            continue;
        fieldset_subtract(&manager->fields, manager->other ? &manager->changed : changed);
        fieldset_subtract(&manager->fields, manager->other ? &manager->removed : removed);
    }
}

/* A new tree of what Go makes of an object before anything is read into it. */
static tree *blank(const struct request *request)
{
    tree *object = tree_new_object();
    struct error ignored;
    normalise_tree(request->view.schema, request->resource, object,
                   (struct normalise_options){.omits_defaults = true}, &ignored);
    return object;
}

static bool has_manager(const struct managed_fields *managed_fields, const fieldset *paths)
{
    struct map shared = {0};
    VECTOR_EACH (manager, &managed_fields->managers)
        fieldset_list_shared(&(*manager)->fields, paths, &shared);
    bool has_any = shared.count;
    map_clear(&shared, NULL);
    return has_any;
}

/* A Scale omits zero replicas, and one that nobody manages is not tracked. */
static bool may_own(const struct managed_fields *managed_fields, tree *object,
                    const fieldset *changed)
{
    return !string_equal(managed_fields->request->endpoint->subresource, "scale") ||
           (resource_replicas(managed_fields->request->resource, object) &&
            has_manager(managed_fields, changed));
}

bool managers_note_update(struct request *request, tree *object, tree *old)
{
    if (request->api->catalog.minor < 18 || (!old && request->is_internal))
        return true;
    tree *given = *request->endpoint->subresource ? NULL : tree_get(object, RECORD);
    tree *first = tree_length(given) == 1 ? tree_element(given, 0) : NULL;
    bool is_reset = tree_is_object(first) && !tree_member_count(first);
    tree *record = is_reset ? NULL : is_readable(given) ? given : tree_get(old, RECORD);
    if (old && !is_readable(record)) {
        tree_set(object, RECORD, tree_retain(record));
        return true;
    }
    SCOPED(managed_fields_free)
    struct managed_fields managed_fields =
        managed_fields_read(request, record, tree_equal(record, tree_get(old, RECORD)));
    AUTO_TREE *before = old ? tree_retain(old) : blank(request);
    AUTO_FIELDSET changed = {0}, removed = {0};
    compare(&managed_fields, before, object, &changed, &removed);
    if (old && !compare_in_others(&managed_fields, old, object))
        return false;
    bool takes_ownership =
        !fieldset_is_empty(&changed) && may_own(&managed_fields, object, &changed);
    disown(&managed_fields, &changed, &removed, NULL);
    if (takes_ownership) {
        struct manager *manager = writer(&managed_fields, "Update");
        fieldset_join(&manager->fields, &changed);
        stamp(&managed_fields, manager);
    }
    managed_fields_write(&managed_fields, object);
    return true;
}

/* kubectl's own apply may take over what its client-side apply wrote, and nobody changed since. */
static void excuse_last_applied(const struct managed_fields *managed_fields, tree *live,
                                fieldset *contested)
{
    struct text json =
        text_of(tree_string(tree_member(tree_get(live, "metadata.annotations"), LAST_APPLIED), ""));
    struct error ignored;
    if (!json_validate(&json, &ignored))
        return;
    AUTO_TREE *last = tree_parse(json);
    AUTO_FIELDSET written = {0}, changed = {0}, removed = {0};
    fields_applied(managed_fields->shape, last, false, &written, &ignored);
    fields_compare(managed_fields->shape, last, live, &changed, &removed);
    fieldset_subtract(&written, &changed);
    fieldset_subtract(&written, &removed);
    fieldset_subtract(contested, &written);
}

static void keep_last_applied_current(tree *merged, tree *configuration)
{
    tree *annotations = tree_get(merged, "metadata.annotations");
    if (!tree_member(annotations, LAST_APPLIED))
        return;
    AUTO_TREE *copy = tree_copy(configuration);
    if (tree_is_object(tree_get(copy, "metadata.annotations")))
        tree_remove(tree_get(copy, "metadata.annotations"), LAST_APPLIED);
    AUTO_BUFFER json = {0};
    normalise_untyped(copy);
    tree_print(&json, copy);
    buffer_put(&json, '\n');
    tree_put(annotations, LAST_APPLIED, tree_new_string(json.data));
}

static char *describe_manager(tree *entry)
{
    struct buffer words = {0};
    buffer_printf(&words, "\"%s\"", tree_string(entry, "manager"));
    if (tree_get(entry, "subresource"))
        buffer_printf(&words, " with subresource \"%s\"", tree_string(entry, "subresource"));
    if (!is_applier(entry))
        buffer_printf(&words, " using %s", tree_string(entry, "apiVersion"));
    return buffer_take(&words);
}

static bool check_conflicts(struct request *request, const struct managed_fields *managed_fields,
                            const struct manager *applier, const fieldset *contested)
{
    AUTO_TREE *causes = tree_new_array();
    AUTO_BUFFER lines = {0};
    VECTOR_EACH (manager, &managed_fields->managers) {
        AUTO_FREE char *who = describe_manager((*manager)->entry);
        AUTO_FREE char *message = string_format("conflict with %s", who);
        size_t before = tree_length(causes);
        struct map shared = {0};
        if (*manager != applier)
            fieldset_list_shared(&(*manager)->fields,
                                 (*manager)->other ? &(*manager)->changed : contested, &shared);
        MAP_EACH (entry, &shared) {
            AUTO_BUFFER field = {0};
            path_describe(&field, entry->key);
            if (tree_length(causes) == before)
                buffer_printf(&lines, "%sconflicts with %s:", lines.size ? "\n" : "", who);
            buffer_printf(&lines, "\n- %s", field.data);
            tree_push(causes,
                      tree_format("{'reason':'FieldManagerConflict','message':%s,'field':%s}",
                                  message, field.data));
        }
        map_clear(&shared, NULL);
    }
    if (!tree_length(causes))
        return true;
    tree *first = tree_element(causes, 0);
    if (tree_length(causes) == 1)
        status_fail(request, 409, "Conflict", "Apply failed with 1 conflict: %s: %s",
                    tree_string(first, "message"), tree_string(first, "field"));
    else
        status_fail(request, 409, "Conflict", "Apply failed with %zu conflicts: %s",
                    tree_length(causes), lines.data);
    AUTO_BUFFER json = {0};
    tree_print(&json, causes);
    json_edit(&request->answer.document, "details.causes", buffer_text(&json));
    return false;
}

/* What is there before the first apply belongs to somebody. */
static void adopt_untracked(struct managed_fields *managed_fields, tree *live)
{
    AUTO_TREE *nothing = blank(managed_fields->request);
    AUTO_FIELDSET removed = {0};
    struct manager *manager = named(managed_fields, "before-first-apply", "Update", "");
    compare(managed_fields, nothing, live, &manager->fields, &removed);
    stamp(managed_fields, manager);
}

/* Adds the manager's fields of `live`, by the request's names for them. It may wait. */
static bool add_fields(const struct managed_fields *managed_fields, const struct manager *manager,
                       tree *live, fieldset *out)
{
    if (manager->other)
        return fields_translate(managed_fields->request, manager->other, live, &manager->fields,
                                out);
    fieldset_join(out, &manager->fields);
    return true;
}

/* A new tree of the merged object, or NULL. The applier has `applied` from now on, which is taken.
 * It may wait. */
static tree *merge_and_prune(struct managed_fields *managed_fields, struct manager *applier,
                             fieldset *applied, tree *live, tree *configuration)
{
    AUTO_FIELDSET released = {0}, kept = {0};
    if (!add_fields(managed_fields, applier, live, &released))
        return NULL;
    fieldset_free(&applier->fields);
    applier->fields = *applied;
    applier->other = NULL;
    tree_set_string(applier->entry, "apiVersion", managed_fields->request->resource->api_version);
    *applied = (fieldset){0};
    fieldset_add(&kept, TEXT("f:metadata\0"));
    VECTOR_EACH (manager, &managed_fields->managers)
        if (!fieldset_is_empty(&released) && !add_fields(managed_fields, *manager, live, &kept))
            return NULL;
    tree *merged = fields_merge(managed_fields->shape, live, configuration);
    fields_prune(managed_fields->shape, merged, &released, &kept);
    return merged;
}

tree *managers_apply(struct request *request, tree *live, tree *configuration)
{
    SCOPED(managed_fields_free)
    struct managed_fields managed_fields =
        managed_fields_read(request, tree_get(live, RECORD), true);
    AUTO_FIELDSET applied = {0}, changed = {0}, removed = {0}, contested = {0};
    struct error error;
    bool allows_unknown = request->api->catalog.is_behind && request->resource->type;
    if (!fields_applied(managed_fields.shape, configuration, allows_unknown, &applied, &error)) {
        status_fail(request, 500, "",
                    "failed to create typed patch object (%s/%s; %s, Kind=%s): %s",
                    request->namespace, request->name, request->resource->api_version,
                    request->resource->kind, error.message);
        return NULL;
    }
    drop_unownable(request, &applied);
    if (live && !managed_fields.managers.count)
        adopt_untracked(&managed_fields, live);
    struct manager *applier = writer(&managed_fields, "Apply");
    bool is_kubectl = string_equal(tree_string(applier->entry, "manager"), "kubectl");
    AUTO_TREE *before = live ? tree_retain(live) : blank(request);
    AUTO_TREE *merged = merge_and_prune(&managed_fields, applier, &applied, before, configuration);
    if (!merged || !compare_in_others(&managed_fields, before, merged))
        return NULL;
    compare(&managed_fields, before, merged, &changed, &removed);
    fieldset_join(&contested, &changed);
    if (is_kubectl)
        excuse_last_applied(&managed_fields, live, &contested);
    if (!request_flag(request, "force") &&
        !check_conflicts(request, &managed_fields, applier, &contested))
        return NULL;
    disown(&managed_fields, &changed, &removed, applier);
    if (!tree_equal(before, merged))
        stamp(&managed_fields, applier);
    if (is_kubectl)
        keep_last_applied_current(merged, configuration);
    managed_fields_write(&managed_fields, merged);
    return tree_retain(merged);
}

/* Appends the object without the times of its record. */
static void write_timeless(struct buffer *out, struct text object)
{
    const char *rest = object.data;
    JSON_ELEMENTS (entry, json_get(object, RECORD)) {
        struct text time = json_get(entry.value, "time");
        if (time.size) {
            buffer_append(out, (struct text){rest, (size_t)(time.data - rest)});
            rest = time.data + time.size;
        }
    }
    buffer_append(out, text_from(object, (size_t)(rest - object.data)));
}

bool managers_differ_only_in_times(struct text a, struct text b)
{
    if (a.size != b.size)
        return false;
    AUTO_BUFFER left = {0}, right = {0};
    write_timeless(&left, a);
    write_timeless(&right, b);
    return text_equal(buffer_text(&left), buffer_text(&right));
}
