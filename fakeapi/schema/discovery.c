#include "fakeapi/schema/discovery.h"

#include "common/json/write.h"
#include "common/kube/names.h"

#include <ctype.h>

void discovery_write_version(const struct catalog *catalog, struct buffer *out)
{
    json_write(out,
               "{'major':'1','minor':'%d','gitVersion':%s,'gitCommit':'','gitTreeState':'clean',"
               "'buildDate':'1970-01-01T00:00:00Z','goVersion':'','compiler':'kubetape',"
               "'platform':'linux/amd64'}",
               catalog->minor, catalog->version);
}

static int64_t take_number(struct text *text)
{
    struct text digits = {text->data, 0};
    while (digits.size < text->size && isdigit((unsigned char)digits.data[digits.size]))
        digits.size++;
    *text = text_from(*text, digits.size);
    int64_t number;
    return text_to_integer(digits, &number) && number < 100000 ? number : -1;
}

/* Kubernetes prefers stable to beta to alpha, then higher numbers; other names come last. */
static int64_t version_rank(struct text version)
{
    int64_t major = text_skip(&version, "v") ? take_number(&version) : -1;
    int64_t stage = !version.size                 ? 3
                    : text_skip(&version, "beta") ? 2
                                                  : text_skip(&version, "alpha");
    int64_t minor = stage == 3 ? 0 : take_number(&version);
    bool is_usual = major >= 0 && stage && minor >= 0 && !version.size;
    return is_usual ? (stage * 100000 + major) * 100000 + minor : 0;
}

static int compare_group_versions(const void *left, const void *right)
{
    struct text a = text_of(*(char *const *)left), b = text_of(*(char *const *)right);
    int64_t lead = version_rank(name_version(b)) - version_rank(name_version(a));
    int order = text_compare(name_group(a), name_group(b));
    return order ? order : lead ? (lead > 0) - (lead < 0) : text_compare(a, b);
}

string_list discovery_versions(const struct catalog *catalog)
{
    string_list versions = {0}, custom = {0};
    TEXT_EACH (name, text_of(catalog->order), ',')
        VECTOR_PUSH(&versions, text_copy(name));
    const char *last = "v1";
    MAP_EACH (entry, &catalog->resources) {
        const struct resource *resource = entry->value;
        if (resource->is_served && !resource->release && *resource->group &&
            !string_equal(last, resource->api_version) &&
            !text_in_list(text_of(resource->api_version), catalog->order))
            VECTOR_PUSH(&custom, string_copy(last = resource->api_version));
    }
    VECTOR_SORT(&custom, compare_group_versions);
    VECTOR_EACH (name, &custom)
        VECTOR_PUSH(&versions, *name);
    free(custom.items);
    return versions;
}

/* Takes the versions apart into a `string_list` for each group, in their order. The lists borrow
 * the strings. Clear the map with `free_borrowing_list`. */
static struct map by_group(const string_list *versions)
{
    struct map groups = {0};
    VECTOR_EACH (version, versions) {
        struct map_entry *slot = map_slot(&groups, name_group(text_of(*version)));
        if (!slot->value)
            slot->value = NEW(string_list);
        string_list *own = slot->value;
        VECTOR_PUSH(own, *version);
    }
    return groups;
}

static void free_borrowing_list(void *list)
{
    free(((string_list *)list)->items);
    free(list);
}

static void write_group_version(const char *api_version, struct buffer *out)
{
    size_t group_size = name_group(text_of(api_version)).size;
    json_write(out, "{'groupVersion':%s,'version':%s}", api_version, api_version + group_size + 1);
}

static bool write_group_members(const string_list *versions, struct text group, struct buffer *out)
{
    const char *preferred = NULL;
    json_write(out, "'name':");
    json_quote(out, group);
    json_write(out, ",'versions':[");
    VECTOR_EACH (version, versions) {
        if (!text_equal(name_group(text_of(*version)), group))
            continue;
        preferred = preferred ? preferred : *version;
        json_comma(out);
        write_group_version(*version, out);
    }
    json_write(out, "],'preferredVersion':");
    if (preferred)
        write_group_version(preferred, out);
    buffer_put(out, '}');
    return preferred;
}

void discovery_write_groups(const struct catalog *catalog, struct buffer *out)
{
    SCOPED(string_list_free) string_list versions = discovery_versions(catalog);
    struct map groups = by_group(&versions);
    json_write(out, "{'kind':'APIGroupList','apiVersion':'v1','groups':[");
    VECTOR_EACH (version, &versions) {
        struct text group = name_group(text_of(*version));
        const string_list *own = map_get(&groups, group);
        if (*version != own->items[0])
            continue;
        json_comma(out);
        buffer_put(out, '{');
        write_group_members(own, group, out);
    }
    buffer_add(out, "]}");
    map_clear(&groups, free_borrowing_list);
}

bool discovery_write_group(const struct catalog *catalog, struct text group, struct buffer *out)
{
    SCOPED(string_list_free) string_list versions = discovery_versions(catalog);
    json_write(out, "{'kind':'APIGroup','apiVersion':'v1',");
    return write_group_members(&versions, group, out);
}

static void write_words(const char *key, const char *words, struct buffer *out)
{
    json_write(out, ",%s:[", key);
    TEXT_EACH (word, text_of(words), ',') {
        json_comma(out);
        json_quote(out, word);
    }
    buffer_put(out, ']');
}

static void write_names(const struct resource *resource, struct buffer *out)
{
    if (*resource->short_names)
        write_words("shortNames", resource->short_names, out);
    if (*resource->categories)
        write_words("categories", resource->categories, out);
}

