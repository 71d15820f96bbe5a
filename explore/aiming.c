/* Aims faults at the moments of a recording that matter. */
#include "common/kube/names.h"
#include "explore/recording.h"

typedef bool line_test(const struct line *line);

static struct text manifest_of(const struct line *line)
{
    struct text json = text_of(line->json);
    return line->section == SECTION_GIVEN ? json : json_get(json, "create");
}

static struct text node_of(const struct line *line)
{
    return json_get_word(manifest_of(line), "spec.nodeName");
}

static bool is_about(const struct line *line, const char *resource)
{
    struct text about = text_of(line->about);
    return text_is(text_cut(&about, ' '), resource);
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
    return is_about(line, "nodes") && manifest_of(line).size;
}

static bool brings_bound_pod(const struct line *line)
{
    return is_about(line, "pods") && node_of(line).size;
}

static bool brings_pending_pod(const struct line *line)
{
    return is_event(line) && is_about(line, "pods") && manifest_of(line).size &&
           !node_of(line).size;
}

/* The index of a line that passes the test, or their count. */
static size_t pick_line(struct draft *draft, line_test *test)
{
    const struct plan *plan = draft->plan;
    size_t chosen = plan->lines.count, count = 0;
    for (size_t i = 0; i < plan->lines.count; i++)
        if (test(plan->lines.items[i]) && !draft_below(draft, ++count))
            chosen = i;
    return chosen;
}

static const struct line *line_at(const struct draft *draft, size_t index)
{
    return index < draft->plan->lines.count ? draft->plan->lines.items[index] : NULL;
}

/* Moves to just before such a line, and gives it; or NULL. */
static const struct line *go_to(struct draft *draft, line_test *test)
{
    return line_at(draft, draft->position = pick_line(draft, test));
}

/* Moves to some time after a line, and after the start. */
static void go_past(struct draft *draft, size_t index)
{
    while (line_at(draft, index + 1) && line_at(draft, index + 1)->section == SECTION_GIVEN)
        index++;
    draft->position = index + 1 + draft_below(draft, draft->plan->lines.count - index);
}

static void go_on(struct draft *draft, size_t most)
{
    size_t position = draft->position + 1 + draft_below(draft, most);
    draft->position = MIN(position, draft->plan->lines.count);
}

static void close_later(struct draft *draft)
{
    go_on(draft, draft_chance(draft, 50) ? 5 : 5 + draft->plan->lines.count / 4);
    draft_close(draft);
}

/* "namespace=default name=p". The caller frees it. */
static char *match_pod(const struct line *line)
{
    struct text key = text_of(strchr(line->about, ' ') + 1);
    return string_format("namespace=%.*s name=%.*s", TEXT_ARG(name_group(key)),
                         TEXT_ARG(name_version(key)));
}

static bool disturb_stream(struct draft *draft)
{
    const struct line *line = go_to(draft, is_event);
    struct text about = text_of(line ? line->about : NULL);
    AUTO_FREE char *resource = text_copy(text_cut(&about, ' '));
    if (!line || !draft_disturb_stream(draft, resource))
        return false;
    close_later(draft);
    return true;
}

static bool interrupt(struct draft *draft)
{
    go_to(draft, is_event);
    return draft_interrupt(draft);
}

static void step_over(struct draft *draft)
{
    go_on(draft, 1);
}

static bool disturb_bind(struct draft *draft)
{
    const struct line *line = go_to(draft, brings_pending_pod);
    if (!line)
        return false;
    AUTO_FREE char *pod = match_pod(line);
    AUTO_FREE char *match = string_format("resource=pods/binding %s", pod);
    if (!draft_disturb_request(draft, "pause,status,reset,latency", match, step_over))
        return false;
    close_later(draft);
    return true;
}

/* The subject places pods too, so a node that has none in the recording may still be busy. */
static bool recreate_node(struct draft *draft)
{
    size_t index = pick_line(draft, draft_chance(draft, 70) ? brings_bound_pod : brings_node);
    const struct line *line = line_at(draft, index);
    if (!line || !draft_allows(draft, "recreate-node"))
        return false;
    struct text node = brings_node(line) ? text_of(strchr(line->about, ' ') + 1) : node_of(line);
    go_past(draft, index);
    draft_fault(draft, "recreate-node name=%.*s", TEXT_ARG(node));
    return true;
}

static bool recreate_pod(struct draft *draft)
{
    size_t index = pick_line(draft, brings_bound_pod);
    const struct line *line = line_at(draft, index);
    const struct line *other = line_at(draft, pick_line(draft, brings_node));
    if (!line || !other || !draft_allows(draft, "recreate-pod"))
        return false;
    AUTO_FREE char *pod = match_pod(line);
    struct text node =
        draft_chance(draft, 35) ? node_of(line) : text_of(strchr(other->about, ' ') + 1);
    go_past(draft, index);
    bool is_hidden = draft_disturb_stream(draft, "pods");
    draft_fault(draft, "recreate-pod %s node=%.*s", pod, TEXT_ARG(node));
    if (is_hidden)
        draft_close(draft);
    return true;
}

static bool disturb_collection(struct draft *draft)
{
    AUTO_FREE char *match = string_format("verb=%s", draft_one_of(draft, "delete,get,patch").text);
    if (!go_to(draft, is_deletion) ||
        !draft_disturb_request(draft, "pause,status,reset,latency", match, step_over))
        return false;
    /* Soon, as it holds up the canaries too. */
    go_on(draft, 3);
    draft_close(draft);
    return true;
}

static bool misanswer_scope(struct draft *draft)
{
    if (!draft_allows(draft, "scope-error"))
        return false;
    draft->section = SECTION_FAULTS;
    draft_fault(draft, "scope-error code=400");
    return true;
}

static const struct move for_scheduler[] = {
    {4, NULL, disturb_stream}, {3, NULL, disturb_bind}, {3, NULL, recreate_node},
    {3, NULL, recreate_pod},   {1, NULL, interrupt},    {0},
};

static const struct move for_collector[] = {
    {5, NULL, disturb_stream},
    {4, NULL, disturb_collection},
    {1, NULL, misanswer_scope},
    {1, NULL, interrupt},
    {0},
};

void recording_disturb(struct draft *draft, const struct genome *genome)
{
    for (size_t i = 0; i < genome->count; i++) {
        draft->episode++;
        draft->random = genome->episodes[i];
        draft->section = SECTION_STEPS;
        draft_move(draft, draft->plan->role == ROLE_SCHEDULER ? for_scheduler : for_collector);
    }
}
