#include "scenario/clean_script.h"

#include "common/base/random.h"

/* The keys that make no difference to a run without faults, but for its steps. */
#define NEEDLESS_KEYS "about,source,symptom,tags,lenient,deadline,ignore,faults,steps"

struct writer {
    script steps;
    bool is_blind, lingers;
};

static void add_rest(struct writer *self)
{
    if (self->is_blind)
        VECTOR_PUSH(&self->steps, step_of_move(MOVE_UNBLIND));
    self->is_blind = false;
    if (self->steps.count && self->steps.items[self->steps.count - 1]->kind->rests)
        self->steps.count--;
    VECTOR_PUSH(&self->steps, step_of_move(self->lingers ? MOVE_LINGER : MOVE_REST));
}

/* Whether the step has any meaning without faults. */
static bool is_clean(const struct step *step)
{
    return !step->kind->disturbs && !step->condition.fault_name && !step->kind->only_judges;
}

script clean_script_of(struct scenario *scenario, enum pace pace, int64_t changes)
{
    struct writer self = {0};
    bool is_disturbed = scenario->faults && scenario->faults->children.count;
    bool was_disturbed = is_disturbed;
    bool has_changed = false; /* while disturbed */
    int64_t done = 0;
    VECTOR_EACH (step, &scenario->steps) {
        const struct step_kind *kind = step->kind;
        self.lingers |= pace == PACE_SLOW && is_disturbed;
        is_disturbed = (is_disturbed || kind->disturbs) && !kind->heals;
        has_changed &= is_disturbed;
        was_disturbed |= is_disturbed;
        step->is_excused = was_disturbed;
        bool hurries = (pace == PACE_HURRIED || pace == PACE_MERGED) && has_changed;
        if (!is_clean(step) || (hurries && !kind->changes))
            continue;
        if (kind->rests || (has_changed && kind->changes && !hurries))
            add_rest(&self);
        if (kind->rests && done >= changes)
            break;
        if (pace == PACE_MERGED && is_disturbed && kind->changes && !has_changed) {
            VECTOR_PUSH(&self.steps, step_of_move(MOVE_BLIND));
            self.is_blind = true;
        }
        if (!kind->rests)
            VECTOR_PUSH(&self.steps, step);
        done += kind->changes;
        has_changed |= kind->changes && is_disturbed;
    }
    if (pace == PACE_PATIENT && self.steps.count)
        self.steps.items[self.steps.count - 1] = step_of_move(MOVE_RELIST);
    return self.steps;
}

static uint64_t mix_node(uint64_t hash, const struct yaml *node)
{
    AUTO_BUFFER json = {0};
    yaml_to_json(&json, node);
    return random_mix_text(random_mix_text(hash, text_of(node->key)), buffer_text(&json));
}

uint64_t clean_script_hash(const struct scenario *scenario, const script *steps)
{
    uint64_t hash = 0;
    YAML_EACH (member, scenario->root)
        if (!text_in_list(text_of(member->key), NEEDLESS_KEYS))
            hash = mix_node(hash, member);
    VECTOR_EACH (step, steps)
        hash = (*step)->node ? mix_node(hash, (*step)->node) : random_mix(hash, (*step)->move);
    return hash;
}
