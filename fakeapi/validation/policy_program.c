#include "fakeapi/validation/policy_program.h"

#include "fakeapi/validation/cel_definition.h"

#define KIND(kind) (1U << (kind))

static const struct part {
    const char *list, *key;
    const char *wanted; /* how a message names the types that it may have; NULL for any */
    unsigned kinds;     /* those types */
    bool has_variables, has_authorizer;
} parts[PART_COUNT] = {
    {"matchConditions", "expression", "bool", KIND(CEL_BOOL), false, true},
    {"variables", "expression", NULL, 0, true, true},
    {"validations", "expression", "bool", KIND(CEL_BOOL), true, true},
    {"validations", "messageExpression", "string", KIND(CEL_STRING), true, false},
    {"auditAnnotations", "valueExpression", "one of [string null_type]",
     KIND(CEL_STRING) | KIND(CEL_NULL), true, true},
};

/* Adds the comma-separated fields, which are all of one type. */
static void add_fields(struct cel_arena *arena, struct cel_type *object, const char *names,
                       const struct cel_type *type)
{
    TEXT_EACH (name, text_of(names), ',') {
        const char *key = cel_printf(arena, "%.*s", TEXT_ARG(name));
        cel_type_add_field(arena, object, key, (struct cel_field){key, type});
    }
}

/* An object with these comma-separated strings, to which more may be added. */
static struct cel_type *object_of(struct cel_arena *arena, const char *name, const char *strings)
{
    struct cel_type *object = cel_type_object(arena, cel_printf(arena, "kubernetes.%s", name));
    add_fields(arena, object, strings, cel_type_of(CEL_STRING));
    return object;
}

static const struct cel_type *list_of(struct cel_arena *arena, const struct cel_type *element)
{
    return cel_type_holding(arena, CEL_LIST, NULL, element);
}

static const struct cel_type *map_of(struct cel_arena *arena, const struct cel_type *element)
{
    return cel_type_holding(arena, CEL_MAP, cel_type_of(CEL_STRING), element);
}

static const struct cel_type *request_type(struct cel_arena *arena)
{
    const struct cel_type *strings = list_of(arena, cel_type_of(CEL_STRING));
    struct cel_type *user = object_of(arena, "UserInfo", "username,uid");
    add_fields(arena, user, "groups", strings);
    add_fields(arena, user, "extra", map_of(arena, strings));
    struct cel_type *request = object_of(arena, "AdmissionRequest",
                                         "subResource,requestSubResource,name,namespace,operation");
    add_fields(arena, request, "kind,requestKind",
               object_of(arena, "GroupVersionKind", "group,version,kind"));
    add_fields(arena, request, "resource,requestResource",
               object_of(arena, "GroupVersionResource", "group,version,resource"));
    add_fields(arena, request, "userInfo", user);
    add_fields(arena, request, "dryRun", cel_type_of(CEL_BOOL));
    add_fields(arena, request, "options", cel_type_of(CEL_DYN));
    return request;
}

/* "UID" is Kubernetes' own misspelling. */
static const struct cel_type *namespace_type(struct cel_arena *arena)
{
    const struct cel_type *string = cel_type_of(CEL_STRING), *time = cel_type_of(CEL_TIMESTAMP);
    struct cel_type *metadata =
        object_of(arena, "NamespaceMetadata", "name,generateName,namespace,UID,resourceVersion");
    add_fields(arena, metadata, "labels,annotations", map_of(arena, string));
    add_fields(arena, metadata, "creationTimestamp,deletionTimestamp", time);
    add_fields(arena, metadata, "deletionGracePeriodSeconds,generation", cel_type_of(CEL_INT));
    add_fields(arena, metadata, "finalizers", list_of(arena, string));
    struct cel_type *spec = object_of(arena, "NamespaceSpec", "");
    add_fields(arena, spec, "finalizers", list_of(arena, string));
    struct cel_type *condition =
        object_of(arena, "NamespaceCondition", "status,type,message,reason");
    add_fields(arena, condition, "lastTransitionTime", time);
    struct cel_type *status = object_of(arena, "NamespaceStatus", "phase");
    add_fields(arena, status, "conditions", list_of(arena, condition));
    struct cel_type *namespace = object_of(arena, "Namespace", "");
    add_fields(arena, namespace, "metadata", metadata);
    add_fields(arena, namespace, "spec", spec);
    add_fields(arena, namespace, "status", status);
    return namespace;
}

