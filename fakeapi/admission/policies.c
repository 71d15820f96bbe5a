#include "fakeapi/admission/policies.h"

#include "common/kube/names.h"
#include "fakeapi/admission/activation.h"
#include "fakeapi/admission/match.h"
#include "fakeapi/admission/programs.h"
#include "fakeapi/admission/versions.h"
#include "fakeapi/request/recorded.h"

/* One write before all policies. */
struct hearing {
    struct admission *admission;
    const struct resource *as; /* the endpoint that `object` and `old` are of, or NULL */
    tree *object, *old;
    char *denial, *reason; /* of the first policy to deny it, or NULL */

    /* Those that are being applied. */
    const struct object *policy, *binding;
    struct text policy_spec, binding_spec;
};

static void hearing_free(struct hearing *self)
{
    tree_release(self->object);
    tree_release(self->old);
    free(self->denial);
    free(self->reason);
}

/* No policy may judge policies, nor the reviews that only ask a question. */
static bool is_exempt(const struct resource *resource)
{
    if (string_equal(resource->group, "admissionregistration.k8s.io"))
        return text_contains(text_of(resource->plural), "admissionpolic");
    return text_in_list(text_of(resource->group), "authentication.k8s.io,authorization.k8s.io");
}

/* The endpoint as which the write is among the MatchResources, or NULL. */
static const struct resource *match(const struct admission *admission, struct text resources)
{
    bool is_equivalent = !text_is(json_get_word(resources, "matchPolicy"), "Exact");
    struct text rules = json_get(resources, "resourceRules");
    const struct resource *as = json_is_empty(rules) ? admission->request->endpoint
                                                     : match_rules(admission, rules, is_equivalent);
    if (!as || match_rules(admission, json_get(resources, "excludeResourceRules"), is_equivalent) ||
        !match_namespace(admission, json_get(resources, "namespaceSelector")) ||
        !match_object(admission, json_get(resources, "objectSelector")))
        return NULL;
    return as;
}

/* Brings the objects into the version that a policy has matched. It may wait. */
static bool show_as(struct hearing *self, const struct resource *as)
{
    if (self->as == as)
        return true;
    AUTO_BUFFER object = {0}, old = {0};
    if (!versions_print(self->admission, self->admission->object, as, &object) ||
        !versions_print(self->admission, self->admission->old, as, &old))
        return false;
    tree_release(self->object);
    tree_release(self->old);
    self->object = tree_parse(buffer_text(&object));
    self->old = tree_parse(buffer_text(&old));
    self->as = as;
    return true;
}

/* A tape may lack or mask the parameters, and its users are not this server's. So its bindings only
 * warn. `reason` may be empty. */
static void deny(struct hearing *self, const char *reason, const char *why)
{
    struct request *request = self->admission->request;
    AUTO_FREE char *who = string_format("ValidatingAdmissionPolicy '%s' with binding '%s'",
                                        self->policy->name, self->binding->name);
    if (recorded_has(request->api, self->binding)) {
        request_warn(request, "kubetape does not enforce the recorded %s, which says: %s", who,
                     why);
    } else if (!self->denial) {
        self->denial = string_format("%s denied request: %s", who, why);
        self->reason = string_copy(*reason ? reason : "Invalid");
    }
}

/* Does what the binding asks for when a validation fails. There is no audit log. */
static void act(struct hearing *self, const char *reason, const char *why)
{
    struct text actions = json_get(self->binding_spec, "validationActions");
    if (json_find(actions, "", "Deny").size)
        deny(self, reason, why);
    if (json_find(actions, "", "Warn").size)
        request_warn(self->admission->request,
                     "Validation failed for ValidatingAdmissionPolicy '%s' with binding '%s': %s",
                     self->policy->name, self->binding->name, why);
}

static bool fails_closed(const struct hearing *self)
{
    return !text_is(json_get_word(self->policy_spec, "failurePolicy"), "Ignore");
}

