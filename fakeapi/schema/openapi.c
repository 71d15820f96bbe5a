#include "fakeapi/schema/openapi.h"

#include "common/kube/names.h"
#include "fakeapi/schema/discovery.h"

#define MACHINERY "io.k8s.apimachinery.pkg."
#define META MACHINERY "apis.meta.v1."
#define KINDS "x-kubernetes-group-version-kind"

struct document {
    const struct catalog *catalog;
    tree *paths, *schemas;
};

/* A plain value is spelled in place, unless it has a name. */
static const struct {
    const char *name, *schema, *zero;
} plain[] = {
    [VALUE_STRING] = {NULL, "{\"type\":\"string\"}", "\"\""},
    [VALUE_BOOL] = {NULL, "{\"type\":\"boolean\"}", "false"},
    [VALUE_INT32] = {NULL, "{\"type\":\"integer\",\"format\":\"int32\"}", "0"},
    [VALUE_INT64] = {NULL, "{\"type\":\"integer\",\"format\":\"int64\"}", "0"},
    [VALUE_DOUBLE] = {NULL, "{\"type\":\"number\",\"format\":\"double\"}", "0"},
    [VALUE_BYTES] = {NULL, "{\"type\":\"string\",\"format\":\"byte\"}", NULL},
    [VALUE_TIME] = {META "Time", "{\"type\":\"string\",\"format\":\"date-time\"}", NULL},
    [VALUE_MICROTIME] = {META "MicroTime", "{\"type\":\"string\",\"format\":\"date-time\"}", NULL},
    [VALUE_QUANTITY] = {MACHINERY "api.resource.Quantity",
                        "{\"oneOf\":[{\"type\":\"string\"},{\"type\":\"number\"}]}", NULL},
    [VALUE_INT_OR_STRING] =
        {MACHINERY "util.intstr.IntOrString",
         "{\"format\":\"int-or-string\",\"oneOf\":[{\"type\":\"integer\"},{\"type\":\"string\"}]}",
         NULL},
    [VALUE_RAW] = {MACHINERY "runtime.RawExtension", "{\"type\":\"object\"}", NULL},
    [VALUE_FIELD_SET] = {NULL, "{}", NULL},
    [VALUE_STRINGS] = {NULL,
                       "{\"type\":\"array\",\"items\":{\"type\":\"string\",\"default\":\"\"}}",
                       NULL},
    [VALUE_MESSAGE] = {NULL, NULL, "{}"},
};

/* "core/v1.Pod" is known as io.k8s.api.core.v1.Pod. The caller frees it. */
static char *name_of(const struct type *type)
{
    struct text rest = text_of(type->name), package = text_cut(&rest, '/');
    const char *home = text_is(package, "meta")              ? "apimachinery.pkg.apis"
                       : text_is(package, "apiextensions")   ? "apiextensions-apiserver.pkg.apis"
                       : text_is(package, "apiregistration") ? "kube-aggregator.pkg.apis"
                                                             : "api";
    return string_format("io.k8s.%s.%.*s.%.*s", home, TEXT_ARG(package), TEXT_ARG(rest));
}

/* Functions here return new trees. */
static tree *reference(const char *name)
{
    AUTO_FREE char *target = string_format("#/components/schemas/%s", name);
    return tree_format("{'$ref':%s}", target);
}

/* A reference can have no neighbours, so it goes one level down. */
static tree *wrapped(tree *taken)
{
    tree *outer = tree_new_object();
    tree_append(outer, "allOf", taken);
    return outer;
}

static void set_words(tree *schema, const char *key, struct text words)
{
    TEXT_EACH (word, words, ',')
        tree_append(schema, key, tree_new_text(word));
}

static void set_word(tree *schema, const char *key, struct text word)
{
    if (word.size)
        tree_set(schema, key, tree_new_text(word));
}

static tree *refer_to_type(struct document *self, const struct type *type);

