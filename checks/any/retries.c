#include "checks/any/retries.h"

#include "common/base/random.h"

#include <inttypes.h>

enum { REPEATS = 10, MOST_TRACKED = 10000 };
#define WINDOW (15 * SECOND)

struct state {
    struct check_state base;
    struct map attempts; /* by request */
};

struct attempts {
    nanoseconds times[REPEATS]; /* a ring */
    size_t count;
};

/* These say that the request itself is wrong. A 403, 404 or 422 may change with the cluster. */
static bool is_final(int code)
{
    return code == 400 || code == 405 || code == 413;
}

static void clear(void *state)
{
    map_clear(&((struct state *)state)->attempts, free);
}

static void on_answer(void *context, const struct request *request)
{
    struct state *state = context;
    if (request->author != AUTHOR_SUBJECT)
        return;
    state->base.counts.judged++;
    if (!is_final(request->answer.code))
        return;
    /* A real cluster's webhook refuses with 400 too, and may change its mind. */
    if (text_contains(buffer_text(&request->answer.document), "admission webhook"))
        return;
    if (state->attempts.count > MOST_TRACKED)
        clear(state);
    AUTO_FREE char *key = string_format("%s %s %" PRIx64, request->method, request->target,
                                        random_mix_text(0, buffer_text(&request->body)));
    struct map_entry *slot = map_slot(&state->attempts, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct attempts);
    struct attempts *attempts = slot->value;
    attempts->times[attempts->count++ % REPEATS] = request->arrived;
    nanoseconds span = request->arrived - attempts->times[attempts->count % REPEATS];
    if (attempts->count < REPEATS || span > WINDOW)
        return;
    AUTO_FREE char *target = request_printable_target(request);
    target[strcspn(target, "?")] = '\0';
    story lines = {0};
    journal_tell_latest(state->base.judge->journal, &lines);
    story_blame(&lines, line_of_request(request));
    judge_fail(state->base.judge, no_retry_loop_check.name, &lines,
               "%s %s was sent %d times in %s, although its answer, %d, cannot change",
               request->method, target, REPEATS, duration_format(span).text, request->answer.code);
}

const struct check no_retry_loop_check = {
    .name = "no-retry-loop",
    .symptom = "retry-loop",
    .weight = WEIGHT_ANY_ROLE,
    .state_size = sizeof(struct state),
    .observer.on_answer = on_answer,
    .clear = clear,
};
