/* What makes two failures the same one: how the subject failed, and what it takes to get it there.
 *
 * Both come from behaviour alone. A signature spells its own name, such as "exit-1-after-gap", so
 * explorations that know nothing of each other give one failure one name. Its full name
 * adds its traits, as in "exit-1-after-gap-with-unseen-pod-replacement". */
#pragma once

#include "checks/verdict/verdict.h"
#include "explore/plan.h"

struct signature {
    struct short_string symptom; /* "" for a run that did not fail */
    unsigned causes;             /* a bit for each family of faults and of risky steps */
    unsigned traits;             /* see traits.h */
};

/* Of its first failure, such as "overcommit" or "exit-1". */
struct short_string signature_symptom(const struct verdict *verdict);
struct signature signature_of(struct short_string symptom, const struct plan *plan);
unsigned signature_causes(const struct plan *plan);

/* Whether the subject shows that symptom only by letting a deadline pass. */
bool signature_is_slow(const struct signature *signature);

/* Whether it is an end state that differs, such as "missing-pod". */
bool signature_is_difference(const struct signature *signature);

/* Whether a failure that needs no more than `known` does may be what `other` shows. */
bool signature_covers(const struct signature *known, const struct signature *other);

/* Whether they have the same name, if not the same full name. */
bool signature_shares_name(const struct signature *one, const struct signature *other);

/* The caller frees it. */
char *signature_name(const struct signature *signature, bool is_full);

/* Reads either name. */
bool signature_parse(struct text name, struct signature *signature, struct error *error);
