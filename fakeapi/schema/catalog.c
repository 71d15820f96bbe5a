#include "fakeapi/schema/catalog.h"

#include "common/base/embedded.h"
#include "common/json/write.h"
#include "common/kube/names.h"
#include "fakeapi/schema/compiled.h"
#include "fakeapi/schema/words.h"

#include <assert.h>

#define EVERY_VERB "delete,deletecollection,get,list,patch,create,update,watch"

static char *storage_of(const char *full_name)
{
    static const struct {
        const char *alias, *storage;
    } aliases[] = {
        {"events.events.k8s.io", "events"},
        {"daemonsets.extensions", "daemonsets.apps"},
        {"deployments.extensions", "deployments.apps"},
        {"replicasets.extensions", "replicasets.apps"},
        {"ingresses.extensions", "ingresses.networking.k8s.io"},
        {"networkpolicies.extensions", "networkpolicies.networking.k8s.io"},
        {"podsecuritypolicies.extensions", "podsecuritypolicies.policy"},
    };
    ARRAY_EACH (row, aliases)
        if (string_equal(full_name, row->alias))
            return string_copy(row->storage);
    return string_copy(full_name);
}

static char *key_of(struct text api_version, struct text path)
{
    struct buffer key = {0};
    buffer_append(&key, api_version);
    buffer_put(&key, '/');
    buffer_append(&key, path);
    return buffer_take(&key);
}

/* Finds or adds a resource. `describe` must follow. */
static struct resource *declare(struct catalog *catalog, struct text api_version, struct text path)
{
    AUTO_FREE char *key = key_of(api_version, path);
    struct map_entry *entry = map_slot(&catalog->resources, text_of(key));
    if (entry->value)
        return entry->value;
    struct resource *resource = NEW(struct resource);
    resource->compiled = NEW(struct compiled_schema);
    entry->value = resource;
    resource->catalog = catalog;
    resource->key = entry->key.data;
    resource->api_version = text_copy(api_version);
    resource->group = text_copy(name_group(api_version));
    resource->plural = text_copy(text_cut(&path, '/'));
    resource->subresource = text_copy(path);
    resource->full_name =
        string_format("%s%s%s", resource->plural, *resource->group ? "." : "", resource->group);
    resource->storage = storage_of(resource->full_name);
    return resource;
}

static void file_words(struct catalog *catalog, struct resource *resource, bool is_in)
{
    if (resource->release || !resource->kind)
        return;
    AUTO_FREE char *words =
        string_format("%s,%s,%s,%s,%s", resource->kind, resource->plural, resource->full_name,
                      resource->storage, resource->short_names);
    words_file(&catalog->words, words, resource->key, is_in ? resource : NULL);
}

static void add_custom_named(const struct catalog *catalog, struct text word, resource_list *found)
{
    AUTO_FREE char *prefix = words_prefix(word);
    MAP_EACH_UNDER (entry, &catalog->words, prefix)
        VECTOR_PUSH(found, entry->value);
}

resource_list catalog_candidates(const struct catalog *catalog, struct text word)
{
    resource_list found = {0};
    VECTOR_EACH (resource, &catalog->built_in)
        VECTOR_PUSH(&found, *resource);
    add_custom_named(catalog, word, &found);
    return found;
}

/* `options` are words as the table has them. */
static void describe(struct catalog *catalog, struct resource *resource, struct text kind,
                     struct text options)
{
    static uint64_t editions;
    resource->edition = ++editions;
    file_words(catalog, resource, false);
    string_replace(&resource->kind, text_copy(kind));
    string_replace(&resource->list_kind, string_format("%.*sList", TEXT_ARG(kind)));
    string_replace(&resource->singular, text_copy(table_option(options, "singularName")));
    string_replace(&resource->verbs, text_copy(table_option(options, "verbs")));
    string_replace(&resource->short_names, text_copy(table_option(options, "shortNames")));
    string_replace(&resource->categories, text_copy(table_option(options, "categories")));
    string_replace(&resource->selectable, text_copy(table_option(options, "fields")));
    string_replace(&resource->storage_hash, text_copy(table_option(options, "storageVersionHash")));
    string_replace(&resource->kind_group, text_copy(table_option(options, "group")));
    string_replace(&resource->kind_version, text_copy(table_option(options, "version")));
    const char *group = *resource->kind_group ? resource->kind_group : resource->group;
    string_replace(&resource->kind_api_version,
                   *resource->kind_version
                       ? string_format("%s%s%s", group, *group ? "/" : "", resource->kind_version)
                       : string_copy(resource->api_version));
    resource->is_namespaced = table_option(options, "namespaced").data;
    resource->is_served = resource->is_advertised = true;
    resource->is_expiring = false;
    file_words(catalog, resource, true);
}

