#include "scenario/invariants.h"

#include "cel/cel.h"
#include "common/kube/names.h"

static bool compile(const struct reading *reading, struct invariant *invariant)
{
    const struct catalog *catalog = fakeapi_catalog(reading->api);
    AUTO_BUFFER plurals = {0};
    catalog_list_plurals(catalog, &plurals);
    SCOPED(string_list_free) string_list names = {0};
    struct map known = {0};
    TEXT_EACH (plural, buffer_text(&plurals), ',') {
        AUTO_FREE char *name = text_copy(plural);
        if (strstr(invariant->rule, name) && catalog_find_word(catalog, plural) &&
            !map_put(&known, plural, &known))
            VECTOR_PUSH(&names, string_copy(name));
    }
    map_clear(&known, NULL);
    AUTO_FREE struct cel_variable *variables =
        memory_resize(NULL, names.count + 1, sizeof(*variables));
    for (size_t i = 0; i < names.count; i++)
        variables[i] = (struct cel_variable){names.items[i], cel_type_of(CEL_DYN)};
    AUTO_BUFFER problems = {0};
    invariant->program = cel_compile(&(struct cel_environment){CEL_NEWEST, variables, names.count},
                                     text_of(invariant->rule), &problems);
    struct text rest = buffer_text(&problems), first = text_cut(&rest, '\n');
    if (!invariant->program)
        return reading_fail(reading, invariant->node, "%.*s", TEXT_ARG(first));
    bool uses_any = false;
    for (size_t i = 0; i < names.count; i++) {
        bool is_used = cel_program_uses(invariant->program, i);
        const struct resource *resource = catalog_find_word(catalog, text_of(names.items[i]));
        VECTOR_PUSH(&invariant->collections, string_copy(is_used ? resource->storage : ""));
        uses_any |= is_used;
    }
    return uses_any || reading_fail(reading, invariant->node,
                                    "this rule names no resource, such as pods, so it cannot fail");
}

bool invariants_read(const struct reading *reading, const struct yaml *list,
                     invariant_list *invariants)
{
    if (!list)
        return true;
    if (!reading_list(reading, list))
        return false;
    YAML_EACH (node, list) {
        VECTOR_PUSH(invariants, (struct invariant){.node = node});
        struct invariant *invariant = &invariants->items[invariants->count - 1];
        bool is_long = node->kind == YAML_MAPPING;
        if (is_long && !yaml_get(node, "rule"))
            return reading_fail(reading, node,
                                "an invariant is a rule, in quotes if it has \": \", or a mapping "
                                "with a \"rule\" and a \"message\"");
        if ((is_long && !reading_mapping(reading, node, "rule,message")) ||
            !reading_string(reading, is_long ? yaml_get(node, "rule") : node, &invariant->rule) ||
            !reading_string(reading, yaml_get(node, "message"), &invariant->message) ||
            !compile(reading, invariant))
            return false;
    }
    return true;
}

void invariants_free(invariant_list *invariants)
{
    VECTOR_EACH (invariant, invariants) {
        cel_program_free(invariant->program);
        string_list_free(&invariant->collections);
    }
    free(invariants->items);
}

static void put_tree(struct map *trees, const struct object *object)
{
    if (!text_starts(text_of(object->name), CANARY_NAME))
        tree_release(map_put(trees, text_of(object->key), tree_parse(object->json)));
}

static struct map *trees_of(struct invariant_watch *watch, const char *collection)
{
    struct map_entry *slot = map_slot(&watch->trees, text_of(collection));
    if (!slot->value) {
        slot->value = NEW(struct map);
        STORE_EACH (each, store_collection(fakeapi_store(watch->api), collection))
            if (each.object)
                put_tree(slot->value, each.object);
    }
    return slot->value;
}

static struct breach test(struct invariant_watch *watch, const struct invariant *invariant)
{
    AUTO_CEL_RUN run = {0};
    size_t count = invariant->collections.count;
    AUTO_FREE struct cel_value *values = memory_resize(NULL, count, sizeof(*values));
    for (size_t i = 0; i < count; i++) {
        values[i] = CEL_EMPTY_LIST;
        if (*invariant->collections.items[i])
            MAP_EACH (entry, trees_of(watch, invariant->collections.items[i]))
                cel_list_push(&run, &values[i], cel_from_json(&run, entry->value, NULL));
    }
    struct cel_value result = cel_evaluate(&run, invariant->program, values).value;
    if (result.kind == CEL_ERROR)
        return (struct breach){invariant, text_copy(result.text)};
    if (result.kind != CEL_BOOL)
        return (struct breach){invariant, string_copy("it gives neither true nor false")};
    return (struct breach){result.truth ? NULL : invariant, NULL};
}

static bool uses(const struct invariant *invariant, const char *collection)
{
    VECTOR_EACH (used, &invariant->collections)
        if (string_equal(*used, collection))
            return true;
    return false;
}

/* `collection` is NULL for all. */
static struct breach test_those_of(struct invariant_watch *watch, const char *collection)
{
    struct breach breach = {0};
    VECTOR_EACH (invariant, watch->invariants)
        if (!breach.invariant && (!collection || uses(invariant, collection)))
            breach = test(watch, invariant);
    return breach;
}

bool invariants_start(struct invariant_watch *watch, const struct reading *reading)
{
    struct breach breach = test_those_of(watch, NULL);
    AUTO_FREE char *problem = breach.problem;
    if (problem)
        return reading_fail(reading, breach.invariant->node,
                            "the invariant cannot be evaluated: %s", problem);
    return !breach.invariant || reading_fail(reading, breach.invariant->node,
                                             "the invariant is broken by what is given");
}

struct breach invariants_see(struct invariant_watch *watch, const struct change *change)
{
    const struct object *object = change->object;
    struct map *trees = map_get(&watch->trees, text_of(collection_name(object->collection)));
    if (!trees || text_starts(text_of(object->name), CANARY_NAME))
        return (struct breach){0};
    if (change->type == CHANGE_DELETED)
        tree_release(map_remove(trees, text_of(object->key)));
    else
        put_tree(trees, object);
    watch->was_tested |= change->author == AUTHOR_SUBJECT;
    return test_those_of(watch, collection_name(object->collection));
}

static void release_tree(void *object)
{
    tree_release(object);
}

static void free_trees(void *trees)
{
    map_clear(trees, release_tree);
    free(trees);
}

void invariants_stop(struct invariant_watch *watch)
{
    map_clear(&watch->trees, free_trees);
}
