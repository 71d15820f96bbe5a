#include "scenario/condition.h"

#include "checks/canary.h"
#include "common/kube/names.h"
#include "common/kube/quantity.h"

#define TIMING_KEYS "within,never,for,count"
#define OBJECT_KEYS "labels,gone,bound,unschedulable,matches," TIMING_KEYS
#define REQUEST_KEYS "request,code,since," TIMING_KEYS
#define DELIVERY_KEYS "delivered,type,since," TIMING_KEYS
#define FAULT_KEYS "fired," TIMING_KEYS
#define DEFAULT_SPAN (15 * SECOND)

static bool parse_timing(const struct reading *reading, const struct yaml *node,
                         struct condition *condition)
{
    static const char *const keys[] = {
        [TIMING_WITHIN] = "within", [TIMING_NEVER] = "never", [TIMING_FOR] = "for"};
    const struct yaml *given = NULL;
    condition->span = DEFAULT_SPAN;
    for (enum timing timing = 0; timing < COUNT(keys); timing++) {
        const struct yaml *member = yaml_get(node, keys[timing]);
        if (member && given)
            return reading_fail(reading, member, "\"%s\" and \"%s\" exclude each other", given->key,
                                member->key);
        if (member) {
            given = member;
            condition->timing = timing;
        }
    }
    return reading_duration(reading, given, &condition->span) &&
           reading_count(reading, yaml_get(node, "count"), &condition->count);
}

static bool parse_pattern(const struct reading *reading, const struct yaml *node,
                          const struct yaml *member, struct condition *condition)
{
    const char *text = NULL, *since = "action";
    condition->is_delivery = string_equal(member->key, "delivered");
    if (!reading_mapping(reading, node, condition->is_delivery ? DELIVERY_KEYS : REQUEST_KEYS) ||
        !reading_string(reading, member, &text) ||
        !reading_count(reading, yaml_get(node, "code"), &condition->code) ||
        !reading_choice(reading, yaml_get(node, "type"), "ADDED,MODIFIED,DELETED",
                        &condition->event_type) ||
        !reading_choice(reading, yaml_get(node, "since"), "action,start", &since))
        return false;
    condition->counts_from_start = string_equal(since, "start");
    condition->pattern = fault_parse_pattern(text, reading->error);
    return (condition->pattern &&
            fault_check_resources(condition->pattern, fakeapi_catalog(reading->api),
                                  reading->error)) ||
           reading_blame(reading, member);
}

/* A field that is misspelt would never match, and so would never break a `never`. */
static bool check_fields(const struct reading *reading, const struct yaml *node,
                         const struct type *type)
{
    if (!node || !type || !type->fields.count || type->is_union || node->kind != YAML_MAPPING)
        return true;
    YAML_EACH (member, node) {
        const struct field *field = type_field(type, text_of(member->key));
        if (!field && !text_in_list(text_of(member->key), "kind,apiVersion"))
            return reading_fail(reading, member, "%s has no field \"%s\"",
                                strrchr(type->name, '.') + 1, member->key);
        if (!field || field->kind != VALUE_MESSAGE)
            continue;
        if (field->shape != FIELD_LIST && field->shape != FIELD_MAP) {
            if (!check_fields(reading, member, field->type))
                return false;
            continue;
        }
        YAML_EACH (element, member)
            if (!check_fields(reading, element, field->type))
                return false;
    }
    return true;
}

