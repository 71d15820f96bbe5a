#include "fakeapi/validation/amounts.h"

#define COUNTED                                                                                    \
    "configmaps,persistentvolumeclaims,pods,replicationcontrollers,resourcequotas,secrets,"        \
    "services,services.loadbalancers,services.nodeports"
#define COMPUTE "cpu,memory,limits.cpu,limits.memory,requests.cpu,requests.memory"
#define STORAGE                                                                                    \
    "ephemeral-storage,limits.ephemeral-storage,requests.ephemeral-storage,requests.storage"

bool resource_is_huge_pages(const char *resource)
{
    return text_starts(text_of(resource), "hugepages-");
}

static bool is_native(struct text name)
{
    return !text_contains(name, "/") || text_contains(name, "kubernetes.io/");
}

static bool is_extended(struct text name)
{
    return !is_native(name) && !text_starts(name, "requests.") && !problem_as_key(name);
}

/* Its request must be its limit. */
static bool is_exact(const char *name)
{
    return !is_native(text_of(name)) || resource_is_huge_pages(name);
}

static bool is_standard_for_quota(struct text name)
{
    return text_in_list(name, COMPUTE "," COUNTED "," STORAGE) || text_starts(name, "hugepages-") ||
           text_starts(name, "requests.hugepages-");
}

const char *problem_as_quota_resource(struct text word)
{
    if (!text_contains(word, "/") && !is_standard_for_quota(word))
        return "must be a standard resource, or have a domain";
    return problem_as_key(word);
}

static const char *problem_as_any_resource(struct text word)
{
    return text_is(word, "storage") ? NULL : problem_as_quota_resource(word);
}

const char *problem_as_container_resource(struct text word)
{
    if (text_in_list(word, "cpu,memory,ephemeral-storage"))
        return NULL;
    if (!text_contains(word, "/") && !text_starts(word, "hugepages-"))
        return "must be a standard resource for containers";
    if (!is_native(word) && text_starts(word, "requests."))
        return "an extended resource may not start with 'requests.'";
    return problem_as_key(word);
}

void validate_amount(struct validator *self, const char *field, const char *resource, tree *amount)
{
    quantity value = tree_quantity(amount);
    if (value < 0)
        field_invalid(self, field, amount, "must be greater than or equal to 0");
    if (value % QUANTITY_ONE &&
        (text_in_list(text_of(resource), COUNTED) || is_extended(text_of(resource))))
        field_invalid(self, field, amount, "must be an integer");
}

static bool is_whole_pages(const char *name, tree *amount)
{
    quantity page, bytes = (tree_quantity(amount) + QUANTITY_ONE - 1) / QUANTITY_ONE;
    return quantity_parse(text_of(strchr(name, '-') + 1), &page, NULL) && page > 0 &&
           page % QUANTITY_ONE == 0 && bytes % (page / QUANTITY_ONE) == 0;
}

static void check_name(struct validator *self, const char *field, const char *name)
{
    struct text word = text_of(name);
    if (!validator_is_under(self, TEXT("spec.resources")))
        validate_word(self, field, name, problem_as_container_resource);
    else if (problem_as_any_resource(word))
        validate_word(self, field, name, problem_as_any_resource);
    else if (!text_in_list(word, "cpu,memory") && !resource_is_huge_pages(name))
        field_error(self, FIELD_UNSUPPORTED, field,
                    "\"%s\": a whole pod may have only cpu, memory and huge pages", name);
}

/* Returns whether it has huge pages. */
static bool check_side(struct validator *self, const char *side, tree *amounts)
{
    enum { WHOLE_PAGES_SINCE = 22 };
    bool has_pages = false;
    TREE_EACH (entry, amounts) {
        const char *name = entry.member->key.data;
        struct field_path field = field_path_format("%s[%s]", side, name);
        check_name(self, field.text, name);
        validate_amount(self, field.text, name, entry.member->value);
        if (!resource_is_huge_pages(name))
            continue;
        has_pages = true;
        if (validator_release(self) >= WHOLE_PAGES_SINCE &&
            !is_whole_pages(name, entry.member->value))
            field_invalid(self, field.text, entry.member->value, "must be a whole number of pages");
    }
    return has_pages;
}

static bool has_compute(tree *amounts)
{
    return tree_member(amounts, "cpu") || tree_member(amounts, "memory");
}

void validate_requirements(struct validator *self, tree *limits, tree *requests)
{
    bool has_pages = check_side(self, "limits", limits);
    has_pages |= check_side(self, "requests", requests);
    if (has_pages && !has_compute(limits) && !has_compute(requests))
        field_error(self, FIELD_FORBIDDEN, "", "huge pages need cpu or memory beside them");
    TREE_EACH (entry, requests) {
        const char *name = entry.member->key.data;
        tree *limit = tree_member(limits, name);
        quantity excess = tree_quantity(entry.member->value) - tree_quantity(limit);
        if (is_exact(name) && !limit)
            field_error(self, FIELD_REQUIRED, "limits",
                        "Limit must be set for non overcommitable resources");
        else if (limit && (is_exact(name) ? excess != 0 : excess > 0))
            field_invalid(self, "requests", entry.member->value,
                          AT("must be %sequal to %s limit of %s",
                             is_exact(name) ? "" : "less than or ", name, tree_string(limit, "")));
    }
}

void check_requirements(struct validator *self, UNUSED const struct type *type, tree *resources)
{
    validate_requirements(self, tree_get(resources, "limits"), tree_get(resources, "requests"));
}