static void free_resource(void *value)
{
    struct resource *r = value;
    char *strings[] = {r->api_version,     r->group,      r->plural,       r->subresource,
                       r->full_name,       r->storage,    r->kind,         r->list_kind,
                       r->singular,        r->verbs,      r->short_names,  r->categories,
                       r->selectable,      r->kind_group, r->kind_version, r->storage_hash,
                       r->kind_api_version};
    ARRAY_EACH (string, strings)
        free(*string);
    tree_release(r->defined_as);
    tree_release(r->stored_schema);
    compiled_schema_free(r->compiled);
    free(r->compiled);
    free(r);
}

/* APIVERSION PATH KIND TYPE OPTION... Of a resource's lines, the advertised release's is taken, or
 * else the newest. */
static void load_resource(struct catalog *catalog, struct text releases, struct text line,
                          int advertised)
{
    bool is_on = !text_ends(line, " off");
    bool is_current = is_on && releases_include(releases, advertised);
    if (catalog->is_exact && !is_current)
        return;
    struct text api_version = text_cut(&line, ' ');
    struct resource *resource = declare(catalog, api_version, text_cut(&line, ' '));
    bool is_usual = releases_include(releases, USUAL_RELEASE);
    resource->is_usual |= catalog->is_exact || (is_on && is_usual);
    resource->is_off |= !is_on && is_usual;
    if (!is_current && (resource->is_advertised || releases_newest(releases) < resource->release))
        return;
    struct text kind = text_cut(&line, ' ');
    resource->type = map_get(&catalog->schema.types, text_cut(&line, ' '));
    resource->release = releases_newest(releases);
    describe(catalog, resource, kind, line);
    resource->is_advertised = is_current;
}

static void note_status(struct catalog *catalog, struct resource *resource)
{
    AUTO_FREE char *path = string_format("%s/status", resource->plural);
    resource->has_status = catalog_find(catalog, text_of(resource->api_version), text_of(path));
}

static void finish_loading(struct catalog *catalog)
{
    catalog->built_in.count = 0;
    MAP_EACH (entry, &catalog->resources) {
        struct resource *resource = entry->value;
        note_status(catalog, resource);
        if (resource->release)
            VECTOR_PUSH(&catalog->built_in, resource);
    }
}

/* Returns the oldest release of the table that is no older than `minor`, or else the newest. */
static int choose_release(struct catalog *catalog, int minor)
{
    int chosen = ANY_RELEASE;
    TEXT_EACH (line, embedded_find(RESOURCE_TABLE), '\n') {
        int release = releases_newest(text_cut(&line, ' '));
        if (!text_skip(&line, "release "))
            continue;
        if (chosen != ANY_RELEASE && release < minor) /* the newest comes first */
            break;
        chosen = release;
        string_replace(&catalog->version, text_copy(text_cut(&line, ' ')));
        string_replace(&catalog->order, text_copy(line));
    }
    catalog->minor = MIN(minor, chosen);
    catalog->is_behind = minor > chosen;
    if (minor < chosen)
        string_replace(&catalog->version, string_format("v1.%d.0", minor));
    return chosen;
}

static void load(struct catalog *catalog, int minor, bool is_exact)
{
    *catalog = (struct catalog){.is_exact = is_exact};
    int advertised = choose_release(catalog, minor == ANY_RELEASE ? USUAL_RELEASE : minor);
    int base = is_exact ? advertised : MAX(advertised, USUAL_RELEASE);
    schema_load(&catalog->schema, (struct schema_choice){base, advertised, is_exact});
    TEXT_EACH (line, embedded_find(RESOURCE_TABLE), '\n') {
        struct text releases = text_cut(&line, ' ');
        if (text_skip(&line, "resource "))
            load_resource(catalog, releases, line, advertised);
    }
    finish_loading(catalog);
}

void catalog_load(struct catalog *catalog, int minor)
{
    load(catalog, minor, minor != ANY_RELEASE);
}

void catalog_load_like(struct catalog *catalog, int minor)
{
    load(catalog, minor, false);
}

static bool is_switched_by(struct text setting, struct text api_version)
{
    if (text_in_list(setting, "api/beta,api/alpha"))
        return text_contains(name_version(api_version),
                             text_ends(setting, "beta") ? "beta" : "alpha");
    return text_is(setting, "api/all") || text_equal(setting, api_version);
}

