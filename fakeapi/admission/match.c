#include "fakeapi/admission/match.h"

#include "common/kube/names.h"
#include "fakeapi/request/state.h"

bool match_is_exempt(const struct admission *admission)
{
    return string_equal(admission->request->resource->group, "admissionregistration.k8s.io");
}

/* Whether the list under `key` has the word, or "*". */
static bool lists(struct text rule, const char *key, struct text word)
{
    JSON_ELEMENTS (each, json_get(rule, key))
        if (text_is(each.value, "\"*\"") || text_equal(json_word(each.value), word))
            return true;
    return false;
}

static bool covers(struct text pattern, const char *word)
{
    return text_is(pattern, "*") || text_is(pattern, word);
}

static bool covers_resource(struct text rule, const struct resource *endpoint)
{
    JSON_ELEMENTS (each, json_get(rule, "resources")) {
        struct text subresource = json_word(each.value), plural = text_cut(&subresource, '/');
        if (covers(plural, endpoint->plural) && covers(subresource, endpoint->subresource))
            return true;
    }
    return false;
}

static bool covers_version(struct text rule, const struct resource *endpoint)
{
    return lists(rule, "apiGroups", text_of(endpoint->group)) &&
           lists(rule, "apiVersions", name_version(text_of(endpoint->api_version)));
}

/* All of a rule but its groups and versions. */
static bool covers_write(struct text rule, const struct admission *admission)
{
    const struct request *request = admission->request;
    struct text scope = json_get_word(rule, "scope"), names = json_get(rule, "resourceNames");
    return lists(rule, "operations", text_of(operation_name(admission->operation))) &&
           covers_resource(rule, request->endpoint) &&
           !text_is(scope, request->resource->is_namespaced ? "Cluster" : "Namespaced") &&
           (json_is_empty(names) || json_find(names, "", admission_name(admission)).size);
}

/* The same endpoint in a group and version that the rule names, or NULL. */
static const struct resource *find_equivalent(struct text rule, const struct request *request)
{
    AUTO_RESOURCES candidates =
        catalog_candidates(&request->api->catalog, text_of(request->endpoint->storage));
    VECTOR_EACH (each, &candidates) {
        const struct resource *other = *each;
        if (other->is_served && other->is_advertised &&
            string_equal(other->storage, request->endpoint->storage) &&
            string_equal(other->subresource, request->endpoint->subresource) &&
            covers_version(rule, other))
            return other;
    }
    return NULL;
}

const struct resource *match_rules(const struct admission *admission, struct text rules,
                                   bool is_equivalent)
{
    const struct resource *endpoint = admission->request->endpoint, *equivalent = NULL;
    JSON_ELEMENTS (rule, rules) {
        if (!covers_write(rule.value, admission))
            continue;
        if (covers_version(rule.value, endpoint))
            return endpoint;
        if (is_equivalent && !equivalent)
            equivalent = find_equivalent(rule.value, admission->request);
    }
    return equivalent;
}

static bool selects_all(struct text label_selector)
{
    return json_is_empty(json_get(label_selector, "matchLabels")) &&
           json_is_empty(json_get(label_selector, "matchExpressions"));
}

static bool selects(struct text label_selector, tree *object)
{
    AUTO_BUFFER labels = {0};
    tree_print(&labels, tree_get(object, "metadata.labels"));
    return tree_get(object, "metadata") &&
           selector_object_holds(label_selector, buffer_text(&labels));
}

bool match_namespace(const struct admission *admission, struct text label_selector)
{
    const struct request *request = admission->request;
    bool is_namespace = string_equal(request->resource->storage, "namespaces");
    if (selects_all(label_selector) || (!is_namespace && !*request->namespace))
        return true;
    if (is_namespace && admission->object && !*request->endpoint->subresource)
        return selects(label_selector, admission->object);
    const struct object *namespace =
        store_find(&request->api->store, "namespaces", admission_namespace(admission));
    return selector_object_holds(label_selector, namespace ? namespace->labels : NO_TEXT);
}

bool match_object(const struct admission *admission, struct text label_selector)
{
    return selects_all(label_selector) || selects(label_selector, admission->object) ||
           selects(label_selector, admission->old);
}