static bool parse_objects(const struct reading *reading, const struct yaml *node,
                          const struct yaml *member, struct condition *condition)
{
    const struct yaml *labels = yaml_get(node, "labels"), *matches = yaml_get(node, "matches");
    const struct yaml *unschedulable = yaml_get(node, "unschedulable");
    const char *selector_text = NULL, *only_true;
    if (!reading_target(reading, member, &condition->target) ||
        !reading_string(reading, labels, &selector_text) ||
        !reading_string(reading, yaml_get(node, "bound"), &condition->bound) ||
        !reading_bool(reading, yaml_get(node, "gone"), &condition->is_gone) ||
        !reading_bool(reading, unschedulable, &condition->is_unschedulable) ||
        (!condition->is_unschedulable &&
         !reading_choice(reading, unschedulable, "true", &only_true)))
        return false;
    if (!selector_parse_labels(text_of(selector_text), &condition->labels, reading->error))
        return reading_blame(reading, labels);
    if (matches && matches->kind != YAML_MAPPING)
        return reading_fail(reading, matches,
                            "\"matches\" must be a mapping: the part of the object that matters");
    AUTO_BUFFER json = {0};
    if (matches)
        yaml_to_json(&json, matches);
    condition->matches = tree_parse(buffer_text(&json));
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(reading->api), text_of(member->key));
    condition->is_secret = string_equal(resource->storage, "secrets");
    if (yaml_get(node, "never") && !check_fields(reading, matches, resource->type))
        return false;
    if (yaml_get(node, "never") && condition->is_secret &&
        tree_get(condition->matches, "stringData"))
        return reading_fail(reading, matches, "a Secret's stringData is stored as its data");
    /* "n" and "y" are likelier to name nodes. */
    bool truth;
    if (text_of(condition->bound).size > 1 && yaml_truth(text_of(condition->bound), &truth))
        condition->bound = truth ? "true" : "false";
    if ((condition->bound || unschedulable) && !string_equal(resource->storage, "pods"))
        return reading_fail(reading, member, "only a pod can be bound or unschedulable");
    return !condition->is_gone ||
           !(condition->bound || unschedulable || matches || condition->count) ||
           reading_fail(reading, member, "what is gone has nothing else to test");
}

bool condition_parse(const struct reading *reading, const struct yaml *node,
                     struct condition *condition)
{
    const struct yaml *member =
        yaml_get(node, "request") ? yaml_get(node, "request") : yaml_get(node, "delivered");
    bool ok;
    if (member)
        ok = parse_pattern(reading, node, member, condition);
    else if (yaml_get(node, "fired"))
        ok = reading_mapping(reading, node, FAULT_KEYS) &&
             reading_string(reading, yaml_get(node, "fired"), &condition->fault_name);
    else
        ok = reading_mapping_with_resource(reading, node, "request,delivered,fired," OBJECT_KEYS,
                                           &member) &&
             (member ? parse_objects(reading, node, member, condition)
                     : reading_fail(reading, node,
                                    "say what this is about: an object, as in \"pod: p\", or "
                                    "\"request\", \"delivered\" or \"fired\""));
    return ok && parse_timing(reading, node, condition);
}

void condition_free(struct condition *condition)
{
    target_free(&condition->target);
    selector_free(&condition->labels);
    json_object_put(condition->matches);
    fault_free(condition->pattern);
}

void condition_see_request(struct condition *condition, const struct request *request,
                           bool is_answered)
{
    bool is_moment =
        condition->code ? is_answered && request->answer.code == condition->code : !is_answered;
    if (condition->pattern && !condition->is_delivery && is_moment && !canary_is(request->name))
        condition->seen += fault_matches_request(condition->pattern, request);
}

void condition_see_delivery(struct condition *condition, const struct request *request,
                            enum change_type type, const struct object *object)
{
    if (condition->is_delivery && !canary_is(object->name) &&
        (!condition->event_type || string_equal(condition->event_type, change_type_name(type))))
        condition->seen += fault_matches_watch(condition->pattern, request) &&
                           fault_matches_object(condition->pattern, object);
}

/* A server leaves out such a value of a field that is no pointer. */
static bool is_left_out(tree *wanted, const struct field *field)
{
    return field && field->shape == FIELD_VALUE &&
           text_in_list(text_of(json_object_to_json_string(wanted)), "false,0,\"\"");
}

