/* Finds out what the type parameters of an expression stand for, from where they are used. */
#pragma once

#include "cel/values/type.h"

struct unifier_change {
    int parameter;
    const struct cel_type *before;
};

/* All zeros, with an arena, is a new one. */
struct unifier {
    struct cel_arena *arena;
    VECTOR(const struct cel_type *) meanings; /* by parameter; NULL while it is open */
    VECTOR(struct unifier_change) changes;    /* of the attempt in hand */
    /* A short expression can have a vast type. Past a limit, all answers are arbitrary. */
    size_t steps, depth;
    bool is_overwhelmed;
};

void unifier_free(struct unifier *self);

const struct cel_type *unifier_new_parameter(struct unifier *self);

/* A type of a signature, with A and B replaced by `fresh`, whose members are made if NULL. */
const struct cel_type *unifier_instantiate(struct unifier *self, const struct cel_type *type,
                                           const struct cel_type *fresh[2]);

/* Whether each of `given` fits its like in `wanted`. If so, what that implies is kept. */
bool unifier_fit(struct unifier *self, const struct cel_type *const *given,
                 const struct cel_type *const *wanted, size_t count);

/* With what is known of its parameters. If it `is_final`, those that are open become `dyn`. */
const struct cel_type *unifier_resolve(struct unifier *self, const struct cel_type *type,
                                       bool is_final);

bool unifier_are_same(struct unifier *self, const struct cel_type *a, const struct cel_type *b);

/* Of two that fit each other, the one that says less. */
const struct cel_type *unifier_more_general(struct unifier *self, const struct cel_type *a,
                                            const struct cel_type *b);
