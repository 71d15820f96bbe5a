/* The real server checks an inner form of a definition, so some fields have that form's names. */
#include "fakeapi/validation/definition.h"

#include "common/base/encoding.h"
#include "fakeapi/request/state.h"
#include "fakeapi/validation/structure.h"
#include "fakeapi/validation/words.h"

#include <ctype.h>

#define APPROVAL "api-approved.kubernetes.io"
#define BUNDLE "spec.conversion.webhook.clientConfig.caBundle"

static bool is_beta(const struct validator *self)
{
    return text_ends(text_of(self->request->resource->api_version), "beta1");
}

static const char *problem_as_name(struct text word)
{
    const char *problem = problem_as_label(word);
    return problem ? problem : problem_as_lettered(word);
}

static const char *problem_as_kind(struct text word)
{
    AUTO_FREE char *lower = string_lower(text_copy(word));
    return problem_as_name(text_of(lower));
}

static const char *problem_as_group(struct text word)
{
    return text_contains(word, ".") ? problem_as_subdomain(word)
                                    : "should be a domain with at least one dot";
}

static void require_word(struct validator *self, tree *parent, const char *field,
                         word_problem *problem)
{
    if (*tree_string(parent, field))
        validate_word(self, field, tree_string(parent, field), problem);
    else
        field_required(self, field);
}

static void check_names(struct validator *self, tree *definition)
{
    static const char *const own[] = {"metadata.name", "metadata.generateName"};
    static const char *const lists[] = {"spec.names.shortNames", "spec.names.categories"};
    const char *kind = tree_string(definition, "spec.names.kind");
    AUTO_FREE char *name = string_format("%s.%s", tree_string(definition, "spec.names.plural"),
                                         tree_string(definition, "spec.group"));
    ARRAY_EACH (field, own) {
        const char *given = tree_string(definition, *field);
        if (!self->old && *given && !string_equal(given, name))
            field_invalid(self, *field, tree_get(definition, *field),
                          "must be spec.names.plural+\".\"+spec.group");
    }
    require_word(self, definition, "spec.group", problem_as_group);
    require_word(self, definition, "spec.names.plural", problem_as_name);
    require_word(self, definition, "spec.names.singular", problem_as_name);
    require_word(self, definition, "spec.names.kind", problem_as_kind);
    require_word(self, definition, "spec.names.listKind", problem_as_kind);
    if (*kind && string_equal(kind, tree_string(definition, "spec.names.listKind")))
        field_invalid(self, "spec.names.listKind", tree_get(definition, "spec.names.listKind"),
                      "kind and listKind may not be the same");
    ARRAY_EACH (list, lists)
        TREE_ELEMENTS (word, tree_get(definition, *list))
            validate_word(self, AT("%s[%zu]", *list, word_index), tree_string(word, ""),
                          problem_as_name);
}

/* Parts of a version */

static void check_schema(struct validator *self, tree *version)
{
    tree *schema = tree_get(version, "schema.openAPIV3Schema");
    size_t mark = validator_enter(self, "openAPIV3Schema");
    if (schema)
        validate_schema(self, schema);
    validator_leave(self, mark);
}

static const char *problem_as_spec_path(struct text path)
{
    return text_starts(path, ".spec.") ? NULL : "should be a JSON path under .spec";
}

static const char *problem_as_status_path(struct text path)
{
    return text_starts(path, ".status.") ? NULL : "should be a JSON path under .status";
}

static void check_subresources(struct validator *self, tree *version)
{
    tree *subresources = tree_get(version, "subresources");
    if (!tree_get(subresources, "scale"))
        return;
    require_word(self, subresources, "scale.specReplicasPath", problem_as_spec_path);
    require_word(self, subresources, "scale.statusReplicasPath", problem_as_status_path);
    tree *labels = tree_get(subresources, "scale.labelSelectorPath");
    struct text path = text_of(tree_string(labels, ""));
    if (path.size && problem_as_spec_path(path) && problem_as_status_path(path))
        field_invalid(self, "scale.labelSelectorPath", labels,
                      "should be a JSON path under .spec or .status");
}

static const char *problem_as_column_type(struct text word)
{
    return text_in_list(word, "boolean,date,integer,number,string")
               ? NULL
               : "must be one of boolean,date,integer,number,string";
}

static void check_columns(struct validator *self, tree *version)
{
    static const char formats[] = "byte,date,date-time,double,float,int32,int64,password";
    TREE_ELEMENTS (column, tree_get(version, "additionalPrinterColumns")) {
        size_t mark = validator_enter_element(self, column_index);
        if (!*tree_string(column, "name"))
            field_required(self, "name");
        require_word(self, column, "type", problem_as_column_type);
        if (*tree_string(column, "format") && !tree_is_among(column, "format", formats))
            field_invalid(self, "format", tree_get(column, "format"),
                          AT("must be one of %s", formats));
        const char *path = tree_string(column, "jsonPath");
        if (!*path)
            field_required(self, "JSONPath");
        else if (*path != '.')
            field_invalid(self, "JSONPath", tree_get(column, "jsonPath"), "must start with a dot");
        validator_leave(self, mark);
    }
}

