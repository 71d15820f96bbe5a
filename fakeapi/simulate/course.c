#include "fakeapi/simulate/course.h"

static const struct {
    const char *annotation;
    enum course course;
} turns[] = {{"kubetape/unready-after", COURSE_UNREADY},
             {"kubetape/succeeds-after", COURSE_SUCCEEDED},
             {"kubetape/fails-after", COURSE_FAILED}};

static bool has_unknown_turn(struct text annotations)
{
    JSON_MEMBERS (each, annotations) {
        bool is_unknown = text_starts(each.key, "kubetape/") && text_contains(each.key, "-after");
        ARRAY_EACH (turn, turns)
            is_unknown &= !text_is(each.key, turn->annotation);
        if (is_unknown)
            return true;
    }
    return false;
}

static bool is_of_job(const struct object *pod)
{
    return json_find(json_get(pod->metadata, "ownerReferences"), "kind", "Job").size;
}

enum course course_of(const struct object *pod, nanoseconds now)
{
    nanoseconds at[COURSE_MISSPELT] = {0, NEVER, NEVER, NEVER, NEVER}, began = now;
    struct text annotations = json_get(pod->metadata, "annotations");
    if (has_unknown_turn(annotations))
        return COURSE_MISSPELT;
    bool has_end = false;
    ARRAY_EACH (turn, turns) {
        struct text value = json_word(json_member(annotations, text_of(turn->annotation)));
        struct error ignored;
        if (value.data && !text_is(value, "never") &&
            !duration_parse(value, &at[turn->course], &ignored))
            return COURSE_MISSPELT;
        has_end |= value.data && turn->course != COURSE_UNREADY;
    }
    if (!has_end && is_of_job(pod))
        at[COURSE_SUCCEEDED] = 2 * SECOND;
    int64_t deadline = json_get_integer(pod->json, "spec.activeDeadlineSeconds", 0);
    if (deadline > 0)
        at[COURSE_OVERDUE] = MIN(deadline, NEVER / SECOND) * SECOND;
    enum course end = COURSE_SUCCEEDED;
    for (enum course other = COURSE_FAILED; other <= COURSE_OVERDUE; other++)
        if (at[other] < at[end])
            end = other;
    /* It is seen to run before it ends. */
    bool is_running = text_is(json_get_word(pod->json, "status.phase"), "Running");
    if (is_running)
        time_parse(json_get_word(pod->json, "status.startTime"), &began);
    if (is_running && now - began >= at[end])
        return end;
    return now - began >= at[COURSE_UNREADY] ? COURSE_UNREADY : COURSE_READY;
}

bool course_depends_on_time(const struct object *pod)
{
    return text_contains(json_get(pod->metadata, "annotations"), "\"kubetape/") || is_of_job(pod) ||
           json_get(pod->json, "spec.activeDeadlineSeconds").size;
}

void course_explain(enum course course, tree *pod)
{
    if (course == COURSE_OVERDUE) {
        tree_set_string(pod, "status.reason", "DeadlineExceeded");
        tree_set_string(pod, "status.message", "the pod has run past its activeDeadlineSeconds");
    } else if (course == COURSE_MISSPELT) {
        tree_set_string(pod, "status.reason", "InvalidAnnotation");
        tree_set_string(pod, "status.message",
                        "the annotations are kubetape/succeeds-after, fails-after and "
                        "unready-after, and each needs a duration such as 30s, or never");
    }
}