/* What the validation with this index says when it fails. */
static const char *message_of(struct activation *activation, size_t index)
{
    enum { LONGEST_MESSAGE = 5 * 1024 };
    const struct policy_expression *maker = &activation->program->parts[PART_MESSAGES].items[index];
    struct cel_value made = activation_evaluate(activation, maker);
    struct text text = made.kind == CEL_STRING ? text_trim(made.text) : NO_TEXT;
    if (!text.size || text.size > LONGEST_MESSAGE || text_contains(text, "\n"))
        text = text_trim(text_of(tree_string(maker->entry, "message")));
    if (text.size)
        return cel_printf(&activation->run.arena, "%.*s", TEXT_ARG(text));
    return cel_printf(&activation->run.arena, "failed expression: %.*s",
                      TEXT_ARG(text_trim(text_of(tree_string(maker->entry, "expression")))));
}

/* If the budget runs out, that is the only result. */
static void run_validations(struct hearing *self, struct activation *activation)
{
    const struct policy_expressions *validations = &activation->program->parts[PART_VALIDATIONS];
    struct cel_value *results =
        cel_allocate(&activation->run.arena, validations->count, sizeof *results);
    for (size_t i = 0; i < validations->count; i++) {
        results[i] = activation_evaluate(activation, &validations->items[i]);
        if (!activation->is_over_budget)
            continue;
        if (fails_closed(self))
            act(self, "", results[i].text.data);
        return;
    }
    for (size_t i = 0; i < validations->count; i++) {
        if (results[i].kind != CEL_ERROR && !cel_is(results[i], true))
            act(self, tree_string(validations->items[i].entry, "reason"),
                message_of(activation, i));
        else if (results[i].kind == CEL_ERROR && fails_closed(self))
            act(self, "", results[i].text.data);
    }
}

/* `params` may be NULL. */
static void apply(struct hearing *self, tree *params)
{
    const struct policy_program *program =
        programs_get(self->admission->request->api->programs, self->policy_spec);
    AUTO_ACTIVATION activation;
    activation_begin(&activation, self->admission, program, self->as, self->object, self->old,
                     params);
    const char *problem;
    if (!activation_matches(&activation, &problem))
        return;
    if (problem) {
        if (fails_closed(self))
            act(self, "", problem);
        return;
    }
    activation_widen(&activation);
    run_validations(self, &activation);
    /* An annotation that fails denies the write, whatever the binding's actions are. */
    VECTOR_EACH (annotation, &program->parts[PART_ANNOTATIONS]) {
        if (activation.is_over_budget || !fails_closed(self))
            break;
        struct cel_value value = activation_evaluate(&activation, annotation);
        if (value.kind == CEL_ERROR)
            deny(self, "", value.text.data);
    }
}

static void apply_with(struct hearing *self, const struct resource *kind,
                       const struct object *params)
{
    AUTO_BUFFER json = {0};
    render_json(self->admission->request->view.schema, kind, params, &json);
    AUTO_TREE *parsed = tree_parse(buffer_text(&json));
    apply(self, parsed);
}

/* Applies the policy with each object that `reference` names. Returns why it cannot, or NULL. */
static const char *apply_with_each(struct hearing *self, const struct resource *kind,
                                   struct text reference)
{
    struct request *request = self->admission->request;
    AUTO_FREE char *given = json_get_string(reference, "namespace");
    AUTO_FREE char *name = json_get_string(reference, "name");
    if (*given && !kind->is_namespaced)
        return "paramRef.namespace must not be provided for a cluster-scoped `paramKind`";
    const char *namespace =
        *given || !kind->is_namespaced ? given : admission_namespace(self->admission);
    if (kind->is_namespaced && !*namespace)
        return "cannot use namespaced paramRef in policy binding that matches cluster-scoped "
               "resources";
    struct collection *collection = store_collection(&request->api->store, kind->storage);
    AUTO_FREE char *key = name_key(namespace, name);
    SCOPED(object_list_free) object_list found = {0};
    if (*name && store_get(collection, key))
        object_list_add(&found, store_get(collection, key));
    SCOPED(object_list_free)
    object_list others = *name ? (object_list){0} : store_list_in(collection, namespace);
    VECTOR_EACH (each, &others)
        if (selector_object_holds(json_get(reference, "selector"), (*each)->labels))
            object_list_add(&found, *each);
    VECTOR_EACH (params, &found)
        apply_with(self, kind, *params);
    if (!found.count && text_is(json_get_word(reference, "parameterNotFoundAction"), "Deny"))
        return "no params found for policy binding with `Deny` parameterNotFoundAction";
    return NULL;
}

