#include "checks/scheduler/heartbeat.h"

#include "checks/scheduler/fingerprint.h"
#include "common/base/random.h"
#include "common/json/scan.h"

/* What a poll may read of an object, beside its fingerprint. It is found in one pass, as each
 * change of a big cluster pays for that. */
static const char *const read_members[] = {
    "spec", "phase", "labels", "annotations", "finalizers", "ownerReferences", "deletionTimestamp"};
struct outline {
    struct text members[COUNT(read_members)];
    uint64_t conditions;
};

static void add_to_outline(struct outline *outline, struct text json, bool is_root)
{
    JSON_MEMBERS (member, json) {
        ARRAY_EACH (name, read_members)
            if (text_is(member.key, *name))
                outline->members[name - read_members] = member.value;
        if (is_root && (text_is(member.key, "metadata") || text_is(member.key, "status")))
            add_to_outline(outline, member.value, false);
        if (text_is(member.key, "conditions"))
            JSON_ELEMENTS (condition, member.value)
                outline->conditions = random_mix_text(
                    random_mix_text(outline->conditions, json_get(condition.value, "type")),
                    json_get(condition.value, "status"));
    }
}

bool scheduler_is_heartbeat(const struct object *before, const struct object *after)
{
    struct outline old = {0}, new = {0};
    add_to_outline(&old, before->json, true);
    add_to_outline(&new, after->json, true);
    for (size_t i = 0; i < COUNT(read_members); i++)
        if (!text_equal(old.members[i], new.members[i]))
            return false;
    return old.conditions == new.conditions &&scheduler_fingerprint(before) ==
           scheduler_fingerprint(after);
}