/* What later expressions know of a variable's type: only scalars, and lists and maps of them. */
static const struct cel_type *declared(struct cel_arena *arena, const struct cel_type *type)
{
    if (type->kind == CEL_LIST || type->kind == CEL_MAP)
        return cel_type_holding(arena, type->kind, type->key ? declared(arena, type->key) : NULL,
                                declared(arena, type->element));
    return cel_type_of(type->kind <= CEL_TIMESTAMP ? type->kind : CEL_DYN);
}

static void release_program(void *program)
{
    cel_program_free(program);
}

static struct policy_expression compile(struct cel_arena *arena, const struct part *part,
                                        const struct cel_environment *environment, tree *entry)
{
    struct policy_expression expression = {entry, .source = tree_string(entry, part->key)};
    if (!text_trim(text_of(expression.source)).size)
        return expression;
    AUTO_BUFFER problems = {0};
    struct cel_program *program = cel_compile(environment, text_of(expression.source), &problems);
    cel_adopt(arena, program, release_program);
    if (program && part->wanted && !(part->kinds & KIND(cel_program_type(program)->kind))) {
        buffer_printf(&problems, "must evaluate to %s but got ", part->wanted);
        cel_type_print(&problems, cel_program_type(program));
    }
    if (problems.size)
        expression.problem = cel_keep(arena, &problems).data;
    else
        expression.program = program;
    return expression;
}

static void release_tree(void *spec)
{
    tree_release(spec);
}

struct policy_program *policy_program_new(tree *spec, int minor)
{
    struct policy_program *program = NEW(struct policy_program);
    struct cel_arena *arena = &program->arena;
    cel_adopt(arena, tree_retain(spec), release_tree);
    const struct cel_type *dyn = cel_type_of(CEL_DYN), *request = request_type(arena),
                          *namespace = namespace_type(arena);
    struct cel_type *variables = object_of(arena, "variables", "");
    for (enum policy_part index = 0; index < PART_COUNT; index++) {
        const struct part *part = &parts[index];
        bool has_variables = part->has_variables && tree_length(tree_member(spec, "variables"));
        /* No expression can spell an empty name. */
        const struct cel_variable known[POLICY_VARIABLE_COUNT] = {
            {"object", dyn},
            {"oldObject", dyn},
            {"request", request},
            {"namespaceObject", namespace},
            {tree_member(spec, "paramKind") ? "params" : "", dyn},
            {has_variables ? "variables" : "", variables},
            {part->has_authorizer ? "authorizer" : "", cel_type_of(CEL_AUTHORIZER)},
            {part->has_authorizer ? "authorizer.requestResource" : "",
             cel_type_of(CEL_RESOURCE_CHECK)}};
        struct cel_environment environment = {minor, known, COUNT(known)};
        tree *entries = tree_member(spec, part->list);
        struct policy_expression *items = cel_allocate(arena, tree_length(entries), sizeof *items);
        program->parts[index] = (struct policy_expressions){items, tree_length(entries)};
        TREE_ELEMENTS (entry, entries) {
            items[entry_index] = compile(arena, part, &environment, entry);
            const struct cel_program *compiled = items[entry_index].program;
            if (index == PART_VARIABLES)
                add_fields(arena, variables, tree_string(entry, "name"),
                           compiled ? declared(arena, cel_program_type(compiled)) : dyn);
        }
    }
    return program;
}

void policy_program_free(struct policy_program *program)
{
    cel_arena_free(&program->arena);
    free(program);
}

void validate_policy_expressions(struct validator *validator, tree *spec)
{
    struct policy_program *program =
        policy_program_new(spec, release_for_new_expressions(validator->request));
    for (enum policy_part index = 0; index < PART_COUNT; index++) {
        const struct part *part = &parts[index];
        VECTOR_EACH (expression, &program->parts[index]) {
            struct field_path field = field_path_format(
                "%s[%td].%s", part->list, expression - program->parts[index].items, part->key);
            if (text_starts(text_of(expression->problem), "program instantiation"))
                field_error(validator, FIELD_INTERNAL, field.text, "%s", expression->problem);
            else if (expression->problem)
                field_invalid(validator, field.text, tree_member(expression->entry, part->key),
                              expression->problem);
        }
    }
    policy_program_free(program);
}
