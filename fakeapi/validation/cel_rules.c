#include "fakeapi/validation/cel_rules.h"

#include "fakeapi/request/state.h"

/* What all rules together may cost for one object, and the longest message that one may make. */
enum { BUDGET = 10 * CEL_MOST_COST, LONGEST_MESSAGE = 5 * 1024 };

#define NO_FURTHER "no further validation rules will be run"

struct walk {
    struct validator *validator;
    struct compiled_schema *compiled;
    struct cel_rules_options options;
    struct cel_run run;
    uint64_t budget;
    bool is_stopped;
};

/* One rule, about one value. */
struct trial {
    struct correlation *place;
    struct correlation *nearest_paired; /* that, or the nearest above it that has a pair; or NULL */
    tree *rule;
    const struct compiled_rule *compiled;
    struct cel_value values[RULE_VARIABLE_COUNT];
};

/* Moves `path` past ".name" or "['name']", and appends the name. */
static bool take_step(struct text *path, struct buffer *name)
{
    bool is_quoted = text_skip(path, "['");
    if (!is_quoted && !text_skip(path, "."))
        return false;
    while (path->size && !strchr(is_quoted ? "'" : ".[]", path->data[0])) {
        if (is_quoted && (text_starts(*path, "\\'") || text_starts(*path, "\\\\")))
            *path = text_from(*path, 1);
        buffer_put(name, path->data[0]);
        *path = text_from(*path, 1);
    }
    return is_quoted ? text_skip(path, "']") : name->size;
}

bool cel_rule_field_path(struct buffer *out, tree *schema, struct text path)
{
    while (path.size) {
        AUTO_BUFFER name = {0};
        if (!take_step(&path, &name))
            return false;
        tree *properties = tree_member(schema, "properties");
        schema = properties ? tree_member(properties, buffer_string(&name))
                            : tree_member(schema, "additionalProperties");
        if (!schema)
            return false;
        if (properties)
            buffer_separate(out, ".");
        buffer_printf(out, properties ? "%s" : "[%s]", buffer_string(&name));
    }
    return true;
}

/* What messages call a rule: its own message, if it has one. */
static struct text name_of(tree *rule)
{
    const char *message = tree_string(rule, "message");
    return text_trim(text_of(*message ? message : tree_string(rule, "rule")));
}

/* Notes that a rule could not be run to its end. */
PRINTF(3, 4)
static void give_up(struct walk *self, const struct trial *trial, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *why = cel_vprintf(&self->run.arena, format, arguments);
    va_end(arguments);
    field_error(self->validator, FIELD_INVALID, "", "\"%s\": %s",
                tree_string(trial->place->schema, "type"), why);
}

/* Returns false, and stops the walk, if the budget does not cover it. */
static bool pay(struct walk *self, uint64_t cost)
{
    self->is_stopped |= cost > self->budget;
    self->budget -= MIN(cost, self->budget);
    return !self->is_stopped;
}

/* What a broken rule says, or NULL if finding that out has cost too much. */
static const char *message_of(struct walk *self, const struct trial *trial)
{
    const struct cel_program *program = trial->compiled->message.program;
    struct text made = NO_TEXT;
    if (program) {
        struct cel_outcome outcome = cel_evaluate(&self->run, program, trial->values);
        if (!pay(self, outcome.cost)) {
            give_up(self, trial,
                    "messageExpression evaluation failed due to running out of cost "
                    "budget, " NO_FURTHER);
        } else if (outcome.is_too_costly) {
            self->is_stopped = true;
            give_up(self, trial,
                    NO_FURTHER " due to call cost exceeds limit for messageExpression: %s",
                    cel_quoted(&self->run, text_of(tree_string(trial->rule, "messageExpression"))));
        }
        if (self->is_stopped)
            return NULL;
        made = outcome.value.kind == CEL_STRING ? text_trim(outcome.value.text) : NO_TEXT;
    }
    if (made.size && made.size <= LONGEST_MESSAGE && !text_contains(made, "\n"))
        return cel_printf(&self->run.arena, "%.*s", TEXT_ARG(made));
    return cel_printf(&self->run.arena, "%s%.*s",
                      *tree_string(trial->rule, "message") ? "" : "failed rule: ",
                      TEXT_ARG(name_of(trial->rule)));
}

static const struct reason {
    const char *name, *words;
    enum field_problem problem;
    bool shows_value, shows_message;
} reasons[] = {
    {"FieldValueInvalid", "Invalid value", FIELD_INVALID, true, true},
    {"FieldValueForbidden", "Forbidden", FIELD_FORBIDDEN, false, true},
    {"FieldValueRequired", "Required value", FIELD_REQUIRED, false, true},
    {"FieldValueDuplicate", "Duplicate value", FIELD_DUPLICATE, true, false},
};

/* Kubernetes showed the value's type, until it came to show a scalar itself and nothing for others.
 */
static void show_value(struct walk *self, const struct correlation *place, struct buffer *out)
{
    enum { FIRST_TO_SHOW_VALUES = 35 };
    if (self->validator->request->api->catalog.minor < FIRST_TO_SHOW_VALUES)
        json_quote(out, text_of(tree_string(place->schema, "type")));
    else if (!tree_is_object(place->value) && !tree_is_array(place->value))
        tree_print(out, place->value);
}