static bool equals(tree *actual, tree *wanted, const struct field *field)
{
    if (!actual || !wanted)
        return !actual && (!wanted || is_left_out(wanted, field));
    struct text have = text_of(json_object_get_string(actual));
    struct text want = text_of(json_object_get_string(wanted));
    quantity had, wished;
    if (field && field->kind == VALUE_QUANTITY && quantity_parse(have, &had, NULL) &&
        quantity_parse(want, &wished, NULL))
        return had == wished;
    return json_object_equal(actual, wanted) || text_equal(have, want);
}

static bool contains(tree *actual, tree *wanted, const struct field *field);

/* `type` may be NULL. */
static bool contains_members(tree *actual, tree *wanted, const struct type *type)
{
    TREE_MEMBERS (key, value, wanted)
        if (!contains(tree_member(actual, key), value, type_field(type, text_of(key))))
            return false;
    return true;
}

/* Each element of a list must match some element; null stands for "absent", and [] for "empty".
 * `field` describes the value, or is NULL. */
static bool contains(tree *actual, tree *wanted, const struct field *field)
{
    if (tree_is_object(wanted) && field && field->shape == FIELD_MAP) {
        struct field of_value = *field;
        of_value.shape = FIELD_POINTER;
        TREE_MEMBERS (key, value, wanted)
            if (!contains(tree_member(actual, key), value, &of_value))
                return false;
        return true;
    }
    if (tree_is_object(wanted))
        return contains_members(actual, wanted, field ? field->type : NULL);
    if (!tree_is_array(wanted))
        return equals(actual, wanted, field);
    TREE_ELEMENTS (element, wanted) {
        bool is_found = false;
        TREE_ELEMENTS (candidate, actual)
            is_found |= contains(candidate, element, field);
        if (!is_found)
            return false;
    }
    return tree_length(wanted) || !tree_length(actual);
}

static bool passes(const struct condition *condition, const struct resource *resource,
                   const struct object *object)
{
    struct text node = json_get_word(object->json, "spec.nodeName"),
                bound = text_of(condition->bound);
    if (bound.size && (text_in_list(bound, "true,false") ? text_is(bound, "true") != (node.size > 0)
                                                         : !text_equal(bound, node)))
        return false;
    struct text scheduled =
        json_find(json_get(object->json, "status.conditions"), "type", "PodScheduled");
    if (condition->is_unschedulable &&
        !text_is(json_get_word(scheduled, "reason"), "Unschedulable"))
        return false;
    AUTO_TREE *actual = condition->matches ? tree_parse(object->json) : NULL;
    return !condition->matches || contains_members(actual, condition->matches, resource->type);
}

static bool selects(const struct condition *condition, const struct object *object)
{
    const struct target *target = &condition->target;
    return object && string_equal(object->namespace, target->namespace) &&
           (string_equal(target->name, "*") || string_equal(target->name, object->name)) &&
           !canary_is(object->name) && selector_matches_labels(&condition->labels, object->labels);
}

static object_list select_objects(const struct condition *condition, struct fakeapi *api)
{
    const struct target *target = &condition->target;
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(api), text_of(target->resource));
    SCOPED(object_list_free) object_list all = {0};
    if (resource && string_equal(target->name, "*"))
        all = store_list(store_collection(fakeapi_store(api), resource->storage));
    else if (target_object(api, target))
        object_list_add(&all, target_object(api, target));
    object_list selected = {0};
    VECTOR_EACH (object, &all)
        if (selects(condition, *object))
            object_list_add(&selected, *object);
    return selected;
}

bool condition_holds(const struct condition *condition, struct fakeapi *api)
{
    if (!condition->target.resource)
        return (condition->fault ? condition->fault->fired : condition->seen) >=
               MAX(condition->count, 1);
    SCOPED(object_list_free) object_list objects = select_objects(condition, api);
    if (condition->is_gone)
        return !objects.count;
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(api), text_of(condition->target.resource));
    size_t passing = 0;
    VECTOR_EACH (object, &objects)
        passing += passes(condition, resource, *object);
    if (condition->count || condition->timing == TIMING_NEVER)
        return passing >= (size_t)MAX(condition->count, 1);
    return passing >= MAX(objects.count, 1);
}

