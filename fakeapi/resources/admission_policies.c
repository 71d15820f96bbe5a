#include "fakeapi/resources/admission_policies.h"

#include "fakeapi/validation/policy_program.h"

#include <ctype.h>

/* Notes it as required unless it has something besides spaces. */
static void require(struct validator *self, const char *field, const char *text)
{
    if (!text_trim(text_of(text)).size)
        field_required(self, field);
}

/* Unless it is absent. */
static void check_among(struct validator *self, tree *parent, const char *field,
                        struct text allowed)
{
    if (tree_get(parent, field))
        validate_among(self, field, tree_get(parent, field), allowed);
}

static void check_validation(struct validator *self, tree *validation)
{
    const char *message = tree_string(validation, "message");
    struct text trimmed = text_trim(text_of(message));
    require(self, "expression", tree_string(validation, "expression"));
    if (*message && (!trimmed.size || text_contains(trimmed, "\n")))
        field_invalid(self, "message", tree_get(validation, "message"), "must be one line of text");
    check_among(self, validation, "reason", TEXT("Forbidden,Invalid,RequestEntityTooLarge"));
}

static void check_variable(struct validator *self, tree *variable)
{
    const char *name = tree_string(variable, "name");
    bool is_identifier = !isdigit((unsigned char)*name) && !cel_is_reserved(text_of(name));
    for (const char *letter = name; *letter; letter++)
        is_identifier &= isalnum((unsigned char)*letter) || *letter == '_';
    require(self, "name", name);
    if (!is_identifier)
        field_invalid(self, "name", tree_get(variable, "name"), "must be a valid CEL identifier");
    require(self, "expression", tree_string(variable, "expression"));
}

static void check_annotation(struct validator *self, tree *annotation)
{
    validate_word(self, "key", AT("policy/%s", tree_string(annotation, "key")), problem_as_key);
    require(self, "valueExpression", tree_string(annotation, "valueExpression"));
}

static void check_each(struct validator *self, tree *spec, const char *list,
                       void (*check)(struct validator *self, tree *entry))
{
    TREE_ELEMENTS (entry, tree_get(spec, list)) {
        size_t mark = validator_enter(self, AT("%s[%zu]", list, entry_index));
        check(self, entry);
        validator_leave(self, mark);
    }
}

void admission_policy_check(struct validator *self, tree *policy, UNUSED tree *old)
{
    tree *spec = tree_get(policy, "spec");
    size_t mark = validator_enter(self, "spec");
    check_among(self, spec, "failurePolicy", TEXT("Fail,Ignore"));
    if (tree_get(spec, "paramKind")) {
        require(self, "paramKind.apiVersion", tree_string(spec, "paramKind.apiVersion"));
        require(self, "paramKind.kind", tree_string(spec, "paramKind.kind"));
    }
    if (!tree_get(spec, "matchConstraints"))
        field_required(self, "matchConstraints");
    else if (!tree_length(tree_get(spec, "matchConstraints.resourceRules")))
        field_required(self, "matchConstraints.resourceRules");
    check_among(self, spec, "matchConstraints.matchPolicy", TEXT("Equivalent,Exact"));
    if (!tree_length(tree_get(spec, "validations")) &&
        !tree_length(tree_get(spec, "auditAnnotations"))) {
        field_required(self, "validations");
        field_required(self, "auditAnnotations");
    }
    check_each(self, spec, "variables", check_variable);
    check_each(self, spec, "validations", check_validation);
    check_each(self, spec, "auditAnnotations", check_annotation);
    validate_policy_expressions(self, spec);
    validator_leave(self, mark);
}

static void check_param_reference(struct validator *self, tree *reference)
{
    size_t mark = validator_enter(self, "paramRef");
    bool has_name = *tree_string(reference, "name"), has_selector = tree_get(reference, "selector");
    if (has_name && has_selector) {
        field_error(self, FIELD_FORBIDDEN, "name", "name and selector are mutually exclusive");
        field_error(self, FIELD_FORBIDDEN, "selector", "name and selector are mutually exclusive");
    } else if (!has_name && !has_selector) {
        field_error(self, FIELD_REQUIRED, "", "one of name or selector must be specified");
    }
    if (*tree_string(reference, "parameterNotFoundAction"))
        check_among(self, reference, "parameterNotFoundAction", TEXT("Deny,Allow"));
    else
        field_required(self, "parameterNotFoundAction");
    validator_leave(self, mark);
}

void policy_binding_check(struct validator *self, tree *binding, UNUSED tree *old)
{
    tree *spec = tree_get(binding, "spec"), *actions = tree_get(spec, "validationActions");
    size_t mark = validator_enter(self, "spec");
    if (*tree_string(spec, "policyName"))
        validate_word(self, "policyName", tree_string(spec, "policyName"), problem_as_subdomain);
    else
        field_required(self, "policyName");
    if (tree_get(spec, "paramRef"))
        check_param_reference(self, tree_get(spec, "paramRef"));
    check_among(self, spec, "matchResources.matchPolicy", TEXT("Equivalent,Exact"));
    TREE_ELEMENTS (action, actions)
        validate_among(self, AT("validationActions[%zu]", action_index), action,
                       TEXT("Audit,Deny,Warn"));
    if (tree_find(actions, "", "Deny") && tree_find(actions, "", "Warn"))
        field_invalid(self, "validationActions", actions, "must not contain both Deny and Warn");
    if (!tree_length(actions))
        field_required(self, "validationActions");
    validator_leave(self, mark);
}

void webhook_configuration_check(struct validator *self, tree *configuration, UNUSED tree *old)
{
    TREE_ELEMENTS (webhook, tree_get(configuration, "webhooks")) {
        size_t mark = validator_enter(self, AT("webhooks[%zu]", webhook_index));
        validate_policy_expressions(self, webhook);
        validator_leave(self, mark);
    }
}
