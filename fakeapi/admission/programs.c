#include "fakeapi/admission/programs.h"

struct programs {
    struct map by_spec;
};

struct programs *programs_new(void)
{
    return NEW(struct programs);
}

static void release(void *program)
{
    policy_program_free(program);
}

void programs_free(struct programs *programs)
{
    map_clear(&programs->by_spec, release);
    free(programs);
}

void programs_note_change(struct programs *programs, const struct change *change)
{
    struct text collection = text_of(change->object->collection->name);
    if (change->type != CHANGE_ADDED && text_ends(collection, ".admissionregistration.k8s.io"))
        map_clear(&programs->by_spec, release);
}

const struct policy_program *programs_get(struct programs *programs, struct text spec)
{
    struct map_entry *slot = map_slot(&programs->by_spec, spec);
    if (!slot->value) {
        AUTO_TREE *parsed = tree_parse(spec);
        slot->value = policy_program_new(parsed, CEL_NEWEST);
    }
    return slot->value;
}
