/* What the real server adds to a Service, and its controllers rely on: one IPv4 cluster address. */
#include "fakeapi/fakeapi.h"
#include "fakeapi/rest/rules.h"

/* A new tree of the first free address of 10.0.0.0/16, or NULL. The first is the apiserver's own.
 */
static tree *free_address(const struct request *request)
{
    SCOPED(object_list_free) object_list services = store_list(request->collection);
    struct map taken = {0};
    VECTOR_EACH (service, &services)
        map_put(&taken, json_get_word((*service)->json, "spec.clusterIP"), *service);
    tree *found = NULL;
    for (int host = 2; host < 0xffff && !found; host++) {
        AUTO_FREE char *address = string_format("10.0.%d.%d", host >> 8, host & 0xff);
        if (!map_get(&taken, text_of(address)))
            found = json_object_new_string(address);
    }
    map_clear(&taken, NULL);
    return found;
}

bool service_prepare(struct request *request, tree *service, tree *old)
{
    TREE_ELEMENTS (port, tree_get(service, "spec.ports"))
        if (text_in_list(text_of(json_object_get_string(tree_get(port, "targetPort"))), ",0"))
            tree_set(port, "targetPort", tree_copy(tree_get(port, "port")));
    if (*request->endpoint->subresource ||
        string_equal(tree_string(service, "spec.type"), "ExternalName"))
        return true;
    const char *kept = tree_string(old, "spec.clusterIP");
    tree_default(service, "spec.clusterIP",
                 *kept ? json_object_new_string(kept) : free_address(request));
    const char *address = tree_string(service, "spec.clusterIP");
    if (*kept && !string_equal(kept, address))
        return status_invalid(request, rules_culprit(request, service), FIELD_INVALID,
                              "spec.clusterIPs[0]", "[\"%s\"]: may not change once set", address);
    bool takes_any_family = string_equal(address, "None") && !tree_get(service, "spec.selector");
    AUTO_TREE *defaults = tree_format(
        "{'clusterIPs':[%s],'ipFamilies':[%.*s],'ipFamilyPolicy':%s,'internalTrafficPolicy':'"
        "Cluster'}",
        address, TEXT_ARG(takes_any_family ? TEXT("\"IPv4\",\"IPv6\"") : TEXT("\"IPv4\"")),
        takes_any_family ? "RequireDualStack" : "SingleStack");
    rules_default_spec(request, service, defaults);
    return true;
}
