#include "scenario/writes.h"

#include "common/kube/names.h"
#include "scenario/objects.h"

#define CHOOSING_KEYS PICKING_KEYS ",matches,count"

bool parse_create(struct parse_state *state, struct step *step)
{
    return objects_create(state->reading, step->node, "default-scheduler", STORE_REPLACING);
}

enum step_result take_create(struct step_context *steps, struct step *step)
{
    return done_if(objects_create(&steps->reading, step->node,
                                  steps->run->judge->options.scheduler_name, STORE_NEW));
}

enum step_result take_apply(struct step_context *steps, struct step *step)
{
    return done_if(objects_create(&steps->reading, step->node,
                                  steps->run->judge->options.scheduler_name, STORE_APPLYING));
}

/* `keys` are the step's own. `labels` chooses objects unless it is among them. */
static bool parse_target(const struct reading *reading, struct step *step, const char *keys)
{
    const struct yaml *member;
    bool labels_pick = !text_in_list(TEXT("labels"), keys);
    AUTO_FREE char *all = string_format("%s,%s" CHOOSING_KEYS, keys, labels_pick ? "labels," : "");
    if (!reading_mapping_with_resource(reading, step->node, all, &member))
        return false;
    if (!member)
        return reading_fail(reading, step->node, "say which object, as in \"pod: p\"");
    return target_read(reading, step->node, member, labels_pick, &step->target) &&
           reading_count(reading, yaml_get(step->node, "count"), &step->target.count);
}

/* Gives the objects that the step is to act on. Only with `may_find_none` will none do. */
static bool pick(const struct reading *reading, const struct step *step, bool may_find_none,
                 object_list *picked)
{
    const struct target *target = &step->target;
    const struct resource *resource = target_resource(reading->api, target);
    if (!resource)
        return reading_fail(reading, step->node, "%s is no longer served", target->resource);
    *picked = target_pick(reading->api, target);
    if (picked->count >= (size_t)MAX(target->count, !may_find_none))
        return true;
    AUTO_BUFFER words = {0};
    target_describe(target, &words);
    const char *more = target->matches ? " to match" : "";
    if (picked->count)
        return reading_fail(reading, step->node, "%lld of %s%s are needed, and there %s %zu",
                            (long long)target->count, words.data, more,
                            picked->count == 1 ? "is" : "are", picked->count);
    return reading_fail(reading, step->node, "there %s no %s%s",
                        target_is_pattern(target) ? "are" : "is", words.data, more);
}

static bool call_on(const struct reading *reading, struct own_call own, const struct object *object,
                    tree *body)
{
    AUTO_TREE *sent = tree_copy(body);
    if (own.resource->type && string_equal(own.method, "PATCH"))
        objects_make_strategic(sent, object);
    if (string_equal(own.subresource, "binding"))
        tree_set_string(sent, "metadata.name", object->name);
    AUTO_BUFFER json = {0};
    tree_print(&json, sent);
    own.name = object->name;
    own.body = buffer_text(&json);
    return fakeapi_call(reading->api, own, reading->error);
}

/* On each object that the target picks. Only the deletion of a pattern may find none. */
static bool call(const struct reading *reading, const struct step *step, const char *method,
                 const char *subresource, tree *body)
{
    const struct target *target = &step->target;
    SCOPED(object_list_free) object_list picked = {0};
    if (!pick(reading, step, string_equal(method, "DELETE") && target_is_pattern(target), &picked))
        return false;
    struct own_call own = {AUTHOR_SCENARIO,   method, target_resource(reading->api, target),
                           target->namespace, NULL,   subresource,
                           .body = NO_TEXT};
    VECTOR_EACH (object, &picked)
        if (!call_on(reading, own, *object, body))
            return reading_blame(reading, step->node);
    return true;
}

static bool patch(const struct reading *reading, const struct step *step, bool is_sent)
{
    AUTO_TREE *changes = objects_read_patch(reading, step->node, step->target.namespace);
    return changes && (!is_sent || call(reading, step, "PATCH", NULL, changes));
}

/* What the subject is to create or to change cannot be patched yet, so only its fields are checked.
 */