/* The schema of the field at a path such as ".spec.colour", or NULL. */
static tree *schema_at(tree *schema, struct text path)
{
    if (!text_skip(&path, ".") || !path.size || text_contains(path, "["))
        return NULL;
    TEXT_EACH (step, path, '.') {
        tree *properties = tree_member(schema, "properties");
        schema = properties ? tree_member_at(properties, step)
                            : tree_member(schema, "additionalProperties");
    }
    return schema;
}

static void check_selectable_fields(struct validator *self, tree *version)
{
    enum { MOST = 8 };
    tree *fields = tree_get(version, "selectableFields");
    tree *root = tree_get(version, "schema.openAPIV3Schema");
    WORD_SET(seen);
    TREE_ELEMENTS (each, fields) {
        const char *path = tree_string(each, "jsonPath");
        struct field_path field = field_path_format("[%zu].jsonPath", each_index);
        tree *schema = schema_at(root, text_of(path));
        if (!*path)
            field_required(self, field.text);
        else if (!tree_is_among(schema, "type", "boolean,integer,string") ||
                 text_starts(text_of(path), ".metadata."))
            field_invalid(self, field.text, tree_get(each, "jsonPath"),
                          "must lead to a string, boolean or integer outside the metadata");
        if (schema && word_set_repeats(&seen, path))
            field_error(self, FIELD_DUPLICATE, field.text, "\"%s\"", path);
    }
    if (seen.count > MOST)
        field_error(self, FIELD_TOO_MANY, "", "%zu: may have at most %d", seen.count, MOST);
}

/* The real server keeps a part that all versions share in one place, under the name `shared`. */
static const struct version_part {
    const char *key, *shared;
    void (*check)(struct validator *self, tree *version);
    bool needs_schema; /* in the same place as itself */
} version_parts[] = {
    {"schema", "validation", .check = check_schema},
    {"subresources", "subresources", .check = check_subresources},
    {"additionalPrinterColumns", "additionalPrinterColumns", .check = check_columns},
    {"selectableFields", "selectableFields", check_selectable_fields, .needs_schema = true},
};

static bool is_shared(tree *versions, const char *key)
{
    TREE_ELEMENTS (version, versions)
        if (!tree_equal(tree_get(version, key), tree_get(tree_element(versions, 0), key)))
            return false;
    return true;
}

static void check_part(struct validator *self, const struct version_part *part, tree *versions)
{
    bool is_one = is_shared(versions, part->key);
    bool is_apart = part->needs_schema && is_one != is_shared(versions, "schema");
    TREE_ELEMENTS (version, versions) {
        if (!tree_get(version, part->key) || (is_one && version_index))
            continue;
        size_t mark =
            validator_enter(self, is_one ? AT("spec.%s", part->shared)
                                         : AT("spec.versions[%zu].%s", version_index, part->key));
        if (part->needs_schema && (is_apart || !tree_get(version, "schema.openAPIV3Schema")))
            field_error(self, FIELD_INVALID, "",
                        "\"\": needs a schema, and is the same in all versions only if that is");
        else
            part->check(self, version);
        validator_leave(self, mark);
    }
}

static void check_deprecation(struct validator *self, tree *version)
{
    enum { LONGEST = 256 };
    tree *warning = tree_get(version, "deprecationWarning");
    const char *words = tree_string(warning, "");
    bool is_printable = *words && strlen(words) <= LONGEST;
    for (const char *letter = words; *letter; letter++)
        is_printable &= !iscntrl((unsigned char)*letter);
    if (warning && !tree_is_true(version, "deprecated"))
        field_invalid(self, "deprecationWarning", warning, "is only for a deprecated version");
    else if (warning && !is_printable)
        field_invalid(self, "deprecationWarning", warning, "must be one line of 1 to 256 bytes");
}

static void check_versions(struct validator *self, tree *definition, tree *old)
{
    tree *versions = tree_get(definition, "spec.versions");
    bool keeps_unknown = is_beta(self) || tree_is_true(old, "spec.preserveUnknownFields");
    int stored = *tree_string(definition, "spec.version") && !versions;
    WORD_SET(seen);
    TREE_ELEMENTS (version, versions) {
        const char *name = tree_string(version, "name");
        stored += tree_is_true(version, "storage");
        if (word_set_repeats(&seen, name))
            field_error(self, FIELD_INVALID, "spec.versions", "\"%s\": the name is repeated", name);
        if (!version_index && *name)
            validate_word(self, "spec.version", name, problem_as_name);
        size_t mark = validator_enter(self, AT("spec.versions[%zu]", version_index));
        validate_word(self, "name", name, problem_as_name);
        check_deprecation(self, version);
        if (!keeps_unknown && !tree_get(version, "schema.openAPIV3Schema"))
            field_required(self, "schema.openAPIV3Schema");
        validator_leave(self, mark);
    }
    if (stored != 1)
        field_error(self, FIELD_INVALID, "spec.versions",
                    "%d: must have exactly one version marked as storage version", stored);
    /* Compiling a large schema's rules takes a while, and what is unchanged would be excused. */
    if (is_beta(self) ||
        (old && old != definition && tree_equal(versions, tree_get(old, "spec.versions"))))
        return;
    ARRAY_EACH (part, version_parts)
        if (part->check != check_schema || !keeps_unknown)
            check_part(self, part, versions);
}