static void refuse_unknown_params(struct hearing *self, struct text api_version, struct text kind)
{
    struct text group = name_group(api_version), version = name_version(api_version);
    AUTO_FREE char *why = string_format(
        "failed to configure policy: failed to find resource referenced by paramKind: '%.*s/%.*s, "
        "Kind=%.*s'",
        TEXT_ARG(group), TEXT_ARG(version), TEXT_ARG(kind));
    bool is_first = !self->denial;
    deny(self, "", why);
    if (is_first && self->denial)
        string_replace(&self->denial,
                       string_format("ValidatingAdmissionPolicy '%s' denied request: %s",
                                     self->policy->name, why));
}

/* Returns false if it must wait for a conversion, or that has failed. */
static bool hear_binding(struct hearing *self)
{
    struct admission *admission = self->admission;
    const struct resource *as = match(admission, json_get(self->policy_spec, "matchConstraints"));
    if (!as)
        return true;
    struct text api_version = json_get_word(self->policy_spec, "paramKind.apiVersion");
    struct text kind_name = json_get_word(self->policy_spec, "paramKind.kind");
    const struct resource *kind =
        kind_name.size
            ? catalog_find_kind(&admission->request->api->catalog, api_version, kind_name)
            : NULL;
    if (kind_name.size && !kind) {
        if (fails_closed(self))
            refuse_unknown_params(self, api_version, kind_name);
        return true;
    }
    if (!match(admission, json_get(self->binding_spec, "matchResources")))
        return true;
    if (!show_as(self, as))
        return false;
    struct text reference = json_get(self->binding_spec, "paramRef");
    const char *problem = NULL;
    if (kind && json_kind(reference) == JSON_OBJECT)
        problem = apply_with_each(self, kind, reference);
    else
        apply(self, NULL);
    if (problem && fails_closed(self))
        deny(self, "", AT("failed to configure binding: %s", problem));
    return true;
}

/* The message is that of a 403, whatever the code. */
static bool answer_denial(const struct hearing *self)
{
    static const struct {
        const char *reason;
        int code;
    } codes[] = {{"Forbidden", 403}, {"Unauthorized", 401}, {"RequestEntityTooLarge", 413}};
    struct request *request = self->admission->request;
    int code = 422;
    ARRAY_EACH (row, codes)
        if (string_equal(row->reason, self->reason))
            code = row->code;
    admission_forbid(self->admission, "%s", self->denial);
    struct text forbidden = buffer_text(&request->answer.document);
    AUTO_FREE char *message = json_get_string(forbidden, "message");
    AUTO_FREE char *details = text_copy(json_get(forbidden, "details"));
    status_answer(request, code, self->reason, message, text_of(details));
    return status_add_cause(request, "", self->denial, "");
}

bool policies_validate(struct admission *admission)
{
    struct store *store = &admission->request->api->store;
    SCOPED(hearing_free) struct hearing self = {.admission = admission};
    if (is_exempt(admission->request->resource))
        return true;
    STORE_EACH (each, store_collection(store, POLICY_BINDINGS)) {
        if (!each.object)
            continue;
        self.binding = each.object;
        self.binding_spec = self.binding->spec;
        AUTO_FREE char *name = json_get_string(self.binding_spec, "policyName");
        self.policy = store_find(store, POLICIES, name);
        self.policy_spec = self.policy ? self.policy->spec : NO_TEXT;
        if (self.policy_spec.size && !hear_binding(&self))
            return false;
    }
    if (self.denial)
        return answer_denial(&self);
    return true;
}