static tree *single_schema(struct document *self, const struct field *field)
{
    const char *name = plain[field->kind].name, *zero = plain[field->kind].zero;
    if (name && !tree_member(self->schemas, name))
        tree_put(self->schemas, name, tree_parse(text_of(plain[field->kind].schema)));
    tree *schema = field->type ? refer_to_type(self, field->type)
                   : name      ? reference(name)
                               : tree_parse(text_of(plain[field->kind].schema));
    bool is_element = field->shape == FIELD_LIST || field->shape == FIELD_MAP;
    bool has_zero = zero && field->shape != FIELD_POINTER &&
                    !(field->type && field->type->is_union) &&
                    (is_element || field->type || !field->omits_empty);
    if (tree_get(schema, "$ref") && (has_zero || !is_element))
        schema = wrapped(schema);
    if (has_zero)
        tree_set(schema, "default", tree_parse(text_of(zero)));
    set_words(schema, "enum", field->values);
    return schema;
}

static const char *patch_strategy(const struct field *field)
{
    if (field->merges)
        return field->retains_keys ? "merge,retainKeys" : "merge";
    return field->retains_keys ? "retainKeys" : field->is_replaced ? "replace" : "";
}

static tree *field_schema(struct document *self, const struct field *field)
{
    tree *schema = single_schema(self, field);
    if (field->shape == FIELD_LIST || field->shape == FIELD_MAP) {
        tree *element = schema;
        schema = tree_format("{'type':%s}", field->shape == FIELD_LIST ? "array" : "object");
        tree_set(schema, field->shape == FIELD_LIST ? "items" : "additionalProperties", element);
    }
    if (field->declared_default.size)
        tree_set(schema, "default", tree_parse(field->declared_default));
    set_word(schema, "x-kubernetes-list-type", field->list_type);
    set_words(schema, "x-kubernetes-list-map-keys", field->list_keys);
    set_word(schema, "x-kubernetes-map-type", field->map_type);
    set_word(schema, "x-kubernetes-patch-merge-key", field->merge_key);
    set_word(schema, "x-kubernetes-patch-strategy", text_of(patch_strategy(field)));
    return schema;
}

static void add_fields(struct document *self, const struct type *type, tree *schema)
{
    VECTOR_EACH (field, &type->fields) {
        if (field->is_foreign)
            continue;
        if (field->is_inline) {
            add_fields(self, field->type, schema);
            continue;
        }
        AUTO_FREE char *name = text_copy(field->name);
        tree_default(schema, "properties", tree_new_object());
        tree_put(tree_get(schema, "properties"), name, field_schema(self, field));
        if (field->is_required)
            tree_append(schema, "required", tree_new_string(name));
    }
}

static tree *refer_to_type(struct document *self, const struct type *type)
{
    AUTO_FREE char *name = name_of(type);
    if (tree_member(self->schemas, name))
        return reference(name);
    tree *schema = tree_new_object();
    tree_put(self->schemas, name, schema);
    if (!type->is_union) {
        tree_set_string(schema, "type", "object");
        add_fields(self, type, schema);
    }
    if (type->is_atomic)
        tree_set_string(schema, "x-kubernetes-map-type", "atomic");
    return reference(name);
}

static tree *kind_of(const struct resource *resource, const char *kind)
{
    AUTO_BUFFER json = {0};
    discovery_write_kind(text_of(resource->kind_api_version), kind, &json);
    return tree_parse(buffer_text(&json));
}

static void make_resource(struct document *self, tree *schema, tree *taken_kind,
                          const char *metadata)
{
    const struct type *type = schema_type(&self->catalog->schema, metadata);
    tree_set(schema, "properties.apiVersion", tree_format("{'type':'string'}"));
    tree_set(schema, "properties.kind", tree_format("{'type':'string'}"));
    tree_set(schema, "properties.metadata",
             single_schema(self, &(struct field){.kind = VALUE_MESSAGE, .type = type}));
    tree_set(schema, KINDS, NULL);
    tree_append(schema, KINDS, taken_kind);
}