static void check_stored_versions(struct validator *self, tree *definition)
{
    tree *versions = tree_get(definition, "spec.versions");
    tree *stored = tree_get(definition, "status.storedVersions");
    bool is_whole = tree_length(stored);
    if (is_beta(self) && !versions)
        return;
    WORD_SET(seen);
    TREE_ELEMENTS (version, versions) {
        const char *name = tree_string(version, "name");
        bool is_listed = !word_set_repeats(&seen, name) && tree_find(stored, "", name);
        is_whole &= is_listed || !tree_is_true(version, "storage");
    }
    if (!is_whole)
        field_invalid(self, "status.storedVersions", stored, "must have the storage version");
    TREE_ELEMENTS (name, stored)
        if (!tree_find(versions, "name", tree_string(name, "")))
            field_invalid(self, AT("status.storedVersions[%zu]", name_index), name,
                          "must appear in spec.versions");
}

/* Conversion */

static bool has_bad_bundle(tree *definition)
{
    AUTO_BUFFER bundle = {0};
    base64_decode(&bundle, text_of(tree_string(definition, BUNDLE)));
    return bundle.size && !text_contains(buffer_text(&bundle), "-----BEGIN CERTIFICATE-----");
}

/* What the webhook's parts hold is checked by validation.txt. */
static void check_conversion(struct validator *self, tree *definition, tree *old)
{
    enum { CHECKS_BUNDLE_SINCE = 31 };
    tree *conversion = tree_get(definition, "spec.conversion");
    bool has_webhook = tree_is_among(conversion, "strategy", "Webhook");
    const struct {
        const char *field;
        bool is_set;
    } parts[] = {
        {"spec.conversion.webhookClientConfig", tree_get(conversion, "webhook.clientConfig")},
        {"spec.conversion.conversionReviewVersions",
         tree_length(tree_get(conversion, "webhook.conversionReviewVersions"))}};
    ARRAY_EACH (part, parts)
        if (part->is_set != has_webhook)
            field_error(self, has_webhook ? FIELD_REQUIRED : FIELD_FORBIDDEN, part->field,
                        "is set if, and only if, the strategy is Webhook");
    if (!tree_is_among(conversion, "strategy", "None") &&
        tree_is_true(definition, "spec.preserveUnknownFields"))
        field_invalid(self, "spec.conversion.strategy", tree_get(conversion, "strategy"),
                      "must be None if spec.preserveUnknownFields is true");
    /* A new definition may have a placeholder, until its certificate is issued. */
    if (has_webhook && old && validator_release(self) >= CHECKS_BUNDLE_SINCE &&
        has_bad_bundle(definition))
        field_error(self, FIELD_INVALID, "spec.conversion.webhookClientConfig.caBundle",
                    "\"\": it holds no certificate in PEM");
}

/* Kubernetes' own groups need its leave. What kubetape defines for a tape has had that. */
static void check_approval(struct validator *self, tree *definition)
{
    AUTO_FREE char *group = string_format(".%s", tree_string(definition, "spec.group"));
    if (self->request->is_internal ||
        !(text_ends(text_of(group), ".k8s.io") || text_ends(text_of(group), ".kubernetes.io")))
        return;
    tree *approval = tree_member(tree_get(definition, "metadata.annotations"), APPROVAL);
    struct text words = text_of(tree_string(approval, ""));
    const char *field = "metadata.annotations[" APPROVAL "]";
    const char *why = "a protected group needs the URL of its approval, or \"unapproved\"";
    if (!words.size)
        field_error(self, FIELD_REQUIRED, field, "%s", why);
    else if (!text_starts(words, "unapproved") && !text_contains(words, "://"))
        field_invalid(self, field, approval, why);
}

void validate_definition(struct validator *self, tree *definition, tree *old)
{
    if (string_equal(self->request->endpoint->subresource, "status"))
        return;
    check_names(self, definition);
    if (*tree_string(definition, "spec.scope"))
        validate_among(self, "spec.scope", tree_get(definition, "spec.scope"),
                       TEXT("Cluster,Namespaced"));
    else
        field_required(self, "spec.scope");
    check_versions(self, definition, old);
    check_stored_versions(self, definition);
    if (is_beta(self))
        return;
    check_conversion(self, definition, old);
    check_approval(self, definition);
    if (tree_is_true(definition, "spec.preserveUnknownFields"))
        field_error(self, FIELD_INVALID, "spec.preserveUnknownFields",
                    "true: set x-kubernetes-preserve-unknown-fields in the schema in its place");
}
