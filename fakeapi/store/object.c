#include "fakeapi/store/object.h"

#include "common/json/write.h"
#include "fakeapi/store/renditions.h"

#include <inttypes.h>
#include <stdio.h>

/* The values in an object's JSON that it keeps track of, or that laying it out needs. */
struct parts {
    struct text kind, api_version, metadata, spec, status, node;
    struct text name, namespace, uid, version, labels, annotations, finalizers, owners, deletion;
    bool has_repeat; /* of `kind`, `apiVersion` or `metadata` */
};

static inline void take(struct text *part, const struct json_cursor *member, const char *key)
{
    if (text_is(member->key, key) && !part->size)
        *part = member->value;
}

static void read_metadata(struct parts *parts, struct json_cursor *member)
{
    while (json_next(member)) {
        take(&parts->name, member, "name");
        take(&parts->namespace, member, "namespace");
        take(&parts->uid, member, "uid");
        take(&parts->version, member, "resourceVersion");
        take(&parts->labels, member, "labels");
        take(&parts->annotations, member, "annotations");
        take(&parts->finalizers, member, "finalizers");
        take(&parts->owners, member, "ownerReferences");
        take(&parts->deletion, member, "deletionTimestamp");
    }
}

/* Every event of a replay pays for this, so it looks at each byte once. */
static struct parts parts_of(struct text json)
{
    struct parts parts = {0};
    for (struct json_cursor member = json_open(json, JSON_OBJECT); json_reach(&member);) {
        struct json_cursor inner = {0};
        parts.has_repeat |= (text_is(member.key, "kind") && parts.kind.size) ||
                            (text_is(member.key, "apiVersion") && parts.api_version.size) ||
                            (text_is(member.key, "metadata") && parts.metadata.size);
        if (text_is(member.key, "metadata") && !parts.metadata.size) {
            inner = json_open(member.value, JSON_OBJECT);
            read_metadata(&parts, &inner);
        } else if (text_is(member.key, "spec") && !parts.spec.size) {
            for (inner = json_open(member.value, JSON_OBJECT); json_next(&inner);)
                take(&parts.node, &inner, "nodeName");
        }
        json_pass(&member, &inner);
        take(&parts.kind, &member, "kind");
        take(&parts.api_version, &member, "apiVersion");
        take(&parts.metadata, &member, "metadata");
        take(&parts.spec, &member, "spec");
        take(&parts.status, &member, "status");
    }
    return parts;
}

/* Whether it starts with its kind and its version, and has those nowhere else. */
static bool is_laid_out(struct text json, const struct parts *parts)
{
    struct text rest = json;
    if (!text_skip(&rest, "{\"kind\":") || rest.data != parts->kind.data)
        return false;
    rest = text_from(rest, parts->kind.size);
    return text_skip(&rest, ",\"apiVersion\":") && rest.data == parts->api_version.data &&
           !parts->has_repeat && text_ends(json, "}");
}

static void lay_out(struct buffer *out, struct text json, struct text version)
{
    buffer_reserve(out, json.size + version.size + sizeof ",\"resourceVersion\":");
    buffer_add(out, "{\"kind\":");
    buffer_append(out, json_member(json, TEXT("kind")));
    json_key(out, TEXT("apiVersion"));
    buffer_append(out, json_member(json, TEXT("apiVersion")));
    JSON_MEMBERS (member, json) {
        if (text_is(member.key, "kind") || text_is(member.key, "apiVersion"))
            continue;
        json_key(out, member.key);
        if (text_is(member.key, "metadata"))
            json_replace(out, member.value, "resourceVersion", version);
        else
            buffer_append(out, member.value);
    }
    buffer_put(out, '}');
}

/* A copy of `from` at `to`, in which `size` bytes stand in the place of `old`. */
struct splice {
    const char *from, *to;
    struct text old;
    size_t size;
};

static struct text moved(const struct splice *splice, struct text part)
{
    if (!part.size)
        return NO_TEXT;
    size_t start = (size_t)(part.data - splice->from), end = start + part.size;
    size_t at = (size_t)(splice->old.data - splice->from), growth = splice->size - splice->old.size;
    start += start > at ? growth : 0;
    end += end > at ? growth : 0;
    return (struct text){splice->to + start, end - start};
}