static void report_broken(struct walk *self, const struct trial *trial, const char *message)
{
    struct validator *validator = self->validator;
    const struct reason *reason = reasons;
    ARRAY_EACH (row, reasons)
        if (string_equal(row->name, tree_string(trial->rule, "reason")))
            reason = row;
    AUTO_BUFFER detail = {0};
    if (reason->shows_value)
        show_value(self, trial->place, &detail);
    if (reason->shows_message) {
        buffer_separate(&detail, ": ");
        buffer_add(&detail, message);
    }
    AUTO_BUFFER below = {0};
    size_t mark = validator->path.size;
    if (cel_rule_field_path(&below, trial->place->schema,
                            text_of(tree_string(trial->rule, "fieldPath"))) &&
        below.size)
        buffer_printf(&validator->path, "%s%s", mark ? "." : "", below.data);
    if (self->options.ratchets && !cel_program_uses(trial->compiled->rule.program, RULE_OLD_SELF) &&
        trial->nearest_paired && correlation_is_unchanged(trial->nearest_paired))
        request_warn(validator->request, "%s: %s: %s", buffer_string(&validator->path),
                     reason->words, buffer_string(&detail));
    else
        field_error(validator, reason->problem, "", "%s", buffer_string(&detail));
    validator_leave(validator, mark);
}

static void run_rule(struct walk *self, const struct trial *trial)
{
    struct cel_outcome outcome =
        cel_evaluate(&self->run, trial->compiled->rule.program, trial->values);
    struct text name = name_of(trial->rule);
    struct cel_value value = outcome.value;
    if (!pay(self, outcome.cost)) {
        give_up(self, trial, "validation failed due to running out of cost budget, " NO_FURTHER);
    } else if (outcome.is_too_costly) {
        self->is_stopped = true;
        give_up(self, trial, "'%s': " NO_FURTHER " due to call cost exceeds limit for rule: %.*s",
                value.text.data, TEXT_ARG(name));
    } else if (value.kind == CEL_ERROR && text_starts(value.text, "no such overload")) {
        give_up(self, trial,
                "'%s': call arguments did not match a supported operator, function or macro "
                "signature for rule: %.*s",
                value.text.data, TEXT_ARG(name));
    } else if (value.kind == CEL_ERROR) {
        give_up(self, trial, "%s evaluating rule: %.*s", value.text.data, TEXT_ARG(name));
    } else if (!cel_is(value, true)) {
        const char *message = message_of(self, trial);
        if (message)
            report_broken(self, trial, message);
    }
}

static void report_uncompiled(struct walk *self, const struct trial *trial)
{
    const char *problem = trial->compiled->rule.problem;
    if (self->options.is_default)
        give_up(self, trial, "rule compile error: %s", problem);
    else
        request_warn(self->validator->request, "kubetape did not check a rule of %s: %.*s",
                     self->validator->path.size ? self->validator->path.data : "the object",
                     (int)strcspn(problem, "\n"), problem);
}

static void run_rules(struct walk *self, struct trial trial, tree *rules, bool is_resource)
{
    struct correlation *place = trial.place;
    const struct compiled_rules *compiled =
        compiled_rules(self->compiled, place->schema, is_resource, CEL_NEWEST);
    struct cel_value old = place->old ? cel_from_json(&self->run, place->old, compiled->type)
                                      : cel_error(&self->run, "no such attribute(s): oldSelf");
    trial.values[RULE_SELF] = cel_from_json(&self->run, place->value, compiled->type);
    for (size_t i = 0; i < tree_length(rules) && !self->is_stopped; i++) {
        trial.rule = tree_element(rules, i);
        trial.compiled = &compiled->rules[i];
        const struct cel_program *program = trial.compiled->rule.program;
        bool is_optional = schema_says(trial.rule, "optionalOldSelf");
        trial.values[RULE_OLD_SELF] = !is_optional ? old
                                      : place->old ? cel_optional(&self->run, old)
                                                   : CEL_NONE;
        if (trial.compiled->rule.problem)
            report_uncompiled(self, &trial);
        else if (program &&
                 (place->old || is_optional || !cel_program_uses(program, RULE_OLD_SELF)))
            run_rule(self, &trial);
    }
    cel_run_clear(&self->run);
}

static void visit(struct walk *self, struct correlation *place, struct correlation *nearest_paired,
                  bool is_resource)
{
    if (!place->value || !tree_is_object(place->schema) || self->is_stopped)
        return;
    if (place->is_paired)
        nearest_paired = place;
    tree *rules = tree_member(place->schema, RULES_KEY);
    if (tree_length(rules))
        run_rules(self, (struct trial){place, .nearest_paired = nearest_paired}, rules,
                  is_resource || schema_says(place->schema, "x-kubernetes-embedded-resource"));
    for (size_t i = 0; i < tree_length(place->value); i++) {
        AUTO_CORRELATION element = correlation_of_element(place, i);
        size_t mark = validator_enter_element(self->validator, i);
        visit(self, &element, nearest_paired, false);
        validator_leave(self->validator, mark);
    }
    if (!tree_is_object(place->value))
        return;
    bool has_names = tree_member(place->schema, "properties");
    TREE_MEMBERS (key, value, place->value) {
        AUTO_CORRELATION member = correlation_of_member(place, key);
        (void)value;
        size_t mark = validator_enter(self->validator, has_names ? key : AT("[%s]", key));
        visit(self, &member, nearest_paired, false);
        validator_leave(self->validator, mark);
    }
}

void validate_cel_rules(struct validator *validator, struct compiled_schema *compiled,
                        struct correlation *place, struct cel_rules_options options)
{
    struct walk self = {validator, compiled, options, .budget = BUDGET};
    visit(&self, place, NULL, options.is_resource);
}
