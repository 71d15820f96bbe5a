#include "checks/scheduler/fingerprint.h"

#include "checks/scheduler/nodes.h"
#include "common/base/random.h"
#include "common/kube/pod.h"
#include "fakeapi/store/store.h"

/* A word at a time, since this runs for each event. */
static uint64_t mix(uint64_t sum, struct text text)
{
    sum = random_mix(sum, text.size);
    for (uint64_t word = 0; text.size; text = text_from(text, sizeof word)) {
        memcpy(&word, text.data, MIN(text.size, sizeof word));
        sum = (sum ^ word) * 0x9e3779b97f4a7c15;
        sum ^= sum >> 32;
    }
    return sum;
}

/* What the status of a pod, or of one of its containers, says of its size. */
static uint64_t mix_sizes(uint64_t sum, struct text status)
{
    JSON_MEMBERS (member, status) {
        if (text_is(member.key, "containerStatuses") ||
            text_is(member.key, "initContainerStatuses"))
            JSON_ELEMENTS (container, member.value)
                sum = mix_sizes(sum, container.value);
        else if (text_is(member.key, "resources") || text_is(member.key, "allocatedResources") ||
                 text_is(member.key, "resize") ||
                 text_is(member.key, "nodeAllocatableResourceClaimStatuses") ||
                 (text_is(member.key, "conditions") && text_contains(member.value, "PodResize")))
            sum = mix(sum, member.value);
    }
    return sum;
}

uint64_t scheduler_fingerprint(const struct object *object)
{
    struct text spec = NO_TEXT, status = NO_TEXT;
    JSON_MEMBERS (member, object->json) {
        if (text_is(member.key, "spec"))
            spec = member.value;
        else if (text_is(member.key, "status"))
            status = member.value;
    }
    uint64_t sum = mix(mix(mix(object_is_terminating(object), object->uid), object->labels), spec);
    const char *collection = collection_name(object->collection);
    struct text phase = json_get_word(status, "phase");
    if (string_equal(collection, "pods"))
        return text_is(phase, "Succeeded") || text_is(phase, "Failed") ? 0 : mix_sizes(sum, status);
    if (string_equal(collection, "nodes"))
        return mix(sum + node_is_healthy(object->json), node_allocatable(object->json));
    sum = mix(sum, json_get(status, "state")); /* of a queue */
    return mix(mix(sum, phase), json_get(object->metadata, "annotations"));
}
