#include "scenario/condition.h"

#include "checks/canary.h"
#include "common/kube/names.h"

#define TIMING_KEYS "within,never,for,count,exactly,at-most"
#define OBJECT_KEYS PICKING_KEYS ",labels,gone,bound,unschedulable,matches," TIMING_KEYS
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
    return reading_duration(reading, given, &condition->span);
}

static bool parse_bounds(const struct reading *reading, const struct yaml *node,
                         struct condition *condition)
{
    const struct yaml *count = yaml_get(node, "count"), *exactly = yaml_get(node, "exactly");
    const struct yaml *most = yaml_get(node, "at-most");
    condition->least = -1;
    condition->most = -1;
    if (exactly && (count || most))
        return reading_fail(reading, exactly, "\"exactly\" goes with no other number");
    if (!reading_number(reading, exactly ? exactly : count, &condition->least) ||
        !reading_number(reading, exactly ? exactly : most, &condition->most))
        return false;
    if (!condition->least && !most)
        condition->most = 0;
    if (most && condition->most < condition->least)
        return reading_fail(reading, most, "\"at-most\" is less than \"count\"");
    return true;
}

static bool has_bounds(const struct condition *condition)
{
    return condition->least >= 0 || condition->most >= 0;
}

static bool is_within_bounds(const struct condition *condition, int64_t number)
{
    return number >= (has_bounds(condition) ? condition->least : 1) &&
           (condition->most < 0 || number <= condition->most);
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
    if (condition->code && (condition->code < 100 || condition->code > 599))
        return reading_fail(reading, yaml_get(node, "code"), "\"code\" must be from 100 to 599");
    condition->counts_from_start = string_equal(since, "start");
    condition->pattern = fault_parse_pattern(text, reading->error);
    return (condition->pattern &&
            fault_check_resources(condition->pattern, fakeapi_catalog(reading->api),
                                  reading->error)) ||
           reading_blame(reading, member);
}

static bool parse_objects(const struct reading *reading, const struct yaml *node,
                          const struct yaml *member, struct condition *condition)
{
    const struct yaml *unschedulable = yaml_get(node, "unschedulable");
    const char *only_true;
    if (!target_read(reading, node, member, true, &condition->target) ||
        !reading_string(reading, yaml_get(node, "bound"), &condition->bound) ||
        !reading_bool(reading, yaml_get(node, "gone"), &condition->is_gone) ||
        !reading_bool(reading, unschedulable, &condition->is_unschedulable) ||
        (!condition->is_unschedulable &&
         !reading_choice(reading, unschedulable, "true", &only_true)))
        return false;
    const struct resource *resource = target_resource(reading->api, &condition->target);
    if (reading->awaited && !condition->is_gone) {
        AUTO_FREE char *key = name_key(condition->target.namespace, condition->target.name);
        AUTO_FREE char *place = string_format("%s/%s", resource->storage, key);
        map_put(reading->awaited, text_of(place), reading->awaited);
    }
    /* "n" and "y" are likelier to name nodes. */
    bool truth;
    if (text_of(condition->bound).size > 1 && yaml_truth(text_of(condition->bound), &truth))
        condition->bound = truth ? "true" : "false";
    if ((condition->bound || unschedulable) && !string_equal(resource->storage, "pods"))
        return reading_fail(reading, member, "only a pod can be bound or unschedulable");
    return !condition->is_gone ||
           !(condition->bound || unschedulable || condition->target.matches) ||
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
    if (!ok || !parse_timing(reading, node, condition) || !parse_bounds(reading, node, condition))
        return false;
    if (condition->target.resource && !target_is_pattern(&condition->target) &&
        condition->least > 1)
        return reading_fail(reading, member, "one name is one object at most; put a \"*\" in it");
    return !condition->is_gone || !has_bounds(condition) ||
           reading_fail(reading, member, "what is gone has nothing else to test");
}

void condition_free(struct condition *condition)
{
    target_free(&condition->target);
    fault_free(condition->pattern);
    story_line_free(&condition->culprit);
}

static void blame(struct condition *condition, struct story_line culprit)
{
    story_line_free(&condition->culprit);
    condition->culprit = culprit;
}

/* Whether so many requests or deliveries are too many. */
static bool is_excess(const struct condition *condition, int64_t seen)
{
    if (condition->timing == TIMING_NEVER)
        return seen && is_within_bounds(condition, seen);
    return condition->most >= 0 && seen > condition->most;
}

/* Counts one more. Returns whether that is the first too many. */
static bool count_one(struct condition *condition)
{
    condition->seen++;
    return is_excess(condition, condition->seen) && !is_excess(condition, condition->seen - 1);
}

void condition_see_request(struct condition *condition, const struct request *request,
                           bool is_answered)
{
    /* One that has a code is about answers. */
    if (!condition->pattern || condition->is_delivery || is_answered != (condition->code != 0) ||
        canary_is(request->name) || !fault_matches_request(condition->pattern, request))
        return;
    if (is_answered && request->answer.code != condition->code)
        condition->other_code = request->answer.code;
    else if (count_one(condition))
        blame(condition, line_of_request(request));
}