void discovery_write_entry(const struct resource *resource, struct buffer *out)
{
    AUTO_FREE char *name = string_format("%s%s%s", resource->plural,
                                         *resource->subresource ? "/" : "", resource->subresource);
    json_write(out, "{'name':%s,'singularName':%s,'namespaced':%.*s", name, resource->singular,
               TEXT_ARG(json_truth(resource->is_namespaced)));
    if (*resource->kind_group)
        json_write(out, ",'group':%s", resource->kind_group);
    if (*resource->kind_version)
        json_write(out, ",'version':%s", resource->kind_version);
    json_write(out, ",'kind':%s", resource->kind);
    write_words("verbs", resource->verbs, out);
    write_names(resource, out);
    if (*resource->storage_hash)
        json_write(out, ",'storageVersionHash':%s", resource->storage_hash);
    buffer_put(out, '}');
}

static size_t write_entries(const struct catalog *catalog, const char *prefix, bool advertised,
                            struct buffer *out)
{
    size_t count = 0;
    MAP_EACH_UNDER (entry, &catalog->resources, prefix) {
        const struct resource *resource = entry->value;
        if (resource->is_served && resource->is_advertised == advertised) {
            json_comma(out);
            discovery_write_entry(resource, out);
            count++;
        }
    }
    return count;
}

bool discovery_write_resources(const struct catalog *catalog, struct text api_version,
                               struct buffer *out)
{
    AUTO_FREE char *name = text_copy(api_version);
    AUTO_FREE char *prefix = string_format("%s/", name);
    json_write(out, "{'kind':'APIResourceList',");
    if (name_group(api_version).size)
        json_write(out, "'apiVersion':'v1',");
    json_write(out, "'groupVersion':%s,'resources':[", name);
    /* A version that is served but not advertised describes itself to one who asks by name. */
    bool exists =
        write_entries(catalog, prefix, true, out) || write_entries(catalog, prefix, false, out);
    buffer_add(out, "]}");
    return exists;
}

void discovery_write_kind(struct text api_version, const char *kind, struct buffer *out)
{
    AUTO_FREE char *group = text_copy(name_group(api_version));
    AUTO_FREE char *version = text_copy(name_version(api_version));
    json_write(out, "{'group':%s,'version':%s,'kind':%s}", group, version, kind);
}

/* A built-in resource names its group and version only if they are not the document's. */
static void write_response(const struct resource *resource, struct buffer *out)
{
    struct text version = resource->release && !*resource->kind_version
                              ? NO_TEXT
                              : text_of(resource->kind_api_version);
    json_key(out, TEXT("responseKind"));
    discovery_write_kind(version, resource->kind, out);
    write_words("verbs", resource->verbs, out);
}

static void write_subresources(const struct catalog *catalog, struct text parent,
                               struct buffer *out)
{
    AUTO_FREE char *prefix = string_format("%s/", parent.data);
    bool has_any = false;
    MAP_EACH_UNDER (entry, &catalog->resources, prefix) {
        const struct resource *resource = entry->value;
        if (!resource->is_served || !resource->is_advertised)
            continue;
        buffer_add(out, has_any ? "," : ",\"subresources\":[");
        json_write(out, "{'subresource':%s", resource->subresource);
        write_response(resource, out);
        buffer_put(out, '}');
        has_any = true;
    }
    buffer_add(out, has_any ? "]" : "");
}

static void write_aggregated_version(const struct catalog *catalog, const char *api_version,
                                     struct buffer *out)
{
    json_comma(out);
    AUTO_FREE char *version = text_copy(name_version(text_of(api_version)));
    json_write(out, "{'version':%s,'resources':[", version);
    AUTO_FREE char *prefix = string_format("%s/", api_version);
    MAP_EACH_UNDER (entry, &catalog->resources, prefix) {
        const struct resource *resource = entry->value;
        if (!resource->is_served || !resource->is_advertised || *resource->subresource ||
            !string_equal(resource->api_version, api_version))
            continue;
        json_comma(out);
        json_write(out, "{'resource':%s,'scope':%s,'singularResource':%s", resource->plural,
                   resource->is_namespaced ? "Namespaced" : "Cluster", resource->singular);
        write_response(resource, out);
        write_names(resource, out);
        write_subresources(catalog, entry->key, out);
        buffer_put(out, '}');
    }
    json_write(out, "],'freshness':'Current'}");
}

void discovery_write_aggregated(const struct catalog *catalog, bool is_core, struct buffer *out)
{
    SCOPED(string_list_free)
    string_list versions = is_core ? (string_list){0} : discovery_versions(catalog);
    if (is_core)
        VECTOR_PUSH(&versions, string_copy("v1"));
    struct map groups = by_group(&versions);
    json_write(out, "{'kind':'APIGroupDiscoveryList','apiVersion':'apidiscovery.k8s.io/"
                    "v2','metadata':{},'items':[");
    VECTOR_EACH (first, &versions) {
        struct text group = name_group(text_of(*first));
        const string_list *own = map_get(&groups, group);
        if (*first != own->items[0])
            continue;
        AUTO_FREE char *name = text_copy(group);
        json_comma(out);
        if (is_core)
            json_write(out, "{'metadata':{},'versions':[");
        else
            json_write(out, "{'metadata':{'name':%s},'versions':[", name);
        VECTOR_EACH (version, own)
            write_aggregated_version(catalog, *version, out);
        buffer_add(out, "]}");
    }
    buffer_add(out, "]}");
    map_clear(&groups, free_borrowing_list);
}