/* Writes the namespace and the key, with a NUL between. Returns where the name starts. */
static size_t write_names(struct buffer *out, const struct parts *parts)
{
    json_unquote(out, parts->namespace);
    bool has_namespace = out->size;
    buffer_put(out, '\0');
    json_unquote(out, parts->namespace);
    if (has_namespace)
        buffer_put(out, '/');
    size_t name_at = out->size;
    json_unquote(out, parts->name);
    return name_at;
}

/* Copies `json`, with `version` in the place of `old`, which lies in it. */
static struct object *copy_object(struct text json, const struct parts *parts, struct text old,
                                  struct text version)
{
    AUTO_BUFFER names = {0};
    size_t name_at = write_names(&names, parts);
    size_t head = (size_t)(old.data - json.data), size = json.size - old.size + version.size;
    /* The data are the JSON, the namespace and the key, each ended by a NUL. */
    struct object *object = memory_resize(NULL, sizeof *object + size + names.size + 2, 1);
    char *data = object->data, *own_names = data + size + 1;
    struct splice splice = {json.data, data, old, version.size};
    size_t key_at = (name_at + 1) / 2; /* "NAMESPACE\0NAMESPACE/" comes first */
    *object = (struct object){.references = 1,
                              .is_terminating = json_word(parts->deletion).size,
                              .json = {data, size},
                              .api_version = moved(&splice, json_word(parts->api_version)),
                              .uid = moved(&splice, json_word(parts->uid)),
                              .metadata = moved(&splice, parts->metadata),
                              .labels = moved(&splice, parts->labels),
                              .annotations = moved(&splice, parts->annotations),
                              .finalizers = moved(&splice, parts->finalizers),
                              .owners = moved(&splice, parts->owners),
                              .spec = moved(&splice, parts->spec),
                              .status = moved(&splice, parts->status),
                              .node = moved(&splice, parts->node),
                              .namespace = own_names,
                              .key = own_names + key_at,
                              .name = own_names + name_at};
    memcpy(data, json.data, head);
    memcpy(data + head, version.data, version.size);
    memcpy(data + head + version.size, old.data + old.size, json.size - head - old.size);
    data[size] = '\0';
    memcpy(own_names, names.data, names.size + 1);
    return object;
}

struct object *object_new_as(struct collection *collection, struct text json, int64_t revision,
                             struct text version, bool is_verbatim)
{
    /* Most objects need only another resourceVersion. */
    bool may_splice = version.size && text_starts(json, "{\"kind\":");
    struct parts parts = may_splice ? parts_of(json) : (struct parts){0};
    struct object *object;
    if (parts.version.size && is_laid_out(json, &parts)) {
        object = copy_object(json, &parts, parts.version, version);
    } else {
        AUTO_BUFFER laid = {0};
        lay_out(&laid, json, version);
        parts = parts_of(buffer_text(&laid));
        struct text end = {laid.data + laid.size, 0};
        object = copy_object(buffer_text(&laid), &parts, end, end);
    }
    object->revision = revision;
    object->collection = collection;
    object->is_verbatim = is_verbatim;
    return object;
}

struct object *object_new(struct collection *collection, struct text json, int64_t revision,
                          bool is_verbatim)
{
    char version[24];
    snprintf(version, sizeof version, "\"%" PRId64 "\"", revision);
    return object_new_as(collection, json, revision, revision ? text_of(version) : NO_TEXT,
                         is_verbatim);
}

struct object *object_restamp(const struct object *object, const struct object *stamped)
{
    return object_new_as(object->collection, object->json, stamped->revision,
                         json_get(stamped->metadata, "resourceVersion"), object->is_verbatim);
}

struct object *object_retain(struct object *object)
{
    if (object)
        object->references++;
    return object;
}

void object_release(struct object *object)
{
    if (object && --object->references == 0) {
        renditions_drop(&object->renditions);
        free(object);
    }
}

void object_release_value(void *object)
{
    object_release(object);
}

void object_assign(struct object **slot, struct object *object)
{
    struct object *previous = *slot;
    *slot = object_retain(object);
    object_release(previous);
}

void object_list_add(object_list *list, struct object *object)
{
    VECTOR_PUSH(list, object_retain(object));
}

void object_list_free(object_list *list)
{
    VECTOR_EACH (object, list)
        object_release(*object);
    free(list->items);
    *list = (object_list){0};
}

bool object_has_finalizer(const struct object *object, const char *finalizer)
{
    return json_find(object->finalizers, "", finalizer).size;
}
