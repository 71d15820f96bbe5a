#include "explore/traits.h"

#include "common/base/map.h"
#include "common/json/scan.h"

#include <assert.h>

/* The first nine are in rows of three: of a pod, of a node and of any other object. They come again
 * from UNSEEN on, for what happens while a fault withholds events. */
enum trait {
    POD_DELETION,
    NODE_DELETION,
    DELETION,
    POD_REPLACEMENT,
    NODE_REPLACEMENT,
    REPLACEMENT,
    POD_CHANGE,
    NODE_CHANGE,
    CHANGE,
    UNSEEN,

    FOREIGN_BIND = 2 * UNSEEN,
    FOREIGN_POD,
    CONSTRAINED_POD,
    NEW_OWNER,
    ORPHANING,
    FOREGROUND_DELETION,
    FAULT_ON_BIND,
    FAULT_ON_STATUS,
    FAULT_ON_LIST,
    TRAITS
};

static_assert(TRAITS <= 32, "each trait has a bit");

#define OF_OBJECTS ((1U << UNSEEN) - 1)
#define REPLACEMENTS (7U << POD_REPLACEMENT)

static const char *const names[TRAITS] = {
    "pod-deletion",
    "node-deletion",
    "deletion",
    "pod-replacement",
    "node-replacement",
    "replacement",
    "pod-change",
    "node-change",
    "change",
    "unseen-pod-deletion",
    "unseen-node-deletion",
    "unseen-deletion",
    "unseen-pod-replacement",
    "unseen-node-replacement",
    "unseen-replacement",
    "unseen-pod-change",
    "unseen-node-change",
    "unseen-change",
    [FOREIGN_BIND] = "foreign-bind",
    [FOREIGN_POD] = "foreign-pod",
    [CONSTRAINED_POD] = "constrained-pod",
    [NEW_OWNER] = "new-owner",
    [ORPHANING] = "orphaning",
    [FOREGROUND_DELETION] = "foreground-deletion",
    [FAULT_ON_BIND] = "fault-on-bind",
    [FAULT_ON_STATUS] = "fault-on-status",
    [FAULT_ON_LIST] = "fault-on-list",
};

/* `of_pod` is the first of a row of three. */
static unsigned for_object(enum trait of_pod, const struct line *line)
{
    if (text_is(line_resource(line), "pods"))
        return 1U << of_pod;
    return 1U << (of_pod + (text_is(line_resource(line), "nodes") ? 1 : 2));
}

static unsigned of_fault(struct text fault)
{
    if (text_starts(fault, "recreate-pod"))
        return 1U << POD_REPLACEMENT;
    if (text_starts(fault, "recreate-node"))
        return 1U << NODE_REPLACEMENT;
    if (text_contains(fault, "/binding"))
        return 1U << FAULT_ON_BIND;
    if (text_contains(fault, "/status"))
        return 1U << FAULT_ON_STATUS;
    return text_contains(fault, "verb=list") ? 1U << FAULT_ON_LIST : 0;
}

static unsigned of_new_pod(struct text json)
{
    unsigned traits = 0;
    if (text_contains(json, "\"schedulerName\"") && !text_contains(json, "\"default-scheduler\""))
        traits |= 1U << FOREIGN_POD;
    if (text_contains(json, "\"affinity\"") || text_contains(json, "\"nodeSelector\"") ||
        text_contains(json, "\"topologySpreadConstraints\"") ||
        text_contains(json, "\"hostPort\"") || text_contains(json, "\"claim\""))
        traits |= 1U << CONSTRAINED_POD;
    return traits;
}

static unsigned of_deletion(const struct line *line, bool is_replaced)
{
    struct text policy = json_get_word(text_of(line->json), "delete.propagation");
    if (text_is(policy, "Orphan"))
        return 1U << ORPHANING;
    if (text_is(policy, "Foreground"))
        return 1U << FOREGROUND_DELETION;
    return for_object(is_replaced ? POD_REPLACEMENT : POD_DELETION, line);
}

static unsigned of_change(const struct line *line)
{
    struct text json = text_of(line->json);
    if (text_contains(json, "\"owners\"") || text_contains(json, "\"ownerReferences\""))
        return 1U << NEW_OWNER;
    return for_object(POD_CHANGE, line);
}

