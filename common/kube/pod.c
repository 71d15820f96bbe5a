#include "common/kube/pod.h"

static quantity *slot(amounts *list, struct text name)
{
    VECTOR_EACH (amount, list)
        if (text_equal(amount->name, name))
            return &amount->value;
    VECTOR_PUSH(list, (struct amount){name, 0});
    return &list->items[list->count - 1].value;
}

quantity amounts_get(const amounts *list, struct text name)
{
    VECTOR_EACH (amount, list)
        if (text_equal(amount->name, name))
            return amount->value;
    return 0;
}

void amounts_add(amounts *list, struct text name, quantity value)
{
    *slot(list, name) += value;
}

static void add_all(amounts *list, struct text resources)
{
    JSON_MEMBERS (resource, resources)
        amounts_add(list, resource.key, quantity_from_json(resource.value));
}

static void raise_to(amounts *list, struct text name, quantity value)
{
    quantity *current = slot(list, name);
    *current = MAX(*current, value);
}

amounts pod_requests(struct text pod)
{
    struct text spec = json_get(pod, "spec");
    amounts total = {0};
    AUTO_AMOUNTS peak = {0};
    /* `total` holds just the sidecars so far, which run beside each later init container. */
    JSON_ELEMENTS (container, json_get(spec, "initContainers")) {
        struct text requests = json_get(container.value, "resources.requests");
        if (text_is(json_get_word(container.value, "restartPolicy"), "Always")) {
            add_all(&total, requests);
            continue;
        }
        JSON_MEMBERS (resource, requests)
            raise_to(&peak, resource.key,
                     amounts_get(&total, resource.key) + quantity_from_json(resource.value));
    }
    JSON_ELEMENTS (container, json_get(spec, "containers"))
        add_all(&total, json_get(container.value, "resources.requests"));
    VECTOR_EACH (amount, &peak)
        raise_to(&total, amount->name, amount->value);
    JSON_MEMBERS (resource, json_get(spec, "resources.requests"))
        *slot(&total, resource.key) = quantity_from_json(resource.value);
    add_all(&total, json_get(spec, "overhead"));
    *slot(&total, TEXT("pods")) = QUANTITY_ONE;
    return total;
}

struct text node_allocatable(struct text node)
{
    struct text allocatable = json_get(node, "status.allocatable");
    return json_is_empty(allocatable) ? json_get(node, "status.capacity") : allocatable;
}

bool pod_is_finished(struct text pod)
{
    return text_in_list(json_get_word(pod, "status.phase"), "Succeeded,Failed");
}

struct text pod_scheduler(struct text pod)
{
    struct text name = json_get_word(pod, "spec.schedulerName");
    return name.size ? name : TEXT("default-scheduler");
}

bool pod_tolerates(struct text pod, struct text taint)
{
    struct text effect = json_get_word(taint, "effect");
    JSON_ELEMENTS (each, json_get(pod, "spec.tolerations")) {
        struct text key = json_get_word(each.value, "key"),
                    wanted = json_get_word(each.value, "effect");
        struct text test = json_get_word(each.value, "operator");
        bool takes_any = text_is(test, "Exists");
        bool takes_value =
            (!test.size || text_is(test, "Equal")) &&
            text_equal(json_get_word(each.value, "value"), json_get_word(taint, "value"));
        if ((!wanted.size || text_equal(wanted, effect)) &&
            (key.size ? text_equal(key, json_get_word(taint, "key")) && (takes_any || takes_value)
                      : takes_any))
            return true;
    }
    return text_is(effect, "PreferNoSchedule");
}
