#include "checks/scheduler/fingerprint.h"

#include "checks/scheduler/nodes.h"
#include "checks/scheduler/unknowns.h"
#include "common/kube/pod.h"
#include "fakeapi/store/store.h"

/* What is read of a status, or of that of one of a pod's containers, in one pass. */
struct status {
    struct text phase, conditions;
    uint64_t sizes;
};

static struct status read_status(struct text json)
{
    struct status status = {0};
    JSON_MEMBERS (member, json) {
        if (text_is(member.key, "phase") && !status.phase.size)
            status.phase = json_word(member.value);
        if (text_is(member.key, "conditions"))
            status.conditions = member.value;
        if (text_is(member.key, "containerStatuses") ||
            text_is(member.key, "initContainerStatuses"))
            JSON_ELEMENTS (container, member.value) {
                uint64_t sizes = read_status(container.value).sizes;
                status.sizes = sizes ? text_digest(status.sizes + sizes, NO_TEXT) : status.sizes;
            }
        else if (text_is(member.key, "resources") || text_is(member.key, "allocatedResources") ||
                 text_is(member.key, "resize") ||
                 text_is(member.key, "nodeAllocatableResourceClaimStatuses") ||
                 (text_is(member.key, "conditions") && text_contains(member.value, "PodResize")))
            status.sizes = text_digest(status.sizes, member.value);
    }
    return status;
}

static uint64_t fingerprint_of(const struct object *object, const struct status *status)
{
    uint64_t sum = text_digest(object_is_terminating(object), object->uid);
    sum = text_digest(text_digest(sum, object->labels), object->spec);
    const char *collection = collection_name(object->collection);
    if (string_equal(collection, "pods")) {
        if (text_is(status->phase, "Succeeded") || text_is(status->phase, "Failed"))
            return 0;
        bool waits_in_group = !object->node.size && unknowns_group(object, NULL);
        return text_digest(sum + waits_in_group, NO_TEXT) ^ status->sizes;
    }
    if (string_equal(collection, "nodes"))
        return text_digest(sum + node_is_healthy(object->json), node_allocatable(object->json));
    sum = text_digest(sum, json_get(object->status, "state")); /* of a queue */
    return text_digest(text_digest(sum, status->phase), object->annotations);
}

/* What a poll may read of an object, beside its fingerprint. */
static uint64_t outline_of(const struct object *object, const struct status *status)
{
    uint64_t sum = text_digest(0, status->phase);
    sum = text_digest(text_digest(sum, object->annotations), object->finalizers);
    sum = text_digest(sum + object_is_terminating(object), object->owners);
    JSON_ELEMENTS (condition, status->conditions)
        JSON_MEMBERS (member, condition.value)
            if (text_is(member.key, "type") || text_is(member.key, "status"))
                sum = text_digest(sum, member.value);
    return sum;
}

static struct digest digest_of(const struct object *object)
{
    if (!object->has_digest) {
        struct object *cache = (struct object *)object;
        struct status status = read_status(object->status);
        cache->digest =
            (struct digest){fingerprint_of(object, &status), outline_of(object, &status)};
        cache->has_digest = true;
    }
    return object->digest;
}

uint64_t scheduler_fingerprint(const struct object *object)
{
    return digest_of(object).fingerprint;
}

bool scheduler_is_heartbeat(const struct object *before, const struct object *after)
{
    struct digest old = digest_of(before), new = digest_of(after);
    /* The fingerprint of a finished pod leaves out its labels and its spec. */
    return old.fingerprint == new.fingerprint &&old.outline == new.outline &&
           (new.fingerprint ||
            (text_equal(before->labels, after->labels) && text_equal(before->spec, after->spec)));
}
