/* What a fault's match keys accept. */
#include "fakeapi/faults/fault.h"

#define OWN_CALLS                                                                                  \
    "extender/filter,extender/prioritize,webhook/mutate,webhook/validate,webhook/convert"

static bool allows(const char *wanted, const char *actual)
{
    return !wanted || string_equal(wanted, actual);
}

/* As in RBAC, "pods" does not cover "pods/binding". */
static bool matches_resource(const struct fault *fault, const struct resource *endpoint)
{
    TEXT_EACH (subresource, text_of(fault->resources), ',') {
        struct text name = text_cut(&subresource, '/');
        if (endpoint && (text_is(name, endpoint->plural) || text_is(name, endpoint->full_name)) &&
            text_is(subresource, endpoint->subresource))
            return true;
    }
    return !fault->resources;
}

/* A companion that was misled would make the subject look broken, so it must be asked for. */
static bool matches_client(const struct fault *fault, const struct request *request)
{
    return fault->client ? strstr(request->agent, fault->client) != NULL
                         : request->author != AUTHOR_COMPANION;
}

bool fault_matches_object(const struct fault *fault, const struct object *object)
{
    return allows(fault->namespace, object->namespace) && allows(fault->name, object->name) &&
           selector_matches_labels(&fault->labels, object->labels);
}

bool fault_matches_watch(const struct fault *fault, const struct request *request)
{
    return matches_resource(fault, request->endpoint) && matches_client(fault, request) &&
           (!*request->namespace || allows(fault->namespace, request->namespace));
}

static bool matches_verb(const struct fault *fault, const struct request *request)
{
    const char *version = request_query(request, "resourceVersion");
    if (fault->only_pinned && !(request_lists(request) && *version && !string_equal(version, "0")))
        return false;
    return !fault->verbs || text_in_list(text_of(verb_name(request->verb)), fault->verbs) ||
           (request_lists(request) && text_in_list(TEXT("list"), fault->verbs));
}

/* A call to a webhook must be asked for, by its resource or by the webhook's name. */
static bool matches_webhook(const struct fault *fault, const struct request *request)
{
    if (!fault->webhook)
        return !request->webhook || fault->resources;
    return string_equal(fault->webhook, request->webhook);
}

bool fault_matches_request(const struct fault *fault, const struct request *request)
{
    if (!matches_webhook(fault, request) || !matches_resource(fault, request->endpoint) ||
        !matches_client(fault, request) || !matches_verb(fault, request) ||
        !allows(fault->namespace, request->namespace))
        return false;
    /* What is being created has its name and labels in the body. */
    struct text metadata = json_get(buffer_text(&request->body), "metadata");
    if (fault->name && !(*request->name ? string_equal(fault->name, request->name)
                                        : text_is(json_get_word(metadata, "name"), fault->name)))
        return false;
    if (!fault->labels.count)
        return true;
    const struct object *stored = request_object(request);
    return (stored || metadata.size) &&
           selector_matches_labels(&fault->labels,
                                   stored ? stored->labels : json_get(metadata, "labels"));
}

static bool is_in_catalog(const struct catalog *catalog, struct text name)
{
    struct text word = text_cut(&name, '/');
    AUTO_RESOURCES candidates = catalog_candidates(catalog, word);
    bool is_there = false;
    VECTOR_EACH (each, &candidates)
        is_there |= (text_is(word, (*each)->plural) || text_is(word, (*each)->full_name)) &&
                    text_is(name, (*each)->subresource) && (name.size || !name.data);
    return is_there;
}

static bool fail_for_resource(const struct catalog *catalog, struct text name, struct error *error)
{
    AUTO_BUFFER known = {0};
    buffer_add(&known, OWN_CALLS);
    MAP_EACH (entry, &catalog->resources) {
        const struct resource *resource = entry->value;
        const char *slash = *resource->subresource ? "/" : "";
        buffer_printf(&known, ",%s%s%s,%s%s%s", resource->plural, slash, resource->subresource,
                      resource->full_name, slash, resource->subresource);
    }
    return fail_unknown(error, "resource", name, known.data);
}

bool fault_check_resources(const struct fault *fault, const struct catalog *catalog,
                           struct error *error)
{
    TEXT_EACH (name, text_of(fault->resources), ',')
        if (!text_in_list(name, OWN_CALLS) && !is_in_catalog(catalog, name))
            return fail_for_resource(catalog, name, error);
    return true;
}