void condition_see_delivery(struct condition *condition, const struct request *request,
                            enum change_type type, const struct object *object)
{
    if (!condition->is_delivery || canary_is(object->name) ||
        (condition->event_type && !string_equal(condition->event_type, change_type_name(type))) ||
        !fault_matches_watch(condition->pattern, request) ||
        !fault_matches_object(condition->pattern, object))
        return;
    if (count_one(condition))
        blame(condition, line_of_delivery(request, type, object));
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
    return matching_holds(condition->target.matches, resource, object);
}

static int64_t count_passing(const struct condition *condition, struct fakeapi *api,
                             const object_list *objects)
{
    const struct resource *resource = target_resource(api, &condition->target);
    int64_t passing = 0;
    VECTOR_EACH (object, objects)
        passing += passes(condition, resource, *object);
    return passing;
}

static int64_t count_seen(const struct condition *condition)
{
    return condition->fault ? condition->fault->fired : condition->seen;
}

void condition_begin(struct condition *condition)
{
    condition->is_tallied = false;
}

bool condition_holds(struct condition *condition, struct fakeapi *api)
{
    if (!condition->target.resource)
        return is_within_bounds(condition, count_seen(condition));
    if (!condition->is_tallied) {
        SCOPED(object_list_free) object_list objects = target_select(api, &condition->target);
        condition->selected = (int64_t)objects.count;
        condition->passing = count_passing(condition, api, &objects);
        condition->is_tallied = true;
    }
    if (condition->is_gone)
        return !condition->selected;
    if (has_bounds(condition) || condition->timing == TIMING_NEVER)
        return is_within_bounds(condition, condition->passing);
    return condition->passing >= MAX(condition->selected, 1);
}

/* `object` may be NULL, and `sign` is 1 or -1. */
static void tally(struct condition *condition, const struct resource *resource,
                  const struct object *object, int64_t sign)
{
    if (!object || !condition->is_tallied || !target_selects(&condition->target, object))
        return;
    condition->selected += sign;
    condition->passing += passes(condition, resource, object) ? sign : 0;
}

static bool is_broken_by(struct condition *condition, struct fakeapi *api,
                         const struct resource *resource, const struct change *change)
{
    bool is_never = condition->timing == TIMING_NEVER;
    bool was_in = target_selects(&condition->target, change->previous);
    bool is_in =
        change->type != CHANGE_DELETED && target_selects(&condition->target, change->object);
    if (condition->is_gone)
        return is_never ? was_in && !is_in : is_in;
    /* Only a change that can have tipped the balance is blamed. */
    bool is_passing = is_in && passes(condition, resource, change->object);
    bool can_tip = condition->most >= 0 ? was_in || is_in
                   : is_never           ? is_passing
                                        : !is_passing && (was_in || is_in);
    return can_tip && condition_holds(condition, api) == is_never;
}

void condition_see_change(struct condition *condition, struct fakeapi *api,
                          const struct change *change, const struct request *request)
{
    if (!condition->target.resource)
        return;
    const char *collection = collection_name(change->object->collection);
    /* The resource may now be another, or none. */
    condition->is_tallied &= !string_equal(collection, DEFINITIONS);
    const struct resource *resource = target_resource(api, &condition->target);
    if (!resource || !string_equal(resource->storage, collection))
        return;
    tally(condition, resource, change->previous, -1);
    tally(condition, resource, change->type == CHANGE_DELETED ? NULL : change->object, 1);
    if (condition->timing == TIMING_WITHIN || condition->was_broken)
        return;
    condition->was_broken = is_broken_by(condition, api, resource, change);
    if (condition->was_broken)
        blame(condition, line_of_cause(change, request));
}

/* "2", "exactly 2", "at most 2" or "from 1 to 2". */
static void describe_bounds(const struct condition *condition, struct buffer *out)
{
    long long least = condition->least, most = condition->most;
    if (most < 0)
        buffer_printf(out, "%lld", least);
    else if (least == most)
        buffer_printf(out, "exactly %lld", most);
    else if (least > 0)
        buffer_printf(out, "from %lld to %lld", least, most);
    else
        buffer_printf(out, "at most %lld", most);
}

static void describe_objects(const struct condition *condition, struct fakeapi *api,
                             struct buffer *out)
{
    const struct target *target = &condition->target;
    AUTO_BUFFER tests = {0};
    if (text_in_list(text_of(condition->bound), "true,false"))
        buffer_add(&tests, string_equal(condition->bound, "true") ? "bound" : "unbound");
    else if (condition->bound)
        buffer_printf(&tests, "bound to %s", condition->bound);
    if (condition->is_unschedulable) {
        buffer_separate(&tests, " and ");
        buffer_add(&tests, "unschedulable");
    }
    if (target->matches && target_resource(api, target)) {
        buffer_separate(&tests, " and ");
        buffer_add(&tests, "like ");
        matching_describe(target->matches, target_resource(api, target), &tests);
    }
    if (has_bounds(condition)) {
        describe_bounds(condition, out);
        buffer_add(out, " of ");
    } else if (condition->timing == TIMING_NEVER && target_is_pattern(target)) {
        buffer_add(out, "any of ");
    }
    target_describe(target, out);
    buffer_printf(out, " to be %s",
                  condition->is_gone ? "gone"
                  : tests.size       ? tests.data
                                     : "there");
}

