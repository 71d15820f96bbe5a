#include "checks/scheduler/terms.h"

#include "checks/scheduler/nodes.h"
#include "checks/scheduler/unknowns.h"

/* The releases from which kube-scheduler reads these by default. */
enum { NAMESPACE_SELECTOR_SINCE = 22, SPREAD_LABEL_KEYS_SINCE = 27 };

static const char *const known_fields[] = {
    [TERM_AFFINITY] =
        "labelSelector,namespaces,topologyKey,namespaceSelector,matchLabelKeys,mismatchLabelKeys",
    [TERM_SPREAD] = "maxSkew,topologyKey,whenUnsatisfiable,labelSelector,minDomains,"
                    "nodeAffinityPolicy,nodeTaintsPolicy,matchLabelKeys",
};

static bool mentions(const selector *labels, struct text key)
{
    VECTOR_EACH (requirement, labels)
        if (text_is(key, requirement->key))
            return true;
    return false;
}

/* An apiserver merges an affinity's keys into its selector when the pod is created, and
 * kube-scheduler reads only the selector. A spread constraint's keys it merges itself. */
static void add_label_keys(struct term *term, const char *field, enum selector_test test,
                           struct text labels, bool is_binding)
{
    JSON_ELEMENTS (each, json_get(term->json, field)) {
        struct text key = json_word(each.value), value = json_member(labels, key);
        if (!value.size)
            continue;
        selector *to =
            is_binding && !mentions(&term->labels, key) ? &term->labels : &term->surmised;
        struct requirement added = {.key = text_copy(key), .test = test};
        VECTOR_PUSH(&added.values, text_copy(json_word(value)));
        VECTOR_PUSH(to, added);
    }
}

struct term term_read(enum term_kind kind, struct text json, struct pod_identity owner, int minor)
{
    struct text labels = json_get(json, "labelSelector");
    struct term term = {.json = json,
                        .topology_key = json_get_word(json, "topologyKey"),
                        .namespace = owner.namespace,
                        .listed = json_get(json, "namespaces"),
                        .namespace_selector = json_get(json, "namespaceSelector"),
                        .selects_nothing = json_kind(labels) != JSON_OBJECT,
                        .knows_namespace_selector = minor >= NAMESPACE_SELECTOR_SINCE};
    selector_read_object(labels, &term.labels);
    add_label_keys(&term, "matchLabelKeys", SELECT_IN, owner.labels,
                   kind == TERM_SPREAD && minor >= SPREAD_LABEL_KEYS_SINCE);
    add_label_keys(&term, "mismatchLabelKeys", SELECT_NOT_IN, owner.labels, false);
    /* For an empty selector, some releases spread all pods and others none. */
    bool is_empty_spread = kind == TERM_SPREAD && !term.selects_nothing && !term.labels.count;
    term.is_unclear = is_empty_spread || !term.topology_key.size ||
                      !expressions_are_readable(labels) ||
                      !expressions_are_readable(term.namespace_selector) ||
                      !unknowns_are_absent(json, known_fields[kind]);
    return term;
}

void term_free(struct term *term)
{
    selector_free(&term->labels);
    selector_free(&term->surmised);
}

bool term_reads_namespaces(const struct term *term)
{
    return !json_is_empty(term->namespace_selector);
}

static enum fit covers_namespace(const struct term *term, struct text name, struct text namespace)
{
    JSON_ELEMENTS (each, term->listed)
        if (text_equal(json_word(each.value), name))
            return FIT_YES;
    enum fit by_default = fit_if(json_is_empty(term->listed) && text_equal(name, term->namespace));
    if (json_kind(term->namespace_selector) != JSON_OBJECT)
        return by_default;
    enum fit selected = FIT_YES;
    if (term_reads_namespaces(term))
        selected = namespace.size
                       ? fit_if(selector_object_holds(term->namespace_selector,
                                                      json_get(namespace, "metadata.labels")))
                       : FIT_UNKNOWN;
    if (term->knows_namespace_selector)
        return selected;
    /* Earlier releases read it as the pod's own namespace, except that 1.21 reads it as none. */
    return fit_both(fit_either(selected, by_default), FIT_UNKNOWN);
}

enum fit term_selects(const struct term *term, struct pod_identity pod, struct text namespace)
{
    if (term->is_unclear)
        return FIT_UNKNOWN;
    if (term->selects_nothing || !selector_matches_labels(&term->labels, pod.labels))
        return FIT_NO;
    return fit_both(covers_namespace(term, pod.namespace, namespace),
                    selector_matches_labels(&term->surmised, pod.labels) ? FIT_YES : FIT_UNKNOWN);
}

char *term_describe(const struct term *term)
{
    if (term->selects_nothing)
        return string_copy("a selector that takes no pod");
    SCOPED(selector_free) selector labels = {0};
    selector_read_object(json_get(term->json, "labelSelector"), &labels);
    struct buffer out = {0};
    selector_write(&out, &labels);
    if (!labels.count)
        buffer_add(&out, "any labels");
    return buffer_take(&out);
}