/* Moves the traits of objects to their unseen forms, where a fault is withholding events. */
static void mark_unseen(const struct plan *plan, unsigned *traits)
{
    struct map withholding = {0}; /* a set of the faults' names */
    bool is_behind = false;       /* one has ended, and the subject has had no time to catch up */
    for (size_t i = 0; i < plan->lines.count; i++) {
        const struct line *line = plan->lines.items[i];
        struct text fault = line_fault(line), kind = text_cut(&fault, ' ');
        struct text name = json_get_word(text_of(line->json), "as");
        if (kind.size && text_in_list(kind, "gap,hold,drop"))
            map_slot(&withholding, name.size ? name : kind);
        if (text_is(line_verb(line), "end")) {
            is_behind |= withholding.count > 0;
            map_remove(&withholding, json_get_word(text_of(line->json), "end"));
        }
        if (text_is(line_verb(line), "heal"))
            map_clear(&withholding, NULL);
        if (line_only_waits(line))
            is_behind = false;
        if (withholding.count || is_behind)
            traits[i] = (traits[i] & ~OF_OBJECTS) | (traits[i] & OF_OBJECTS) << UNSEEN;
    }
    map_clear(&withholding, NULL);
}

/* The traits of each line. The caller frees them. */
static unsigned *of_lines(const struct plan *plan)
{
    unsigned *traits = memory_allocate((plan->lines.count + 1) * sizeof *traits);
    struct map created = {0}; /* by object, to the traits of the next line that creates it */
    for (size_t i = plan->lines.count; i--;) {
        const struct line *line = plan->lines.items[i];
        struct text verb = line_verb(line), about = text_of(line->about);
        if (line->section == SECTION_GIVEN || text_in_list(verb, "create,apply")) {
            traits[i] = text_is(line_resource(line), "pods") ? of_new_pod(text_of(line->json)) : 0;
            map_put(&created, about, &traits[i]);
        } else if (text_is(verb, "delete")) {
            unsigned *successor = map_remove(&created, about);
            traits[i] = of_deletion(line, successor);
            if (successor && traits[i] == for_object(POD_REPLACEMENT, line))
                *successor |= traits[i];
        } else if (text_in_list(verb, "patch,amend")) {
            traits[i] = of_change(line);
        } else {
            traits[i] = text_is(verb, "bind") ? 1U << FOREIGN_BIND : of_fault(line_fault(line));
        }
    }
    map_clear(&created, NULL);
    mark_unseen(plan, traits);
    return traits;
}

unsigned traits_of(const struct plan *plan)
{
    AUTO_FREE unsigned *of_line = of_lines(plan);
    unsigned traits = 0;
    for (size_t i = 0; i < plan->lines.count; i++)
        traits |= of_line[i];
    return traits;
}

/* What is unseen is still done, and a replacement starts with a deletion. But an unseen replacement
 * is no unseen deletion: the next list has the name. */
static unsigned with_implied(unsigned traits)
{
    traits |= traits >> UNSEEN & OF_OBJECTS;
    traits |= (traits & REPLACEMENTS) >> (POD_REPLACEMENT - POD_DELETION);
    if (traits & (1U << ORPHANING | 1U << FOREGROUND_DELETION))
        traits |= 1U << DELETION;
    return traits;
}

bool traits_include(unsigned present, unsigned needed)
{
    return !(needed & ~with_implied(present));
}

struct plan traits_remove(const struct plan *plan, unsigned traits)
{
    AUTO_FREE unsigned *of_line = of_lines(plan);
    struct plan rest = plan_like(plan);
    for (size_t i = 0; i < plan->lines.count; i++)
        if (!(with_implied(of_line[i]) & traits))
            plan_share(&rest, plan->lines.items[i]);
    return rest;
}

void traits_write(struct buffer *out, unsigned traits, const char *first, const char *joint)
{
    for (enum trait trait = 0; trait < TRAITS; trait++) {
        if (traits & 1U << trait) {
            buffer_printf(out, "%s%s", first, names[trait]);
            first = joint;
        }
    }
}

unsigned traits_take(struct text *rest, const char *first, const char *joint)
{
    unsigned traits = 0;
    for (enum trait trait = 0; trait < TRAITS; trait++) {
        struct text ahead = *rest;
        if (text_skip(&ahead, traits ? joint : first) && text_skip(&ahead, names[trait])) {
            traits |= 1U << trait;
            *rest = ahead;
        }
    }
    return traits;
}
