#include "fakeapi/codec/convert.h"

#include "common/json/tree.h"
#include "fakeapi/codec/custom.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/codec/unknown.h"

static const struct {
    const char *core, *grouped;
} event_fields[] = {
    {"involvedObject", "regarding"},
    {"message", "note"},
    {"reportingComponent", "reportingController"},
    {"source", "deprecatedSource"},
    {"count", "deprecatedCount"},
    {"firstTimestamp", "deprecatedFirstTimestamp"},
    {"lastTimestamp", "deprecatedLastTimestamp"},
};

static void convert_event(tree *event, bool to_core)
{
    ARRAY_EACH (names, event_fields) {
        tree *value = tree_get(event, to_core ? names->grouped : names->core);
        if (value)
            tree_set(event, to_core ? names->core : names->grouped, tree_retain(value));
    }
}

/* Version 1 knows one metric: the use of CPU as a percentage. */
static void convert_autoscaler(tree *scaler, const char *list, const char *side, const char *field)
{
    AUTO_FREE char *path = string_format("resource.%s.averageUtilization", side);
    TREE_ELEMENTS (metric, tree_get(scaler, list))
        if (string_equal(tree_string(metric, "resource.name"), "cpu"))
            tree_default(scaler, field, tree_copy(tree_get(metric, path)));
    if (tree_get(scaler, field) && !tree_get(scaler, list)) {
        tree *metric = tree_format("{'type':'Resource','resource':{'name':'cpu'}}");
        tree_set(metric, path, tree_copy(tree_get(scaler, field)));
        tree_set_string(metric, "resource.target.type", "Utilization"); /* a status drops it */
        tree_append(scaler, list, metric);
    }
}

/* What a definition of v1beta1 may say once for all its versions, and v1 says for each. */
static const struct {
    const char *shared, *own;
} definition_parts[] = {
    {"spec.validation", "schema"},
    {"spec.subresources", "subresources"},
    {"spec.additionalPrinterColumns", "additionalPrinterColumns"},
};

static void move(tree *root, const char *from, const char *to)
{
    tree *value = tree_retain(tree_get(root, from));
    tree_set(root, from, NULL);
    if (value)
        tree_set(root, to, value);
}

static void rename_column_paths(tree *versions, const char *from, const char *to)
{
    TREE_ELEMENTS (version, versions)
        TREE_ELEMENTS (column, tree_get(version, "additionalPrinterColumns"))
            move(column, from, to);
}

static void convert_definition_to_v1(tree *definition)
{
    if (!tree_get(definition, "spec.versions"))
        tree_set(definition, "spec.versions",
                 tree_format("[{'name':%s,'served':true,'storage':true}]",
                             tree_string(definition, "spec.version")));
    tree *versions = tree_get(definition, "spec.versions");
    ARRAY_EACH (part, definition_parts)
        TREE_ELEMENTS (version, versions)
            tree_default(version, part->own, tree_copy(tree_get(definition, part->shared)));
    rename_column_paths(versions, "JSONPath", "jsonPath");
    tree_default(definition, "spec.preserveUnknownFields", tree_new_bool(true));
    move(definition, "spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig");
    move(definition, "spec.conversion.conversionReviewVersions",
         "spec.conversion.webhook.conversionReviewVersions");
}

static void convert_definition_to_beta(tree *definition)
{
    tree *versions = tree_get(definition, "spec.versions");
    if (!tree_length(versions))
        return;
    tree *first = tree_element(versions, 0);
    tree_set_string(definition, "spec.version", tree_string(first, "name"));
    rename_column_paths(versions, "jsonPath", "JSONPath");
    ARRAY_EACH (part, definition_parts) {
        bool are_alike = true;
        TREE_ELEMENTS (version, versions)
            are_alike &= tree_equal(tree_get(version, part->own), tree_get(first, part->own));
        if (!are_alike)
            continue;
        tree_set(definition, part->shared, tree_copy(tree_get(first, part->own)));
        TREE_ELEMENTS (version, versions)
            tree_set(version, part->own, NULL);
    }
    tree_default(definition, "spec.preserveUnknownFields", tree_new_bool(false));
    move(definition, "spec.conversion.webhook.clientConfig", "spec.conversion.webhookClientConfig");
    move(definition, "spec.conversion.webhook.conversionReviewVersions",
         "spec.conversion.conversionReviewVersions");
}

/* The object is the last thing in `out`, from `start` on. */
static void add_unknown(const struct resource *resource, const struct object *original,
                        struct buffer *out, size_t start)
{
    const struct resource *source =
        catalog_find(resource->catalog, original->api_version, text_of(resource->plural));
    if (!source || !source->type)
        return;
    AUTO_TREE *from = tree_parse(original->json);
    AUTO_TREE *to = tree_parse(text_from(buffer_text(out), start));
    SCOPED(string_list_free) string_list fields = {0};
    unknown_carry(source->type, from, to, &fields);
    if (fields.count) {
        buffer_truncate(out, start);
        tree_print(out, to);
    }
}

void convert_version(const struct schema *schema, const struct resource *resource,
                     const struct object *object, struct buffer *out)
{
    AUTO_TREE *converted = tree_parse(object->json);
    if (string_equal(resource->storage, "events"))
        convert_event(converted, !*resource->group);
    if (string_equal(resource->storage, "horizontalpodautoscalers.autoscaling")) {
        convert_autoscaler(converted, "spec.metrics", "target",
                           "spec.targetCPUUtilizationPercentage");
        convert_autoscaler(converted, "status.currentMetrics", "current",
                           "status.currentCPUUtilizationPercentage");
    }
    if (string_equal(resource->storage, DEFINITIONS)) {
        bool was_beta = text_ends(object->api_version, "beta1");
        if (was_beta != text_ends(text_of(resource->api_version), "beta1"))
            (was_beta ? convert_definition_to_v1 : convert_definition_to_beta)(converted);
    }
    custom_conform_as_read(resource, converted);
    struct error ignored;
    size_t start = out->size;
    if (normalise_print(schema, resource, converted, (struct normalise_options){0}, out,
                        &ignored)) {
        if (object->is_verbatim)
            add_unknown(resource, object, out, start);
        return;
    }
    /* A field has another type in this version. The client gets it as it is. */
    AUTO_FREE char *version = string_format("\"%s\"", resource->api_version);
    json_replace(out, object->json, "apiVersion", text_of(version));
}

char *convert_selector_path(struct text api_version, const char *storage, const char *field)
{
    static const struct {
        const char *storage, *field, *path;
    } others[] = {
        {"pods", "spec.host", "spec.nodeName"},
        {"jobs.batch", "status.successful", "status.succeeded"},
        {"events", "source", "source.component"},
    };
    ARRAY_EACH (row, others)
        if (string_equal(storage, row->storage) && string_equal(field, row->field))
            field = row->path;
    bool is_core = text_is(api_version, "v1");
    struct text rest = text_of(field);
    if (string_equal(storage, "events"))
        ARRAY_EACH (names, event_fields)
            if (text_skip(&rest, is_core ? names->grouped : names->core))
                return string_format("%s%s", is_core ? names->core : names->grouped, rest.data);
    return string_copy(field);
}
