/* Checks a custom resource against its definition, in the order of the real server's steps. */
#include "fakeapi/request/state.h"
#include "fakeapi/validation/cel_rules.h"
#include "fakeapi/validation/constraints.h"

static void check_replicas(struct validator *self, tree *object, const char *key)
{
    const char *path = resource_scale_path(self->request->resource, key, NULL);
    tree *replicas = path ? tree_get(object, path) : NULL;
    int64_t count = tree_as_integer(replicas);
    const char *problem = tree_kind(replicas) != TREE_INTEGER ? "should be an integer"
                          : count < 0                         ? "should be a non-negative integer"
                          : count > INT32_MAX ? "should be less than or equal to 2147483647"
                                              : NULL;
    if (replicas && problem)
        field_invalid(self, AT(".%s", path), replicas, problem);
}

static void check_scale(struct validator *self, tree *object, bool is_status)
{
    if (!is_status)
        check_replicas(self, object, "specReplicasPath");
    check_replicas(self, object, "statusReplicasPath");
    const char *path = resource_scale_path(self->request->resource, "labelSelectorPath", NULL);
    tree *labels = path && *path != '.' ? tree_get(object, path) : NULL;
    if (labels && !tree_is_string(labels))
        field_invalid(self, AT(".%s", path), labels, "should be a string");
}

/* An object that already has something twice may go on having it. */
static void check_lists(struct validator *self, tree *schema, tree *object, tree *old)
{
    SCOPED(validator_free) struct validator trial = {.request = self->request};
    validate_list_types(&trial, schema, object);
    size_t count = trial.causes.count;
    if (!count)
        return;
    SCOPED(validator_free) struct validator before = {.request = self->request};
    validate_list_types(&before, schema, old);
    if (!before.causes.count)
        validate_list_types(self, schema, object);
}

/* Whether something is wrong that a rule might trip over, or be made too costly by. */
static bool blocks_rules(const cause_list *causes)
{
    VECTOR_EACH (cause, causes)
        if (cause->problem == FIELD_UNSUPPORTED || cause->problem == FIELD_REQUIRED ||
            cause->problem == FIELD_TOO_LONG || cause->problem == FIELD_TOO_MANY ||
            cause->problem == FIELD_WRONG_TYPE)
            return true;
    return false;
}

static void check_all(struct validator *self, tree *object, tree *old, bool ratchets)
{
    enum { FIRST_TO_SAY_NULL = 34 };
    const struct resource *resource = self->request->resource;
    int minor = self->request->api->catalog.minor;
    bool is_status = string_equal(self->request->endpoint->subresource, "status");
    tree *schema = resource_schema(resource);
    AUTO_CORRELATION whole = {schema, object, old, .is_paired = old};
    AUTO_CORRELATION ratcheted = {schema, object, ratchets ? old : NULL,
                                  .is_paired = ratchets && old};
    if (!is_status) {
        validate_constraints(self, resource->compiled, &ratcheted);
    } else if (tree_member(object, "status")) {
        AUTO_CORRELATION status = correlation_of_member(&ratcheted, "status");
        size_t mark = validator_enter(self, "status");
        validate_constraints(self, resource->compiled, &status);
        validator_leave(self, mark);
    }
    check_scale(self, object, is_status);
    if (!is_status)
        validate_embedded(self, schema, object);
    check_lists(self, schema, object, old);
    if (!resource->has_rules || minor < FIRST_WITH_RULES)
        return;
    if (blocks_rules(&self->causes))
        field_error(self, FIELD_INVALID, "",
                    "%s: some validation rules were not checked because the object was invalid; "
                    "correct the existing errors to complete validation",
                    minor < FIRST_TO_SAY_NULL ? "\"null\"" : "null");
    else
        validate_cel_rules(self, resource->compiled, &whole,
                           (struct cel_rules_options){.is_resource = true, .ratchets = ratchets});
}

void validate_custom(struct validator *self, tree *object, tree *old)
{
    /* Redaction may have made a tape's object invalid, so all that it has wrong is excused. */
    const struct object *stored = old ? request_object(self->request) : NULL;
    bool is_recorded = stored && stored->is_verbatim;
    size_t first = self->causes.count;
    if (object != old)
        check_all(self, object, old,
                  is_recorded || self->request->api->catalog.minor >= FIRST_TO_RATCHET);
    else if (is_recorded)
        check_all(self, object, NULL, false);
    for (size_t i = first; i < self->causes.count; i++)
        if (!*self->causes.items[i].field)
            string_replace(&self->causes.items[i].field, string_copy("<nil>"));
}
