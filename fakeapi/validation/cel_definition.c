#include "fakeapi/validation/cel_definition.h"

#include "cel/library/cost.h"
#include "fakeapi/request/state.h"
#include "fakeapi/validation/cel_rules.h"

/* What Kubernetes lets one expression, and all of a schema, be estimated to cost. */
enum { MOST_FOR_ONE = 10 * CEL_MOST_COST, MOST_FOR_ALL = 100 * CEL_MOST_COST };

#define UNBOUNDED UINT64_MAX

void drop_newer_rule_fields(tree *schema, int minor)
{
    static const struct {
        const char *name;
        int since;
    } fields[] = {{"messageExpression", 27},
                  {"reason", 28},
                  {"fieldPath", 28},
                  {"optionalOldSelf", FIRST_TO_RATCHET}};
    if (!tree_is_object(schema) || minor >= FIRST_TO_RATCHET)
        return;
    if (minor < FIRST_WITH_RULES)
        tree_set(schema, RULES_KEY, NULL);
    TREE_ELEMENTS (rule, tree_member(schema, RULES_KEY))
        ARRAY_EACH (field, fields)
            if (minor < field->since && tree_is_object(rule))
                tree_set(rule, field->name, NULL);
    drop_newer_rule_fields(tree_member(schema, "items"), minor);
    drop_newer_rule_fields(tree_member(schema, "additionalProperties"), minor);
    if (!tree_is_object(tree_member(schema, "properties")))
        return;
    TREE_MEMBERS (name, property, tree_member(schema, "properties")) {
        drop_newer_rule_fields(property, minor);
    }
}

int release_for_new_expressions(const struct request *request)
{
    return request->api->catalog.minor - 1;
}

static bool has_line_break(struct text text)
{
    return text_contains(text, "\n") || text_contains(text, "\r");
}

static struct text trimmed(tree *rule, const char *key)
{
    return text_trim(text_of(tree_string(rule, key)));
}

static void check_fields(struct validator *self, tree *schema, tree *rule)
{
    struct text source = trimmed(rule, "rule"), message = trimmed(rule, "message");
    if (!source.size)
        field_error(self, FIELD_REQUIRED, "rule", "rule is not specified");
    else if (*tree_string(rule, "message") && !message.size)
        field_invalid(self, "message", tree_get(rule, "message"), "must be non-empty if specified");
    else if (has_line_break(message))
        field_invalid(self, "message", tree_get(rule, "message"), "must not contain line breaks");
    else if (has_line_break(source) && !message.size)
        field_error(self, FIELD_REQUIRED, "message",
                    "message must be specified if rule contains line breaks");
    if (*tree_string(rule, "messageExpression") && !trimmed(rule, "messageExpression").size)
        field_error(self, FIELD_REQUIRED, "messageExpression",
                    "messageExpression must be non-empty if specified");
    if (tree_get(rule, "reason"))
        validate_among(
            self, "reason", tree_get(rule, "reason"),
            TEXT("FieldValueDuplicate,FieldValueForbidden,FieldValueInvalid,FieldValueRequired"));
    AUTO_BUFFER path = {0};
    if (!cel_rule_field_path(&path, schema, text_of(tree_string(rule, "fieldPath"))))
        field_invalid(self, "fieldPath", tree_get(rule, "fieldPath"), "must be a valid path");
}

void validate_rule_fields(struct validator *validator, tree *schema)
{
    TREE_ELEMENTS (rule, tree_member(schema, RULES_KEY)) {
        size_t mark = validator_enter(validator, AT(RULES_KEY "[%zu]", rule_index));
        check_fields(validator, schema, rule);
        validator_leave(validator, mark);
    }
}

struct costly {
    uint64_t cost;
    char *path;
};

struct walk {
    struct validator *validator;
    uint64_t total;
    VECTOR(struct costly) costly; /* what takes a hundredth of the whole budget, or more */
};

/* What follows from the schemas above one. */
struct surroundings {
    uint64_t count;  /* of the values that it may be about, or UNBOUNDED */
    size_t unpaired; /* the length of the path of the outermost list that has no keys, or 0 */
};

static void refuse_cost(struct validator *validator, const char *field, const char *what,
                        uint64_t cost, uint64_t limit)
{
    double factor = (double)cost / (double)limit;
    field_error(validator, FIELD_FORBIDDEN, field,
                "%s exceeds budget by factor of %sx (try simplifying the rule, or adding maxItems, "
                "maxProperties, and maxLength where arrays, maps, and strings are declared)",
                what, factor > 100 ? "more than 100" : AT("%.*f", factor < 1.5 ? 6 : 1, factor));
}

