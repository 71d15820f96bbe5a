#include "cel/compiler/unifier.h"

enum { MOST_STEPS = 20 * 1000 * 1000, LARGEST_TYPE = 600 };

void unifier_free(struct unifier *self)
{
    free(self->meanings.items);
    free(self->changes.items);
}

/* Counts a step, and says whether it may be taken. */
static bool step(struct unifier *self)
{
    self->is_overwhelmed |= ++self->steps > MOST_STEPS;
    return !self->is_overwhelmed;
}

const struct cel_type *unifier_new_parameter(struct unifier *self)
{
    struct cel_type *type = CEL_NEW(self->arena, struct cel_type);
    *type = (struct cel_type){.kind = CEL_PARAMETER, .parameter = (int)self->meanings.count};
    VECTOR_PUSH(&self->meanings, NULL);
    return type;
}

static const struct cel_type *meaning(const struct unifier *self, const struct cel_type *type)
{
    return type->kind == CEL_PARAMETER ? self->meanings.items[type->parameter] : NULL;
}

/* `type` itself, if it already holds these. */
static const struct cel_type *holding(struct unifier *self, const struct cel_type *type,
                                      const struct cel_type *key, const struct cel_type *element)
{
    if (key == type->key && element == type->element)
        return type;
    self->steps += 20;
    return cel_type_holding(self->arena, type->kind, key, element);
}

const struct cel_type *unifier_instantiate(struct unifier *self, const struct cel_type *type,
                                           const struct cel_type *fresh[2])
{
    if (type->kind == CEL_PARAMETER) {
        if (!fresh[type->parameter])
            fresh[type->parameter] = unifier_new_parameter(self);
        return fresh[type->parameter];
    }
    if (!type->element)
        return type;
    const struct cel_type *key = type->key ? unifier_instantiate(self, type->key, fresh) : NULL;
    return holding(self, type, key, unifier_instantiate(self, type->element, fresh));
}

static const struct cel_type *resolve(struct unifier *self, const struct cel_type *type,
                                      bool is_final, int *size)
{
    self->is_overwhelmed |= ++*size > LARGEST_TYPE;
    while (meaning(self, type) && step(self))
        type = meaning(self, type);
    if (!step(self) || (type->kind == CEL_PARAMETER && is_final))
        return cel_type_of(CEL_DYN);
    if (!type->element)
        return type;
    const struct cel_type *key = type->key ? resolve(self, type->key, is_final, size) : NULL;
    return holding(self, type, key, resolve(self, type->element, is_final, size));
}

const struct cel_type *unifier_resolve(struct unifier *self, const struct cel_type *type,
                                       bool is_final)
{
    int size = 0;
    return resolve(self, type, is_final, &size);
}

bool unifier_are_same(struct unifier *self, const struct cel_type *a, const struct cel_type *b)
{
    if (a == b || !step(self))
        return true;
    if (!a || !b || a->kind != b->kind || a->kind == CEL_OBJECT || a->kind == CEL_PARAMETER)
        return false;
    return unifier_are_same(self, a->key, b->key) && unifier_are_same(self, a->element, b->element);
}

static bool is_open(const struct cel_type *type)
{
    return type->kind == CEL_DYN || type->kind == CEL_PARAMETER;
}

static bool says_no_more(struct unifier *self, const struct cel_type *a, const struct cel_type *b)
{
    if (is_open(a) || !step(self))
        return true;
    if (a->kind != b->kind)
        return false;
    if (a->kind == CEL_TYPE || !a->element)
        return a->kind != CEL_OBJECT || a == b;
    return (!a->key || says_no_more(self, a->key, b->key)) &&
           says_no_more(self, a->element, b->element);
}

const struct cel_type *unifier_more_general(struct unifier *self, const struct cel_type *a,
                                            const struct cel_type *b)
{
    return says_no_more(self, a, b) ? a : b;
}

static bool occurs(struct unifier *self, const struct cel_type *parameter,
                   const struct cel_type *type)
{
    while (type && type != parameter && step(self)) {
        if (type->key && occurs(self, parameter, type->key))
            return true;
        type = type->kind == CEL_PARAMETER ? meaning(self, type) : type->element;
    }
    return type;
}

/* Gives the parameter a meaning, unless that would hold the parameter itself. */
static bool assign(struct unifier *self, const struct cel_type *parameter,
                   const struct cel_type *type)
{
    if (occurs(self, parameter, type))
        return false;
    VECTOR_PUSH(&self->changes,
                (struct unifier_change){parameter->parameter, meaning(self, parameter)});
    self->meanings.items[parameter->parameter] = type;
    return true;
}

static bool fits(struct unifier *self, const struct cel_type *a, const struct cel_type *b);

/* A parameter that has a meaning widens to what is more general. */
static bool fits_parameter(struct unifier *self, const struct cel_type *type,
                           const struct cel_type *parameter)
{
    const struct cel_type *known = meaning(self, parameter);
    if (type == parameter || (known && unifier_are_same(self, type, known)))
        return true;
    if (!known)
        return assign(self, parameter, type);
    if (!fits(self, type, known))
        return false;
    assign(self, parameter, unifier_more_general(self, type, known));
    return true;
}

static bool may_be_null(const struct cel_type *type)
{
    return type->kind == CEL_NULL || type->kind == CEL_DURATION || type->kind == CEL_TIMESTAMP ||
           type->kind == CEL_OBJECT || (type->kind >= CEL_OPTIONAL && type->kind <= CEL_DECISION);
}

static bool fits_within(struct unifier *self, const struct cel_type *a, const struct cel_type *b)
{
    if (b->kind == CEL_PARAMETER) {
        if (fits_parameter(self, a, b))
            return true;
        if (meaning(self, b))
            return false;
    }
    if (a->kind == CEL_PARAMETER)
        return fits_parameter(self, b, a);
    if (a->kind == CEL_DYN || a->kind == CEL_ERROR || b->kind == CEL_DYN || b->kind == CEL_ERROR)
        return true;
    if (a->kind == CEL_NULL || b->kind == CEL_NULL)
        return may_be_null(a) && may_be_null(b);
    if (a->kind != b->kind || a->kind == CEL_OBJECT)
        return a == b;
    return a->kind == CEL_TYPE || !a->element ||
           ((!a->key || fits(self, a->key, b->key)) && fits(self, a->element, b->element));
}

static bool fits(struct unifier *self, const struct cel_type *a, const struct cel_type *b)
{
    self->is_overwhelmed |= self->depth == LARGEST_TYPE;
    if (!step(self))
        return true;
    self->depth++;
    bool does_fit = fits_within(self, a, b);
    self->depth--;
    return does_fit;
}

bool unifier_fit(struct unifier *self, const struct cel_type *const *given,
                 const struct cel_type *const *wanted, size_t count)
{
    self->changes.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (fits(self, given[i], wanted[i]))
            continue;
        while (self->changes.count) {
            struct unifier_change change = self->changes.items[--self->changes.count];
            self->meanings.items[change.parameter] = change.before;
        }
        return false;
    }
    return true;
}