static bool turn_on(struct catalog *catalog, struct text setting)
{
    bool is_known = text_in_list(setting, catalog->order) || text_in_list(setting, "api/v1,api/ga");
    TEXT_EACH (line, embedded_find(RESOURCE_TABLE), '\n') {
        struct text releases = text_cut(&line, ' ');
        if (!text_skip(&line, "resource ") || !text_ends(line, " off") ||
            !releases_include(releases, catalog->minor))
            continue;
        struct text rest = line, api_version = text_cut(&rest, ' ');
        if (!is_switched_by(setting, api_version))
            continue;
        line.size -= strlen(" off");
        load_resource(catalog, releases, line, catalog->minor);
        if (!text_in_list(api_version, catalog->order))
            string_replace(&catalog->order,
                           string_format("%s,%.*s", catalog->order, TEXT_ARG(api_version)));
        is_known = true;
    }
    finish_loading(catalog);
    return is_known;
}

bool catalog_switch(struct catalog *catalog, struct text api_version, bool is_on)
{
    if (is_on)
        return turn_on(catalog, api_version);
    struct text version = name_version(api_version);
    if (text_starts(api_version, "api/") || !name_group(api_version).size ||
        text_contains(version, "/") || text_contains(name_group(api_version), "/"))
        return false;
    AUTO_BUFFER order = {0};
    TEXT_EACH (each, text_of(catalog->order), ',') {
        if (!text_equal(each, api_version)) {
            buffer_separate(&order, ",");
            buffer_append(&order, each);
        }
    }
    string_replace(&catalog->order, text_copy(buffer_text(&order)));
    MAP_EACH (entry, &catalog->resources) {
        struct resource *resource = entry->value;
        resource->is_served &= !text_is(api_version, resource->api_version);
    }
    return true;
}

void catalog_free(struct catalog *catalog)
{
    map_clear(&catalog->resources, free_resource);
    map_clear(&catalog->words, NULL);
    free(catalog->built_in.items);
    schema_free(&catalog->schema);
    free(catalog->version);
    free(catalog->order);
}

bool catalog_parse_release(const char *text, int *minor, struct error *error)
{
    struct text rest = text_of(text);
    text_skip(&rest, "v");
    struct text wanted = text_skip(&rest, "1.") ? text_cut(&rest, '.') : NO_TEXT;
    AUTO_BUFFER known = {0};
    TEXT_EACH (line, embedded_find(RESOURCE_TABLE), '\n') {
        struct text release = text_cut(&line, ' ');
        if (!text_starts(line, "release "))
            continue;
        *minor = releases_newest(release);
        if (text_equal(release, wanted))
            return true;
        buffer_separate(&known, ", ");
        buffer_printf(&known, "1.%d", *minor);
    }
    return fail(error, "there are no tables for Kubernetes \"%s\"; choose from %s", text,
                buffer_string(&known));
}

const struct resource *catalog_find(const struct catalog *catalog, struct text api_version,
                                    struct text path)
{
    AUTO_FREE char *key = key_of(api_version, path);
    const struct resource *resource = map_get(&catalog->resources, text_of(key));
    return resource && resource->is_served ? resource : NULL;
}

static bool is_main(const struct resource *resource)
{
    return resource->is_served && !*resource->subresource;
}

static const struct resource *find_custom_kind(const struct catalog *catalog,
                                               struct text api_version, struct text kind)
{
    AUTO_RESOURCES named = {0};
    add_custom_named(catalog, kind, &named);
    VECTOR_EACH (each, &named)
        if (is_main(*each) && text_is(kind, (*each)->kind) &&
            text_is(api_version, (*each)->api_version))
            return *each;
    return NULL;
}

const struct resource *catalog_find_kind(const struct catalog *catalog, struct text api_version,
                                         struct text kind)
{
    AUTO_FREE char *prefix = key_of(api_version, NO_TEXT);
    MAP_EACH_UNDER (entry, &catalog->resources, prefix) {
        const struct resource *resource = entry->value;
        if (!resource->release && !catalog_has_group(catalog, text_of(resource->group)))
            return find_custom_kind(catalog, api_version, kind);
        if (is_main(resource) && text_is(kind, resource->kind))
            return resource;
    }
    return NULL;
}

