#include "explore/fault_targets.h"

#include "common/json/scan.h"
#include "common/kube/names.h"

typedef bool line_test(const struct line *line);

static struct text node_of(const struct line *line)
{
    return json_get_word(line_new_object(line), "spec.nodeName");
}

static bool is_about(const struct line *line, const char *resource)
{
    return text_is(line_resource(line), resource);
}

static bool is_event(const struct line *line)
{
    return line->section == SECTION_STEPS && *line->about;
}

static bool is_deletion(const struct line *line)
{
    return text_is(line_verb(line), "delete");
}

static bool brings_node(const struct line *line)
{
    return is_about(line, "nodes") && line_new_object(line).size;
}

static bool brings_bound_pod(const struct line *line)
{
    return is_about(line, "pods") && node_of(line).size;
}

static bool brings_pending_pod(const struct line *line)
{
    return is_event(line) && is_about(line, "pods") && line_new_object(line).size &&
           !node_of(line).size;
}

/* The index of a line that passes the test, or their count. */
static size_t pick_line(struct builder *builder, line_test *test)
{
    const struct plan *plan = builder->plan;
    size_t chosen = plan->lines.count, count = 0;
    for (size_t i = 0; i < plan->lines.count; i++)
        if (test(plan->lines.items[i]) && builder_prefers(builder, 1, &count))
            chosen = i;
    return chosen;
}

static const struct line *line_at(const struct builder *builder, size_t index)
{
    return index < builder->plan->lines.count ? builder->plan->lines.items[index] : NULL;
}

/* Moves to just before such a line, and gives it; or NULL. */
static const struct line *go_to(struct builder *builder, line_test *test)
{
    builder->position = pick_line(builder, test);
    return line_at(builder, builder->position);
}

/* Moves to some time after a line, and after the start. */
static void go_past(struct builder *builder, size_t index)
{
    while (line_at(builder, index + 1) && line_at(builder, index + 1)->section == SECTION_GIVEN)
        index++;
    builder->position = index + 1 + builder_below(builder, builder->plan->lines.count - index);
}

static void go_on(struct builder *builder, size_t most)
{
    size_t position = builder->position + 1 + builder_below(builder, most);
    builder->position = MIN(position, builder->plan->lines.count);
}

static void close_later(struct builder *builder)
{
    go_on(builder, builder_chance(builder, 50) ? 5 : 5 + builder->plan->lines.count / 4);
    builder_close(builder);
}

/* "namespace=default name=p". The caller frees it. */
static char *match_pod(const struct line *line)
{
    struct text key = line_key(line);
    return string_format("namespace=%.*s name=%.*s", TEXT_ARG(name_group(key)),
                         TEXT_ARG(name_version(key)));
}

static bool disturb_stream(struct builder *builder)
{
    const struct line *line = go_to(builder, is_event);
    if (!line)
        return false;
    AUTO_FREE char *resource = text_copy(line_resource(line));
    if (!builder_disturb_stream(builder, resource))
        return false;
    close_later(builder);
    return true;
}

static bool interrupt(struct builder *builder)
{
    go_to(builder, is_event);
    return builder_interrupt(builder);
}

static void step_over(struct builder *builder)
{
    go_on(builder, 1);
}

static bool disturb_bind(struct builder *builder)
{
    const struct line *line = go_to(builder, brings_pending_pod);
    if (!line)
        return false;
    AUTO_FREE char *pod = match_pod(line);
    AUTO_FREE char *match = string_format("resource=pods/binding %s", pod);
    if (!builder_disturb_request(builder, "pause,status,reset,latency", match, step_over))
        return false;
    close_later(builder);
    return true;
}

/* The subject places pods too, so a node that has none in the recording may still be busy. */
static bool recreate_node(struct builder *builder)
{
    size_t index = pick_line(builder, builder_chance(builder, 70) ? brings_bound_pod : brings_node);
    const struct line *line = line_at(builder, index);
    if (!line || !builder_allows(builder, "recreate-node"))
        return false;
    struct text node = brings_node(line) ? line_key(line) : node_of(line);
    go_past(builder, index);
    builder_fault(builder, "recreate-node name=%.*s", TEXT_ARG(node));
    return true;
}

static bool recreate_pod(struct builder *builder)
{
    size_t index = pick_line(builder, brings_bound_pod);
    const struct line *line = line_at(builder, index);
    const struct line *other = line_at(builder, pick_line(builder, brings_node));
    if (!line || !other || !builder_allows(builder, "recreate-pod"))
        return false;
    AUTO_FREE char *pod = match_pod(line);
    struct text node = builder_chance(builder, 35) ? node_of(line) : line_key(other);
    go_past(builder, index);
    bool is_hidden = builder_disturb_stream(builder, "pods");
    builder_fault(builder, "recreate-pod %s node=%.*s", pod, TEXT_ARG(node));
    if (is_hidden)
        builder_close(builder);
    return true;
}

static bool disturb_collection(struct builder *builder)
{
    AUTO_FREE char *match =
        string_format("verb=%s", builder_one_of(builder, "delete,get,patch").text);
    if (!go_to(builder, is_deletion) ||
        !builder_disturb_request(builder, "pause,status,reset,latency", match, step_over))
        return false;
    /* Soon, as it holds up the canaries too. */
    go_on(builder, 3);
    builder_close(builder);
    return true;
}

static bool misanswer_scope(struct builder *builder)
{
    if (!builder_allows(builder, "scope-error"))
        return false;
    builder->section = SECTION_FAULTS;
    builder_fault(builder, "scope-error code=400");
    return true;
}

const struct action scheduler_fault_targets[] = {
    {4, NULL, disturb_stream}, {3, NULL, disturb_bind}, {3, NULL, recreate_node},
    {3, NULL, recreate_pod},   {1, NULL, interrupt},    {0},
};

const struct action collector_fault_targets[] = {
    {5, NULL, disturb_stream},
    {4, NULL, disturb_collection},
    {1, NULL, misanswer_scope},
    {1, NULL, interrupt},
    {0},
};