/* A Widget of example.com/v1 is known as com.example.v1.Widget. The caller frees it. */
static char *custom_name(const struct resource *resource)
{
    struct buffer name = {0};
    buffer_printf(&name, "%.*s.%s", TEXT_ARG(name_version(text_of(resource->api_version))),
                  resource->kind);
    TEXT_EACH (part, text_of(resource->group), '.') {
        buffer_splice(&name, 0, 0, TEXT("."));
        buffer_splice(&name, 0, 0, part);
    }
    return buffer_take(&name);
}

/* Describes an endpoint's kind, and returns the name of that, which the caller frees. */
static char *add_kind(struct document *self, const struct resource *endpoint)
{
    char *name = endpoint->type ? name_of(endpoint->type) : custom_name(endpoint);
    if (endpoint->type) {
        tree_release(refer_to_type(self, endpoint->type));
    } else if (!tree_member(self->schemas, name)) {
        tree *own = resource_schema(endpoint);
        tree_put(
            self->schemas, name,
            tree_is_object(own)
                ? tree_copy(own)
                : tree_format("{'type':'object','x-kubernetes-preserve-unknown-fields':true}"));
    }
    make_resource(self, tree_member(self->schemas, name), kind_of(endpoint, endpoint->kind),
                  "meta/v1.ObjectMeta");
    return name;
}

static void add_list_kind(struct document *self, const struct resource *resource, const char *name,
                          const char *list_name)
{
    tree *schema = tree_format(
        "{'type':'object','required':['items'],'properties':{'items':{'type':'array'}}}");
    tree_set(schema, "properties.items.items", wrapped(reference(name)));
    tree_set(schema, "properties.items.items.default", tree_new_object());
    tree_put(self->schemas, list_name, schema);
    make_resource(self, schema, kind_of(resource, resource->list_kind), "meta/v1.ListMeta");
}

static const struct operation {
    const char *verb, *method, *action;
    bool is_named;
    const char *parameters;
} operations[] = {
    {"list", "get", "list", false,
     "continue,fieldSelector,labelSelector,limit,resourceVersion,resourceVersionMatch,watch"},
    {"create", "post", "post", false, "dryRun,fieldManager,fieldValidation"},
    {"deletecollection", "delete", "deletecollection", false,
     "dryRun,fieldSelector,labelSelector,propagationPolicy"},
    {"get", "get", "get", true, ""},
    {"update", "put", "put", true, "dryRun,fieldManager,fieldValidation"},
    {"patch", "patch", "patch", true, "dryRun,fieldManager,fieldValidation,force"},
    {"delete", "delete", "delete", true, "dryRun,gracePeriodSeconds,propagationPolicy"},
};

static tree *describe_operation(const struct resource *endpoint, const struct operation *row,
                                const char *name)
{
    tree *operation = tree_format("{'x-kubernetes-action':%s}", row->action);
    tree_set(operation, KINDS, kind_of(endpoint, endpoint->kind));
    TEXT_EACH (parameter, text_of(row->parameters), ',') {
        const char *type = text_in_list(parameter, "force,watch")                ? "boolean"
                           : text_in_list(parameter, "limit,gracePeriodSeconds") ? "integer"
                                                                                 : "string";
        tree_append(operation, "parameters",
                    tree_format("{'name':'%.*s','in':'query','schema':{'type':%s}}",
                                TEXT_ARG(parameter), type));
    }
    if (text_in_list(text_of(row->verb), "create,update"))
        tree_set(operation, "requestBody.content.application/json.schema", reference(name));
    TEXT_EACH (
        type,
        text_of(string_equal(row->verb, "patch")
                    ? "apply-patch+yaml,json-patch+json,merge-patch+json,strategic-merge-patch+json"
                    : ""),
        ',') {
        AUTO_FREE char *path =
            string_format("requestBody.content.application/%.*s", TEXT_ARG(type));
        if (endpoint->type || !text_starts(type, "strategic"))
            tree_set(operation, path, tree_format("{'schema':{'type':'object'}}"));
    }
    tree_set_string(operation, "responses.200.description", "OK");
    tree_set(operation, "responses.200.content.application/json.schema", reference(name));
    return operation;
}

