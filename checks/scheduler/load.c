#include "checks/scheduler/load.h"

/* Whether it is being resized, and does not say what it holds meanwhile; or, from 1.36, has cpu or
 * memory through a resource claim. */
bool load_is_unknown(struct text pod)
{
    struct text status = json_get(pod, "status");
    if (!json_is_empty(json_get(status, "nodeAllocatableResourceClaimStatuses")))
        return true;
    bool is_resizing = text_contains(json_get(status, "conditions"), "PodResize") ||
                       json_get_word(status, "resize").size;
    if (is_resizing)
        JSON_ELEMENTS (container, json_get(status, "containerStatuses"))
            if (json_get(container.value, "resources").size ||
                json_get(container.value, "allocatedResources").size)
                return false;
    return is_resizing;
}

void load_add(struct load *load, struct text pod)
{
    AUTO_AMOUNTS requests = pod_requests_at_most(pod);
    VECTOR_EACH (amount, &requests) {
        size_t count = load->used.count;
        amounts_add(&load->used, amount->name, amount->value);
        if (load->used.count > count) {
            VECTOR_PUSH(&load->names, text_copy(amount->name));
            load->used.items[count].name.data = load->names.items[count];
        }
    }
    load->is_in_doubt |= load_is_unknown(pod);
}

void load_free(struct load *load)
{
    amounts_free(&load->used);
    string_list_free(&load->names);
}

amounts load_limits_of(struct text node)
{
    amounts limits = {0};
    JSON_MEMBERS (resource, node_allocatable(node))
        amounts_add(&limits, resource.key, quantity_from_json(resource.value));
    return limits;
}

bool load_has_room(const amounts *used, const amounts *requests, const amounts *limits)
{
    VECTOR_EACH (amount, requests)
        if (amounts_get(used, amount->name) + amount->value > amounts_get(limits, amount->name))
            return false;
    /* Some releases refuse any pod on a node that is overfull in one of these. */
    VECTOR_EACH (amount, used)
        if (amount->value > amounts_get(limits, amount->name) &&
            text_in_list(amount->name,
                         "cpu,memory,ephemeral-storage,alpha.kubernetes.io/nvidia-gpu"))
            return false;
    return true;
}