void condition_see_change(struct condition *condition, struct fakeapi *api,
                          const struct change *change)
{
    if (!condition->target.resource || condition->timing == TIMING_WITHIN || condition->was_broken)
        return;
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(api), text_of(condition->target.resource));
    if (!resource || !string_equal(resource->storage, collection_name(change->object->collection)))
        return;
    bool is_never = condition->timing == TIMING_NEVER;
    bool was_in = selects(condition, change->previous);
    bool is_in = change->type != CHANGE_DELETED && selects(condition, change->object);
    if (condition->is_gone) {
        condition->was_broken = is_never ? was_in && !is_in : is_in;
        return;
    }
    /* The others are looked at only if this one can have tipped the balance. */
    bool is_passing = is_in && passes(condition, resource, change->object);
    if (is_never ? is_passing : !is_passing && (was_in || is_in))
        condition->was_broken = condition_holds(condition, api) == is_never;
}

/* What `matches` asks of a Secret, without the values. */
static void describe_secret(struct buffer *out, tree *matches)
{
    AUTO_TREE *copy = tree_copy(matches);
    static const char *const places[] = {"data", "stringData", "metadata.annotations"};
    ARRAY_EACH (place, places) {
        tree *values = tree_get(copy, *place);
        if (tree_is_object(values)) {
            TREE_MEMBERS (key, value, values)
                if (value)
                    json_object_object_add(values, key, json_object_new_string("(hidden)"));
        } else if (values) {
            tree_set_string(copy, *place, "(hidden)");
        }
    }
    tree_print(out, copy);
}

static void describe_objects(const struct condition *condition, struct buffer *out)
{
    const struct target *target = &condition->target;
    AUTO_FREE char *key = name_key(target->namespace, target->name);
    AUTO_BUFFER tests = {0};
    if (condition->bound)
        buffer_printf(&tests, "%s%s", string_equal(condition->bound, "false") ? "unbound" : "bound",
                      text_in_list(text_of(condition->bound), "true,false") ? "" : " to ");
    if (text_ends(buffer_text(&tests), " to "))
        buffer_add(&tests, condition->bound);
    if (condition->is_unschedulable) {
        buffer_separate(&tests, " and ");
        buffer_add(&tests, "unschedulable");
    }
    if (condition->matches) {
        buffer_separate(&tests, " and ");
        buffer_add(&tests, "like ");
        if (condition->is_secret)
            describe_secret(&tests, condition->matches);
        else
            tree_print(&tests, condition->matches);
    }
    if (condition->count)
        buffer_printf(out, "%lld of ", (long long)condition->count);
    else if (condition->timing == TIMING_NEVER && string_equal(target->name, "*"))
        buffer_add(out, "any of ");
    buffer_printf(out, "%s %s to be %s", target->resource, key,
                  condition->is_gone ? "gone"
                  : tests.size       ? tests.data
                                     : "there");
}

char *condition_describe(const struct condition *condition)
{
    struct buffer out = {0};
    if (condition->target.resource)
        describe_objects(condition, &out);
    else if (condition->fault_name)
        buffer_printf(&out, "the fault %s to fire", condition->fault_name);
    else
        buffer_printf(&out, "%s '%s'", condition->is_delivery ? "a delivery" : "a request",
                      condition->pattern->text);
    if (condition->code)
        buffer_printf(&out, " answered %d", (int)condition->code);
    if (condition->count > 1 && !condition->target.resource)
        buffer_printf(&out, " %lld times", (long long)condition->count);
    return buffer_take(&out);
}

void condition_tell(const struct condition *condition, struct fakeapi *api,
                    const struct journal *journal, story *lines)
{
    const struct target *target = &condition->target;
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(api), text_of(target->resource));
    journal_tell_latest(journal, lines);
    if (resource) {
        AUTO_FREE char *key = name_key(target->namespace, target->name);
        journal_tell_object(journal, resource->storage, key, lines);
    }
}