static quantity container_amount(tree *container, const char *side, const char *resource,
                                 tree **any)
{
    tree *amount = tree_member(tree_member(tree_get(container, "resources"), side), resource);
    if (!*any)
        *any = amount;
    return tree_quantity(amount);
}

quantity containers_total(tree *spec, const char *side, const char *resource, tree **any)
{
    quantity running = 0, sidecars = 0, peak = 0;
    bool has_peak = false; /* an invalid amount may be below zero */
    *any = NULL;
    TREE_ELEMENTS (container, tree_get(spec, "containers"))
        running += container_amount(container, side, resource, any);
    TREE_ELEMENTS (container, tree_get(spec, "initContainers")) {
        quantity amount = container_amount(container, side, resource, any);
        if (amount) {
            peak = has_peak ? MAX(peak, sidecars + amount) : amount;
            has_peak = true;
        }
        if (tree_is_among(container, "restartPolicy", "Always"))
            sidecars += amount;
    }
    return has_peak ? MAX(peak, running + sidecars) : running;
}

/* `key` is where an element of `scopes` has the scope's name. */
static void check_scopes(struct validator *self, const char *field, tree *hard, tree *scopes,
                         const char *key)
{
    static const struct {
        const char *scope, *resources, *opposite;
    } table[] = {
        {"BestEffort", "pods", "NotBestEffort"},
        {"NotBestEffort", "pods," COMPUTE, NULL},
        {"Terminating", "pods," COMPUTE, "NotTerminating"},
        {"NotTerminating", "pods," COMPUTE, NULL},
        {"PriorityClass", "pods," COMPUTE, NULL},
        {"CrossNamespacePodAffinity", "pods," COMPUTE, NULL},
        {"VolumeAttributesClass", "persistentvolumeclaims,requests.storage", NULL},
    };
    ARRAY_EACH (row, table) {
        if (!tree_find(scopes, key, row->scope))
            continue;
        if (row->opposite && tree_find(scopes, key, row->opposite))
            field_error(self, FIELD_INVALID, field, "\"%s\": excludes %s", row->scope,
                        row->opposite);
        TREE_EACH (entry, hard) {
            struct text name = entry.member->key;
            if (is_standard_for_quota(name) && !text_in_list(name, row->resources))
                field_error(self, FIELD_INVALID, field, "\"%s\": cannot limit %s", row->scope,
                            name.data);
        }
    }
}

void check_quota_scopes(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    const char *path = "scopeSelector.matchExpressions";
    check_scopes(self, "scopes", tree_get(spec, "hard"), tree_get(spec, "scopes"), "");
    check_scopes(self, path, tree_get(spec, "hard"), tree_get(spec, path), "scopeName");
}

static tree *bound_of(tree *limit, const char *bound, const char *resource)
{
    bool is_ignored = text_starts(text_of(bound), "default") && tree_is_among(limit, "type", "Pod");
    return is_ignored ? NULL : tree_member(tree_get(limit, bound), resource);
}

static void check_order(struct validator *self, tree *limit, const char *name)
{
    static const struct {
        const char *lower, *upper, *blamed;
    } pairs[] = {
        {"min", "max", "min"},
        {"min", "defaultRequest", "defaultRequest"},
        {"defaultRequest", "max", "defaultRequest"},
        {"defaultRequest", "default", "defaultRequest"},
        {"min", "default", "default"},
        {"default", "max", "default"},
    };
    ARRAY_EACH (pair, pairs) {
        tree *lower = bound_of(limit, pair->lower, name),
             *upper = bound_of(limit, pair->upper, name);
        if (lower && upper && tree_quantity(lower) > tree_quantity(upper))
            field_invalid(self, AT("%s[%s]", pair->blamed, name), lower,
                          AT("`%s` may not be above `%s`", pair->lower, pair->upper));
    }
    tree *request = bound_of(limit, "defaultRequest", name),
         *usual = bound_of(limit, "default", name);
    if (is_exact(name) && request && usual && !tree_same(request, usual))
        field_invalid(self, AT("defaultRequest[%s]", name), request, "must be equal to `default`");
    tree *ratio = bound_of(limit, "maxLimitRequestRatio", name);
    tree *least = bound_of(limit, "min", name), *most = bound_of(limit, "max", name);
    double times = (double)tree_quantity(ratio) / (double)QUANTITY_ONE;
    if (ratio &&
        (times < 1 ||
         (least && most && times > (double)tree_quantity(most) / (double)tree_quantity(least))))
        field_invalid(self, AT("maxLimitRequestRatio[%s]", name), ratio,
                      "must be between 1 and `max` divided by `min`");
}

void check_limit(struct validator *self, UNUSED const struct type *type, tree *limit)
{
    static const char *const bounds[] = {"max", "min", "default", "defaultRequest",
                                         "maxLimitRequestRatio"};
    word_problem *problem = tree_is_among(limit, "type", "Pod,Container")
                                ? problem_as_container_resource
                                : problem_as_any_resource;
    WORD_SET(seen);
    ARRAY_EACH (bound, bounds) {
        TREE_EACH (entry, tree_get(limit, *bound)) {
            const char *name = entry.member->key.data;
            if (bound_of(limit, *bound, name))
                validate_word(self, AT("%s[%s]", *bound, name), name, problem);
            if (!word_set_repeats(&seen, name))
                check_order(self, limit, name);
        }
    }
    if (tree_is_among(limit, "type", "PersistentVolumeClaim") && !tree_get(limit, "min.storage") &&
        !tree_get(limit, "max.storage"))
        field_error(self, FIELD_REQUIRED, "limits", "`min` or `max` must have storage");
}