static void add_operation(struct document *self, const struct resource *endpoint,
                          const struct operation *row, bool is_in_namespace, const char *name)
{
    bool is_named = row->is_named || *endpoint->subresource;
    AUTO_BUFFER path = {0};
    name_collection_path(&path, text_of(endpoint->api_version), NO_TEXT, NO_TEXT);
    buffer_printf(&path, "%s%s%s%s%s", is_in_namespace ? "namespaces/{namespace}/" : "",
                  endpoint->plural, is_named ? "/{name}" : "", *endpoint->subresource ? "/" : "",
                  endpoint->subresource);
    if (!tree_member(self->paths, path.data)) {
        tree *item = tree_new_object();
        const char *variables[] = {is_named ? "name" : NULL, is_in_namespace ? "namespace" : NULL};
        ARRAY_EACH (variable, variables)
            if (*variable)
                tree_append(
                    item, "parameters",
                    tree_format(
                        "{'name':%s,'in':'path','required':true,'schema':{'type':'string'}}",
                        *variable));
        tree_put(self->paths, path.data, item);
    }
    tree_set(tree_member(self->paths, path.data), row->method,
             describe_operation(endpoint, row, name));
}

static void add_endpoint(struct document *self, const struct resource *endpoint)
{
    if (text_ends(text_of(endpoint->kind), "Options") && endpoint->release)
        return; /* exec, attach and the like */
    AUTO_FREE char *name = add_kind(self, endpoint);
    AUTO_FREE char *list_name = string_format("%sList", name);
    ARRAY_EACH (row, operations) {
        bool is_list = string_equal(row->verb, "list");
        if (!resource_allows(endpoint, row->verb))
            continue;
        add_operation(self, endpoint, row, endpoint->is_namespaced, is_list ? list_name : name);
        if (is_list)
            add_list_kind(self, endpoint, name, list_name);
        if (is_list && endpoint->is_namespaced)
            add_operation(self, endpoint, row, false, list_name);
    }
}

bool openapi_write_document(const struct catalog *catalog, struct text api_version,
                            struct buffer *out)
{
    AUTO_TREE *root =
        tree_format("{'openapi':'3.0.0','info':{'title':'Kubernetes','version':'1.%d'},'paths':{},"
                    "'components':{'schemas':{}}}",
                    catalog->minor);
    struct document self = {catalog, tree_get(root, "paths"), tree_get(root, "components.schemas")};
    AUTO_FREE char *prefix = string_format("%.*s/", TEXT_ARG(api_version));
    MAP_EACH_UNDER (entry, &catalog->resources, prefix) {
        const struct resource *resource = entry->value;
        if (resource->is_served && resource->is_advertised &&
            text_is(api_version, resource->api_version))
            add_endpoint(&self, resource);
    }
    tree_print(out, root);
    return tree_member_count(self.paths);
}

/* The addresses have no hash, so that clients do not cache what a new definition would change. */
void openapi_write_index(const struct catalog *catalog, struct buffer *out)
{
    SCOPED(string_list_free) string_list versions = discovery_versions(catalog);
    json_write(out, "{'paths':{'api/v1':{'serverRelativeURL':'/openapi/v3/api/v1'}");
    VECTOR_EACH (version, &versions) {
        AUTO_FREE char *path = string_format("apis/%s", *version);
        AUTO_FREE char *address = string_format("/openapi/v3/%s", path);
        json_write(out, ",%s:{'serverRelativeURL':%s}", path, address);
    }
    buffer_add(out, "}}");
}