bool parse_patch(struct parse_state *state, struct step *step)
{
    const struct reading *reading = state->reading;
    const struct target *target = &step->target;
    const struct yaml *labels = yaml_get(step->node, "labels");
    if (!parse_target(reading, step, OBJECT_FIELDS))
        return false;
    if (labels && labels->kind == YAML_SCALAR && target_is_pattern(target) &&
        !yaml_get(step->node, "where"))
        return reading_fail(reading, labels,
                            "in a patch \"labels\" are set; write them as a mapping to set them on "
                            "all, or say \"where\" to choose by them");
    SCOPED(object_list_free) object_list there = target_pick(reading->api, target);
    bool is_there = there.count && !target_is_pattern(target);
    return (is_there || matching_check_fields(reading, yaml_get(step->node, "with"),
                                              target_resource(reading->api, target)->type)) &&
           patch(reading, step, is_there);
}

enum step_result take_patch(struct step_context *steps, struct step *step)
{
    return done_if(patch(&steps->reading, step, true));
}

bool parse_amend(struct parse_state *state, struct step *step)
{
    static const char *const fixed[] = {"kind", "apiVersion", "metadata.name", "metadata.namespace",
                                        "metadata.uid"};
    const struct reading *reading = state->reading;
    if (!parse_target(reading, step, "with"))
        return false;
    const struct yaml *with = yaml_get(step->node, "with");
    if (!with || with->kind != YAML_MAPPING)
        return reading_fail(reading, step->node, "\"amend\" needs a mapping under \"with\"");
    AUTO_BUFFER json = {0};
    yaml_to_json(&json, with);
    ARRAY_EACH (path, fixed)
        if (json_get(buffer_text(&json), *path).size)
            return reading_fail(reading, with, "%s cannot be amended", *path);
    enum json_kind metadata = json_kind(json_get(buffer_text(&json), "metadata"));
    return metadata == JSON_ABSENT || metadata == JSON_OBJECT ||
           reading_fail(reading, with, "metadata must be a mapping");
}

enum step_result take_amend(struct step_context *steps, struct step *step)
{
    SCOPED(object_list_free) object_list picked = {0};
    if (!pick(&steps->reading, step, false, &picked))
        return STEP_STUCK;
    AUTO_BUFFER json = {0};
    yaml_to_json(&json, yaml_get(step->node, "with"));
    AUTO_TREE *changes = tree_parse(buffer_text(&json));
    VECTOR_EACH (object, &picked) {
        AUTO_TREE *amended = tree_merge_patch(tree_parse((*object)->json), changes);
        buffer_truncate(&json, 0);
        tree_print(&json, amended);
        store_put(fakeapi_store(steps->reading.api), (*object)->collection, buffer_text(&json),
                  true, AUTHOR_SCENARIO);
    }
    return STEP_DONE;
}

bool parse_delete(struct parse_state *state, struct step *step)
{
    const struct reading *reading = state->reading;
    step->word = "Background";
    return parse_target(reading, step, "propagation,grace") &&
           reading_choice(reading, yaml_get(step->node, "propagation"),
                          "Background,Foreground,Orphan", &step->word) &&
           reading_duration(reading, yaml_get(step->node, "grace"), &step->span);
}

enum step_result take_delete(struct step_context *steps, struct step *step)
{
    AUTO_TREE *options = tree_format("{'propagationPolicy':%s,'gracePeriodSeconds':%lld}",
                                     step->word, (long long)(step->span / SECOND));
    return done_if(call(&steps->reading, step, "DELETE", NULL, options));
}

bool parse_bind(struct parse_state *state, struct step *step)
{
    const struct reading *reading = state->reading;
    const struct yaml *node = yaml_get(step->node, "node");
    if (step->node->kind == YAML_MAPPING &&
        (!node || !(yaml_get(step->node, "pod") || yaml_get(step->node, "pods"))))
        return reading_fail(reading, step->node, "\"bind\" needs a pod and a node");
    return parse_target(reading, step, "node") && reading_string(reading, node, &step->word);
}

enum step_result take_bind(struct step_context *steps, struct step *step)
{
    AUTO_TREE *binding = tree_format("{'target':{'name':%s}}", step->word);
    return done_if(call(&steps->reading, step, "POST", "binding", binding));
}
