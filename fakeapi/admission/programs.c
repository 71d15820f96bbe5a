#include "fakeapi/admission/programs.h"

struct programs {
    struct map by_spec;
    struct map from_tape; /* the set of "NAME/UID" */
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
    map_clear(&programs->from_tape, NULL);
    free(programs);
}

static char *identity_of(const struct object *binding)
{
    return string_format("%s/%.*s", binding->name, TEXT_ARG(binding->uid));
}

void programs_note_change(struct programs *programs, const struct change *change)
{
    struct text collection = text_of(change->object->collection->name);
    if (!text_ends(collection, ".admissionregistration.k8s.io"))
        return;
    if (change->type != CHANGE_ADDED)
        map_clear(&programs->by_spec, release);
    AUTO_FREE char *identity = identity_of(change->object);
    if (change->author == AUTHOR_TAPE && text_is(collection, POLICY_BINDINGS))
        map_put(&programs->from_tape, text_of(identity), programs);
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

bool programs_is_from_tape(const struct programs *programs, const struct object *binding)
{
    AUTO_FREE char *identity = identity_of(binding);
    return map_get(&programs->from_tape, text_of(identity));
}
