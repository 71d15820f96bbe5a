#include "checks/controller/convergence.h"

#include "fakeapi/faults/faults.h"

/* "its second create of pods". The caller frees it. */
static char *describe_request(const struct fault *fault)
{
    static const char *const ordinals[] = {"first", "second", "third", "fourth", "fifth"};
    int64_t nth = MAX(fault->nth, 1);
    AUTO_FREE char *ordinal = nth <= (int64_t)COUNT(ordinals)
                                  ? string_copy(ordinals[nth - 1])
                                  : string_format("no. %lld", (long long)nth);
    return string_format("its %s %s of %s", ordinal, fault->verbs, fault->resources);
}

/* A clause for the faults that a sweep uses; the fault's own words for any other. */
static void describe_fault(struct buffer *out, const struct fault *fault)
{
    const char *kind = fault->kind->name, *resources = fault->resources;
    AUTO_FREE char *request = fault->verbs && resources ? describe_request(fault) : NULL;
    if (string_equal(kind, "restart") && request)
        buffer_printf(out, "the subject crashed %s %s", fault->commits ? "after" : "at", request);
    else if (string_equal(kind, "restart"))
        buffer_add(out, "the subject was restarted");
    else if (string_equal(kind, "status") && request && fault->commits)
        buffer_printf(out, "the answer to %s was lost", request);
    else if (string_equal(kind, "status") && request)
        buffer_printf(out, "%s was refused %lld time%s", request, (long long)fault->fired,
                      noun_ending(fault->fired));
    else if (string_equal(kind, "conflict") && request)
        buffer_printf(out, "%s met a conflict", request);
    else if (string_equal(kind, "pause") && request)
        buffer_printf(out, "%s%s was slow", fault->commits ? "the answer to " : "", request);
    else if (string_equal(kind, "hold"))
        buffer_printf(out, "the events of %s came late", resources ? resources : "all resources");
    else if (string_equal(kind, "gap"))
        buffer_printf(out, "the subject missed events of %s",
                      resources ? resources : "all resources");
    else if (string_equal(kind, "stale-list"))
        buffer_printf(out, "a list of %s was old", resources ? resources : "each resource");
    else
        buffer_printf(out, "there was the fault '%s'", fault->text);
}

static void describe_difference(struct buffer *out, const struct difference *difference)
{
    const char *object = difference->object, *clean = difference->clean;
    if (*difference->field)
        buffer_printf(out, "%s of %s is %s, and without faults %s", difference->field, object,
                      difference->actual, clean);
    else if (string_equal(difference->actual, "absent"))
        buffer_printf(out, "%s is missing", object);
    else if (string_equal(clean, "absent"))
        buffer_printf(out, "%s should not be there", object);
    else
        buffer_printf(out, "there are %s of %s, and without faults %s", difference->actual, object,
                      clean);
}

/* `object` is such as "pod default/web-0". Nothing is told of a group. */
static void tell_of(const struct judge *judge, const char *object, story *lines)
{
    struct text key = text_of(object);
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(judge->api), text_cut(&key, ' '));
    if (resource)
        journal_tell_object(judge->journal, resource->storage, key.data, lines);
}

void convergence_judge(struct judge *judge, difference_list *differences, bool has_work)
{
    VECTOR_EACH (running, &judge->checks) {
        if (running->check != &converges_check)
            continue;
        if (has_work || differences->count)
            running->state->counts.judged++;
        else
            counts_pass_over(&running->state->counts, "the subject writes nothing without faults");
    }
    if (!differences->count)
        return;
    AUTO_BUFFER message = {0};
    describe_difference(&message, differences->items);
    if (differences->count > 1)
        buffer_printf(&message, " (and %zu more)", differences->count - 1);
    VECTOR_EACH (fault, faults_all(fakeapi_faults(judge->api))) {
        if ((*fault)->fired) {
            buffer_add(&message, "; ");
            describe_fault(&message, *fault);
        }
    }
    difference_list_free(&judge->differences);
    judge->differences = *differences;
    *differences = (difference_list){0};
    story lines = {0};
    tell_of(judge, judge->differences.items[0].object, &lines);
    journal_tell_latest(judge->journal, &lines);
    judge_fail(judge, converges_check.name, &lines, "%s", message.data);
}

const struct check converges_check = {
    .name = "converges",
    .weight = WEIGHT_FULL,
    .needs_healing = true,
    .state_size = sizeof(struct check_state),
};