/* `field` is "rule" or "messageExpression", which runs `count` times. */
static void check_expression(struct walk *self, tree *rule, const char *field,
                             struct compiled_expression expression, uint64_t count)
{
    if (expression.problem)
        field_invalid(self->validator, field, rule, expression.problem);
    if (!expression.program)
        return;
    uint64_t cost = cost_times(cel_program_estimate(expression.program), count);
    if (cost > MOST_FOR_ONE)
        refuse_cost(self->validator, field, AT("estimated %s cost", field), cost, MOST_FOR_ONE);
    self->total = cost_add(self->total, cost);
    if (cost >= MOST_FOR_ALL / 100)
        VECTOR_PUSH(
            &self->costly,
            (struct costly){cost, string_format("%s.%s", self->validator->path.data, field)});
}

static void check_rule(struct walk *self, tree *rule, const struct compiled_rule *compiled,
                       struct surroundings around)
{
    struct validator *validator = self->validator;
    check_expression(self, rule, "rule", compiled->rule, around.count);
    check_expression(self, rule, "messageExpression", compiled->message, 1);
    const struct cel_program *program = compiled->rule.program;
    bool is_transition = program && cel_program_uses(program, RULE_OLD_SELF);
    if (is_transition && around.unpaired) {
        AUTO_FREE char *why =
            string_format("oldSelf cannot be used on the uncorrelatable portion of the schema "
                          "within %.*s",
                          (int)around.unpaired, validator->path.data);
        field_invalid(validator, "rule", tree_get(rule, "rule"), why);
    }
    if (!is_transition && tree_get(rule, "optionalOldSelf"))
        field_invalid(validator, "optionalOldSelf", tree_get(rule, "optionalOldSelf"),
                      "may not be set if oldSelf is not used in rule");
}

static void check_rules(struct walk *self, tree *schema, bool is_resource,
                        struct surroundings around)
{
    SCOPED(compiled_schema_free) struct compiled_schema store = {0};
    const struct compiled_rules *compiled = compiled_rules(
        &store, schema, is_resource, release_for_new_expressions(self->validator->request));
    if (compiled->type->is_hidden) {
        field_error(self->validator, FIELD_INTERNAL, RULES_KEY,
                    "internal error: failed to construct type information for " RULES_KEY
                    " rules: unable to convert structural schema to CEL declarations");
        return;
    }
    if (around.count == UNBOUNDED)
        around.count = CEL_LARGEST_REQUEST / (compiled->type->least_json + 1);
    TREE_ELEMENTS (rule, tree_member(schema, RULES_KEY)) {
        size_t mark = validator_enter(self->validator, AT(RULES_KEY "[%zu]", rule_index));
        check_rule(self, rule, &compiled->rules[rule_index], around);
        validator_leave(self->validator, mark);
    }
}

static struct surroundings inside(const struct walk *self, tree *schema, struct surroundings around)
{
    bool is_list = tree_member(schema, "items");
    if (is_list && !around.unpaired && !schema_lists_as(schema, "map"))
        around.unpaired = self->validator->path.size;
    if (!is_list && !tree_member(schema, "additionalProperties"))
        return around;
    tree *most = tree_member(schema, is_list ? "maxItems" : "maxProperties");
    around.count =
        !most || around.count == UNBOUNDED
            ? UNBOUNDED
            : MIN(cost_times(around.count, MAX(tree_as_integer(most), 0)), UNBOUNDED - 1);
    return around;
}

/* `step` leads to the schema. It is "" for the root. */
static void visit(struct walk *self, const char *step, tree *schema, struct surroundings around)
{
    if (!tree_is_object(schema))
        return;
    size_t mark = validator_enter(self->validator, step);
    struct surroundings within = inside(self, schema, around);
    visit(self, "additionalProperties", tree_member(schema, "additionalProperties"), within);
    if (tree_is_object(tree_member(schema, "properties"))) {
        TREE_MEMBERS (name, property, tree_member(schema, "properties"))
            visit(self, AT("properties[%s]", name), property, within);
    }
    visit(self, "items", tree_member(schema, "items"), within);
    if (tree_length(tree_member(schema, RULES_KEY)))
        check_rules(self, schema, !*step || schema_says(schema, "x-kubernetes-embedded-resource"),
                    around);
    validator_leave(self->validator, mark);
}

static int by_falling_cost(const void *a, const void *b)
{
    const struct costly *first = a, *second = b;
    return (first->cost < second->cost) - (first->cost > second->cost);
}

void validate_rule_expressions(struct validator *validator, tree *schema)
{
    enum { MOST_NAMED = 4 };
    struct walk self = {.validator = validator};
    visit(&self, "", schema, (struct surroundings){.count = 1});
    VECTOR_SORT(&self.costly, by_falling_cost);
    VECTOR_EACH (costly, &self.costly) {
        if (self.total > MOST_FOR_ALL && costly < self.costly.items + MOST_NAMED)
            field_error(validator, FIELD_FORBIDDEN, costly->path + validator->path.size + 1,
                        "contributed to estimated rule cost total exceeding cost limit for entire "
                        "OpenAPIv3 schema");
        free(costly->path);
    }
    free(self.costly.items);
    if (self.total > MOST_FOR_ALL)
        refuse_cost(validator, "",
                    RULES_KEY " estimated rule cost total for entire OpenAPIv3 schema", self.total,
                    MOST_FOR_ALL);
}