/* A word means the same whichever release is advertised, as what is written beside it must fit. */
static int preference(const struct resource *resource)
{
    enum { RELEASES = 1000 };
    bool is_usual = resource->release ? resource->is_usual : resource->is_advertised;
    int rank = 4 * is_usual + 2 * resource->is_advertised +
               string_equal(resource->full_name, resource->storage);
    return rank * RELEASES + (is_usual || resource->is_off ? RELEASES - 1 : resource->release);
}

static bool is_preferred(const struct resource *one, const struct resource *other)
{
    int lead = preference(one) - preference(other);
    return lead ? lead > 0 : strcmp(one->key, other->key) < 0;
}

const struct resource *catalog_find_word(const struct catalog *catalog, struct text word)
{
    const struct resource *best = NULL;
    AUTO_RESOURCES candidates = catalog_candidates(catalog, word);
    VECTOR_EACH (each, &candidates) {
        const struct resource *resource = *each;
        if (!is_main(resource))
            continue;
        bool is_kind = word.size && strlen(resource->kind) == word.size &&
                       strncasecmp(resource->kind, word.data, word.size) == 0;
        bool is_named = is_kind || text_is(word, resource->plural) ||
                        text_is(word, resource->full_name) ||
                        text_in_list(word, resource->short_names);
        if (is_named && (!best || is_preferred(resource, best)))
            best = resource;
    }
    return best;
}

bool catalog_has_group(const struct catalog *catalog, struct text group)
{
    VECTOR_EACH (resource, &catalog->built_in)
        if (text_is(group, (*resource)->group))
            return true;
    return false;
}

void catalog_list_plurals(const struct catalog *catalog, struct buffer *out)
{
    struct map listed = {0};
    TEXT_EACH (word, buffer_text(out), ',')
        map_put(&listed, word, out);
    MAP_EACH (entry, &catalog->resources) {
        const struct resource *resource = entry->value;
        if (is_main(resource) && !map_put(&listed, text_of(resource->plural), out))
            buffer_printf(out, "%s,", resource->plural);
    }
    map_clear(&listed, NULL);
}

static void add_list_option(struct buffer *options, struct text source, const char *key)
{
    buffer_printf(options, " %s=", key);
    JSON_ELEMENTS (word, json_get(source, key))
        buffer_printf(options, "%s%.*s", text_ends(buffer_text(options), "=") ? "" : ",",
                      TEXT_ARG(json_word(word.value)));
}

/* `names` is a discovery entry or a definition's names. */
static struct resource *serve_custom(struct catalog *catalog, struct text api_version,
                                     struct text plural, struct text names, bool is_namespaced,
                                     bool has_status)
{
    struct resource *resource = declare(catalog, api_version, plural);
    if (resource->type)
        return resource;
    struct text kind = json_get_word(names, "kind"), singular = json_get_word(names, "singular");
    const char *scope = is_namespaced ? "namespaced" : "cluster";
    AUTO_BUFFER options = {0};
    buffer_printf(&options, "%s verbs=" EVERY_VERB " singularName=%.*s", scope,
                  TEXT_ARG(singular.size ? singular : json_get_word(names, "singularName")));
    add_list_option(&options, names, "shortNames");
    add_list_option(&options, names, "categories");
    describe(catalog, resource, kind, buffer_text(&options));
    if (json_get_word(names, "listKind").size)
        string_replace(&resource->list_kind, json_get_string(names, "listKind"));
    resource->has_status = has_status;
    if (has_status) {
        AUTO_FREE char *path = string_format("%.*s/status", TEXT_ARG(plural));
        AUTO_FREE char *words = string_format("%s verbs=get,patch,update", scope);
        describe(catalog, declare(catalog, api_version, text_of(path)), kind, text_of(words));
    }
    return resource;
}

const struct resource *catalog_add(struct catalog *catalog, struct text api_version,
                                   struct text entry)
{
    struct text plural = json_get_word(entry, "name");
    struct resource *known = (struct resource *)catalog_find(catalog, api_version, plural);
    bool is_namespaced = json_get_bool(entry, "namespaced");
    bool is_served = known && (known->release || known->defined_as || *known->subresource ||
                               (text_is(json_get_word(entry, "kind"), known->kind) &&
                                is_namespaced == known->is_namespaced));
    if (!is_served)
        return serve_custom(catalog, api_version, plural, entry, is_namespaced, false);
    known->is_advertised = true;
    return known;
}

