#include "fakeapi/admission/activation.h"

#include "fakeapi/auth/authorize.h"
#include "fakeapi/request/state.h"

/* What Kubernetes lets all match conditions, and all validations, of one binding cost. */
enum { BUDGET_FOR_CONDITIONS = 2500 * 1000, BUDGET = 10 * CEL_MOST_COST };

static void release_tree(void *owned)
{
    tree_release(owned);
}

static struct cel_value value_of(struct activation *self, tree *taken)
{
    cel_adopt(&self->run.arena, taken, release_tree);
    return cel_from_json(&self->run, taken, NULL);
}

static const char *string_of(struct cel_run *run, struct text text)
{
    return cel_printf(&run->arena, "%.*s", TEXT_ARG(text));
}

/* RBAC takes no notice of selectors. */
static struct cel_decision authorize(struct cel_run *run, const struct cel_access *asked)
{
    const struct activation *self = run->context;
    const struct request *request = self->admission->request;
    AUTO_TREE *info = asked->account.data
                          ? user_info_of_account(string_of(run, asked->account_namespace),
                                                 string_of(run, asked->account))
                          : NULL;
    AUTO_FREE struct user *account = info ? user_new(info) : NULL;
    struct access access = {.user = account ? account : request->user,
                            .verb = string_of(run, asked->verb),
                            .path = asked->path.data ? string_of(run, asked->path) : NULL,
                            .group = string_of(run, asked->group),
                            .resource = string_of(run, asked->resource),
                            .subresource = string_of(run, asked->subresource),
                            .namespace = string_of(run, asked->namespace),
                            .name = string_of(run, asked->name)};
    struct buffer reason = {0};
    bool is_allowed = auth_allows(request->api, &access, &reason);
    return (struct cel_decision){is_allowed, .reason = cel_keep(&run->arena, &reason).data};
}

static struct cel_value run_program(struct activation *self, const struct cel_program *program)
{
    if (self->is_over_budget)
        return CEL_EXHAUSTED;
    struct cel_outcome outcome = cel_evaluate(&self->run, program, self->values);
    self->is_over_budget |= outcome.cost > self->budget;
    self->budget -= MIN(outcome.cost, self->budget);
    return outcome.value;
}

/* One of `variables`, when it is first read. */
static struct cel_value compute(struct cel_run *run, void *context)
{
    const struct policy_expression *variable = context;
    const char *name = tree_string(variable->entry, "name");
    if (!variable->program)
        return cel_error(run, "composited variable \"%s\" fails to compile: %s", name,
                         variable->problem ? variable->problem : "it is empty");
    struct cel_value value = run_program(run->context, variable->program);
    if (value.kind != CEL_ERROR)
        return value;
    return cel_error(run, "composited variable \"%s\" fails to evaluate: %s", name,
                     value.text.data);
}

void activation_begin(struct activation *self, const struct admission *admission,
                      const struct policy_program *program, const struct resource *as, tree *object,
                      tree *old, tree *params)
{
    *self = (struct activation){admission,
                                program,
                                {.authorize = authorize, .context = self},
                                .budget = BUDGET_FOR_CONDITIONS};
    struct cel_run *run = &self->run;
    const struct resource *endpoint = admission->request->endpoint;
    struct cel_access own = {.group = text_of(endpoint->group),
                             .resource = text_of(endpoint->plural),
                             .subresource = text_of(endpoint->subresource),
                             .namespace = text_of(admission_namespace(admission)),
                             .name = text_of(admission_name(admission))};
    self->values[POLICY_OBJECT] = cel_from_json(run, object, NULL);
    self->values[POLICY_OLD_OBJECT] = cel_from_json(run, old, NULL);
    self->values[POLICY_PARAMS] = cel_from_json(run, params, NULL);
    self->values[POLICY_REQUEST] = value_of(self, admission_request(admission, as));
    self->values[POLICY_AUTHORIZER] = cel_authorizer(run, CEL_AUTHORIZER, (struct cel_access){0});
    self->values[POLICY_OWN_CHECK] = cel_authorizer(run, CEL_RESOURCE_CHECK, own);
    self->values[POLICY_VARIABLES] = cel_map_new(run);
    VECTOR_EACH (variable, &program->parts[PART_VARIABLES])
        cel_map_put(run, self->values[POLICY_VARIABLES],
                    cel_string(text_of(tree_string(variable->entry, "name"))),
                    CEL_VALUE(CEL_LAZY, .compute = compute, .context = variable));
}

void activation_end(struct activation *self)
{
    cel_run_clear(&self->run);
}

struct cel_value activation_evaluate(struct activation *self,
                                     const struct policy_expression *expression)
{
    struct cel_run *run = &self->run;
    if (!expression->program)
        return cel_error(run, "compilation error: %s",
                         expression->problem ? expression->problem : "the expression is empty");
    struct cel_value value = run_program(self, expression->program);
    if (self->is_over_budget)
        return cel_error(run, "validation failed due to running out of cost budget, no further "
                              "validation rules will be run");
    if (value.kind != CEL_ERROR)
        return value;
    return cel_error(run, "expression '%s' resulted in error: %s", expression->source,
                     value.text.data);
}

bool activation_matches(struct activation *self, const char **problem)
{
    AUTO_BUFFER problems = {0};
    size_t count = 0;
    bool is_match = true;
    VECTOR_EACH (condition, &self->program->parts[PART_CONDITIONS]) {
        struct cel_value value = activation_evaluate(self, condition);
        if (self->is_over_budget) {
            *problem = value.text.data;
            return true;
        }
        is_match &= !cel_is(value, false);
        if (value.kind == CEL_ERROR)
            buffer_printf(&problems, "%s%s", count++ ? ", " : "", value.text.data);
    }
    *problem =
        count ? cel_printf(&self->run.arena, count > 1 ? "[%s]" : "%s", problems.data) : NULL;
    return is_match;
}

void activation_widen(struct activation *self)
{
    const struct request *request = self->admission->request;
    self->budget = BUDGET;
    const struct object *namespace =
        store_find(&request->api->store, "namespaces", request->namespace);
    if (!namespace || !request->resource->is_namespaced)
        return;
    tree *shown = tree_parse(namespace->json);
    static const char *const hidden[] = {"apiVersion", "kind", "metadata.managedFields",
                                         "metadata.ownerReferences"};
    ARRAY_EACH (path, hidden)
        tree_set(shown, *path, NULL);
    self->values[POLICY_NAMESPACE] = value_of(self, shown);
}