char *condition_describe(const struct condition *condition, struct fakeapi *api)
{
    struct buffer out = {0};
    if (condition->target.resource)
        describe_objects(condition, api, &out);
    else if (condition->fault_name)
        buffer_printf(&out, "the fault %s to fire", condition->fault_name);
    else
        buffer_printf(&out, "%s '%s'", condition->is_delivery ? "a delivery" : "a request",
                      condition->pattern->text);
    if (condition->code)
        buffer_printf(&out, " answered %d", (int)condition->code);
    if (!condition->target.resource && (condition->least > 1 || condition->most >= 0)) {
        buffer_put(&out, ' ');
        describe_bounds(condition, &out);
        buffer_add(&out, MAX(condition->least, condition->most) == 1 ? " time" : " times");
    }
    return buffer_take(&out);
}

/* How an object fails the tests. */
static char *describe_shortfall(const struct condition *condition, const struct resource *resource,
                                const struct object *object)
{
    struct buffer out = {0};
    buffer_printf(&out, "%s ", object->name);
    if (!matching_holds(condition->target.matches, resource, object)) {
        buffer_add(&out, "has ");
        matching_describe_actual(condition->target.matches, resource, object, &out);
    } else if (json_word(object->node).size) {
        buffer_printf(&out, "is bound to %.*s", TEXT_ARG(json_word(object->node)));
    } else {
        buffer_add(&out, condition->is_unschedulable ? "has no such condition" : "is not bound");
    }
    return buffer_take(&out);
}

/* For a target that selects nothing. */
static char *describe_near_miss(const struct target *target, struct fakeapi *api)
{
    struct target wider = {target->resource, target->namespace, target->name, .owner = NULL};
    SCOPED(object_list_free) object_list named = target_select(api, &wider);
    if (!named.count)
        return string_copy("there is none");
    const struct object *object = named.items[0];
    if (selector_matches_labels(&target->labels, object->labels))
        return string_format("%s has no such owner", object->name);
    if (json_is_empty(object->labels))
        return string_format("%s has no labels", object->name);
    return string_format("%s has the labels %.*s", object->name, TEXT_ARG(object->labels));
}

/* For an object that should be gone. */
static char *describe_survivor(const struct object *object)
{
    struct text finalizers = json_get(object->metadata, "finalizers");
    if (!object_is_terminating(object))
        return string_format("%s is there, and not marked for deletion", object->name);
    if (json_is_empty(finalizers))
        return string_format("%s is marked for deletion", object->name);
    return string_format("%s is marked for deletion, and has the finalizers %.*s", object->name,
                         TEXT_ARG(finalizers));
}

/* For what is no object. */
static char *describe_count(const struct condition *condition)
{
    if (!count_seen(condition) && condition->other_code)
        return string_format("the last such request was answered %d", condition->other_code);
    return has_bounds(condition) ? string_format("it is %lld", (long long)count_seen(condition))
                                 : NULL;
}

char *condition_describe_actual(const struct condition *condition, struct fakeapi *api)
{
    const struct target *target = &condition->target;
    if (!target->resource)
        return describe_count(condition);
    SCOPED(object_list_free) object_list objects = target_select(api, target);
    int64_t passing = count_passing(condition, api, &objects);
    if (!objects.count)
        return condition->is_gone || condition->timing == TIMING_NEVER
                   ? NULL
                   : describe_near_miss(target, api);
    if (condition->is_gone)
        return condition->timing == TIMING_NEVER ? NULL : describe_survivor(objects.items[0]);
    if (has_bounds(condition) && passing)
        return string_format("there %s %lld", passing == 1 ? "is" : "are", (long long)passing);
    VECTOR_EACH (object, &objects)
        if (condition->timing != TIMING_NEVER &&
            !passes(condition, target_resource(api, target), *object))
            return describe_shortfall(condition, target_resource(api, target), *object);
    return NULL;
}

void condition_tell(const struct condition *condition, struct fakeapi *api,
                    const struct journal *journal, story *lines)
{
    enum { MOST_TOLD = 3 };
    const struct target *target = &condition->target;
    const struct resource *resource = target_resource(api, target);
    journal_tell_latest(journal, lines);
    if (condition->was_broken || (condition->pattern && is_excess(condition, condition->seen)))
        story_blame(lines, story_line_copy(&condition->culprit));
    if (!resource)
        return;
    AUTO_FREE char *key = name_key(target->namespace, target->name);
    if (!target_is_pattern(target)) {
        journal_tell_object(journal, resource->storage, key, lines);
        return;
    }
    SCOPED(object_list_free) object_list objects = target_select(api, target);
    for (size_t i = 0; i < MIN(objects.count, MOST_TOLD); i++)
        journal_tell_object(journal, resource->storage, objects.items[i]->key, lines);
}