void catalog_follow(struct catalog *catalog, struct text api_version, struct text entries)
{
    AUTO_FREE char *prefix = key_of(api_version, NO_TEXT);
    MAP_EACH_UNDER (entry, &catalog->resources, prefix) {
        struct resource *resource = entry->value;
        resource->is_advertised &= !text_is(api_version, resource->api_version);
    }
    VECTOR_EACH (resource, &catalog->built_in)
        (*resource)->is_usual = (*resource)->is_advertised;
    JSON_ELEMENTS (entry, entries) {
        struct text path = json_get_word(entry.value, "name");
        if (!path.size)
            continue;
        catalog_add(catalog, api_version, entry.value);
        struct resource *resource = declare(catalog, api_version, path);
        AUTO_BUFFER options = {0};
        add_list_option(&options, entry.value, "verbs");
        if (!resource->release)
            string_replace(&resource->verbs,
                           text_copy(table_option(buffer_text(&options), "verbs")));
        resource->is_advertised = true;
        resource->is_usual = true;
    }
}

void catalog_follow_groups(struct catalog *catalog, struct text groups)
{
    struct map served = {0};
    JSON_ELEMENTS (group, groups)
        JSON_ELEMENTS (version, json_get(group.value, "versions"))
            map_put(&served, json_get_word(version.value, "groupVersion"), catalog);
    MAP_EACH (entry, &catalog->resources) {
        struct resource *resource = entry->value;
        resource->is_advertised &=
            !*resource->group || map_get(&served, text_of(resource->api_version));
        resource->is_usual = resource->is_advertised;
    }
    map_clear(&served, NULL);
}

static void serve_scale(struct catalog *catalog, const struct resource *parent)
{
    AUTO_FREE char *path = string_format("%s/scale", parent->plural);
    AUTO_FREE char *words = string_format("%s verbs=get,patch,update group=autoscaling version=v1",
                                          parent->is_namespaced ? "namespaced" : "cluster");
    struct resource *scale = declare(catalog, text_of(parent->api_version), text_of(path));
    describe(catalog, scale, TEXT("Scale"), text_of(words));
    scale->type = schema_type(&catalog->schema, "autoscaling/v1.Scale");
}

static void serve_version(struct catalog *catalog, struct text definition, struct text name,
                          struct text version)
{
    struct text spec = json_get(definition, "spec");
    AUTO_FREE char *api_version = key_of(json_get_word(spec, "group"), name);
    AUTO_TREE *entry = resource_read_version(spec, version);
    struct resource *resource = serve_custom(
        catalog, text_of(api_version), json_get_word(spec, "names.plural"), json_get(spec, "names"),
        !text_is(json_get_word(spec, "scope"), "Cluster"), tree_get(entry, "subresources.status"));
    if (resource->type)
        return;
    resource_define(resource, definition, version, entry);
    if (tree_get(entry, "subresources.scale"))
        serve_scale(catalog, resource);
}

void catalog_define(struct catalog *catalog, struct text definition, bool exists)
{
    struct text spec = json_get(definition, "spec");
    struct text full_name = json_get_word(definition, "metadata.name");
    AUTO_RESOURCES named = {0};
    add_custom_named(catalog, full_name, &named);
    VECTOR_EACH (resource, &named)
        (*resource)->is_served &= !text_is(full_name, (*resource)->full_name);
    if (!exists)
        return;
    JSON_ELEMENTS (version, json_get(spec, "versions"))
        if (json_get_bool(version.value, "served"))
            serve_version(catalog, definition, json_get_word(version.value, "name"), version.value);
    if (json_is_empty(json_get(spec, "versions")))
        serve_version(catalog, definition, json_get_word(spec, "version"), NO_TEXT);
}

void catalog_forget_unserved(struct catalog *catalog)
{
    struct map held = {0};
    MAP_EACH (entry, &catalog->resources) {
        const struct resource *resource = entry->value;
        if (resource->holders)
            map_put(&held, text_of(resource->storage), catalog);
    }
    MAP_EACH (entry, &catalog->resources) {
        struct resource *resource = entry->value;
        if (resource->is_expiring && !map_get(&held, text_of(resource->storage))) {
            assert(!resource->is_served);
            file_words(catalog, resource, false);
            free_resource(map_remove(&catalog->resources, entry->key));
        } else {
            resource->is_expiring = !resource->release && !resource->is_served;
        }
    }
    map_clear(&held, NULL);
}

void *catalog_hold(const struct resource *resource)
{
    struct resource *held = (struct resource *)resource;
    held->holders++;
    return held;
}

void catalog_let_go(void *resource)
{
    struct resource *held = resource;
    assert(held->holders > 0);
    held->holders--;
}
