#include "checks/judge.h"

#include "checks/canary.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/watch/watches.h"

#include <assert.h>

#define POLL_PERIOD SECOND

void judge_list_checks(const struct check_set *set, bool heals, struct buffer *out)
{
    for (const struct check *const *check = set->checks; *check; check++)
        if (heals || !(*check)->needs_healing)
            buffer_printf(out, "%s,", (*check)->name);
}

bool judge_check_options(const struct check_set *set, const struct judge_options *options,
                         struct error *error)
{
    AUTO_BUFFER known = {0};
    judge_list_checks(set, options->heals, &known);
    TEXT_EACH (name, text_of(options->checks), ',')
        if (!text_in_list(name, buffer_string(&known)))
            return fail_unknown(error, "check for this role", name, buffer_string(&known));
    return true;
}

static bool is_wanted(const struct judge *judge, const struct check *check)
{
    const struct judge_options *options = &judge->options;
    if (check->needs_healing && !options->heals)
        return false;
    if (options->checks && !text_in_list(text_of(check->name), options->checks))
        return false;
    if (text_in_list(text_of(check->name), options->unclaimed))
        return false;
    return !check->can_run || check->can_run(judge);
}

bool judge_runs(const struct judge *judge, const char *check)
{
    VECTOR_EACH (running, &judge->checks)
        if (string_equal(running->check->name, check))
            return true;
    return false;
}

static void disturb(struct judge *judge)
{
    nanoseconds now = fakeapi_clock(judge->api)->now;
    if (judge->disturbed < 0 || now - judge->disturbed > LONGEST_BACKOFF)
        judge->first_disturbed = now;
    judge->disturbed = now;
    judge->lag.returns_by = now + LONGEST_BACKOFF;
}

static void on_answer(void *context, const struct request *request)
{
    struct judge *judge = context;
    int code = request->answer.code;
    bool has_waited = fakeapi_clock(judge->api)->now - request->arrived > judge->options.grace;
    /* What we do not support is no more the subject's doing than a fault is. */
    bool is_unsupported = code == 501 || code == 415 || code == 406;
    /* Nor are a real cluster's outages, limits and roles, or anybody's webhooks. */
    bool is_real =
        (fakeapi_is_proxy(judge->api) || request->is_answered_for_webhook) && !request->spoiled_by;
    bool is_denied =
        is_real && (code == 403 || (request_is_write(request) && (code == 400 || code == 422)));
    is_unsupported |= is_denied || (is_real && (code >= 500 || code == 401 || code == 429));
    if (request->author != AUTHOR_SUBJECT || !(request->spoiled_by || has_waited || is_unsupported))
        return;
    judge->is_forbidden |= is_denied && !request->is_housekeeping;
    if (!request->is_housekeeping)
        disturb(judge);
    else if (!string_equal(request->resource->storage, "events"))
        judge->lease_disturbed = fakeapi_clock(judge->api)->now;
}

static void on_fault(void *judge, const struct fault *fault, UNUSED const char *target)
{
    if (fault->kind->ends_watches)
        disturb(judge);
}

static bool is_judged_collection(const struct judge *judge, const struct collection *collection)
{
    const char *judged = judge->set->collections;
    return judge->set->fingerprint && collection &&
           (!judged || text_in_list(text_of(collection_name(collection)), judged));
}

/* Whether a check is waiting for the object, or for anything to be shown. */
static bool is_awaited(const struct judge *judge, const struct object *object)
{
    VECTOR_EACH (running, &judge->checks)
        if (running->state->pending.withheld || pending_has(&running->state->pending, object->uid))
            return true;
    return false;
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct judge *judge = context;
    const struct object *object = change->object;
    if (judge->is_stale || !is_judged_collection(judge, object->collection))
        return;
    judge->is_stale = change->type != CHANGE_MODIFIED || !judge->set->is_heartbeat ||
                      is_awaited(judge, object) ||
                      !judge->set->is_heartbeat(change->previous, object);
}

static void on_shown(void *context, const struct request *request, UNUSED enum change_type type,
                     struct object *object)
{
    struct judge *judge = context;
    if (!judge->is_stale && request->author == AUTHOR_SUBJECT)
        judge->is_stale =
            is_judged_collection(judge, object->collection) && is_awaited(judge, object);
}

static void on_list_or_watch(void *context, const struct request *request)
{
    struct judge *judge = context;
    judge->is_stale |= request->author == AUTHOR_SUBJECT &&
                       (request->verb == VERB_LIST || request->verb == VERB_WATCH) &&
                       is_judged_collection(judge, request->collection);
}

bool judge_is_obstructed(const struct judge *judge)
{
    if (faults_have_paused(fakeapi_faults(judge->api), NULL) || judge->is_forbidden ||
        fakeapi_is_out_of_sight(judge->api))
        return true;
    VECTOR_EACH (each, faults_all(fakeapi_faults(judge->api))) {
        const struct fault *fault = *each;
        bool refuses = fault->kind->refuses && fault->is_active && !fault_is_spent(fault);
        /* After disorder inside a stream, no cache can be expected to be right. */
        if (fault->fired && (fault->kind->is_out_of_contract || refuses))
            return true;
    }
    return watches_are_held(judge->api, AUTHOR_SUBJECT, NULL);
}

static void poll_checks(struct judge *judge, bool enforces)
{
    judge->is_stale = false;
    judge->oldest_due = NEVER;
    VECTOR_EACH (running, &judge->checks) {
        if (!running->check->poll || judge_has_failed(judge, running->check->name))
            continue;
        struct pending *pending = &running->state->pending;
        pending_begin(pending);
        running->check->poll(running->state, enforces);
        pending_end(pending);
        judge->oldest_due = MIN(judge->oldest_due, pending->oldest);
    }
}

static bool has_work_to_press(const struct judge *judge)
{
    VECTOR_EACH (running, &judge->checks) {
        const struct pending *pending = &running->state->pending;
        if (pending->due && !judge_has_failed(judge, running->check->name) &&
            (running->check->prods || judge_is_overdue(judge, pending->oldest)))
            return true;
    }
    return false;
}

bool judge_is_waiting(struct judge *judge)
{
    judge->is_deadline_off = judge_is_obstructed(judge);
    bool enforces = !judge->is_deadline_off;
    if (!enforces)
        disturb(judge);
    if (judge->is_stale || (enforces && has_work_to_press(judge)))
        poll_checks(judge, enforces);
    nanoseconds oldest = judge->oldest_due;
    /* With its deadline off, the subject still gets as long to do the work. */
    judge->is_waiting = oldest != NEVER && (enforces || fakeapi_clock(judge->api)->now -
                                                                MAX(oldest, judge->progressed) <
                                                            judge->options.deadline);
    return judge->is_waiting;
}

struct counts judge_counts(const struct judge *judge, const struct running_check *running)
{
    struct counts counts = {0};
    counts_add(&counts, &running->state->counts);
    pending_count(&running->state->pending, &counts,
                  judge->is_deadline_off ? "a fault or a refusal had turned the deadline off"
                                         : "its deadline had not passed yet");
    if (running->check->count)
        running->check->count(running->state, &counts);
    return counts;
}

void judge_finish(struct judge *judge)
{
    judge->is_deadline_off = judge_is_obstructed(judge);
    poll_checks(judge, false);
}

bool judge_has_deadlines(const struct judge *judge)
{
    VECTOR_EACH (running, &judge->checks)
        if (running->check->poll)
            return true;
    return false;
}

/* A fault stands in the way for as long as it lasts, which no event tells. */
static void poll(void *context)
{
    struct judge *judge = context;
    if (fakeapi_clock(judge->api)->now - judge->progressed >= POLL_PERIOD)
        judge_is_waiting(judge);
    timer_after(fakeapi_clock(judge->api), &judge->poll, POLL_PERIOD);
}

struct judge *judge_new(struct fakeapi *api, const struct check_set *set,
                        struct judge_options options)
{
    static const struct observer observer = {.on_change = on_change,
                                             .on_request = on_list_or_watch,
                                             .on_answer = on_answer,
                                             .on_listed = on_list_or_watch,
                                             .on_shown = on_shown,
                                             .on_fault = on_fault};
    struct judge *judge = NEW(struct judge);
    *judge = (struct judge){
        .set = set,
        .options = options,
        .api = api,
        .journal = journal_new(api),
        .view = {.api = api,
                 .collections = set->collections,
                 .fingerprint = set->fingerprint,
                 .counts_hidden = set->counts_hidden},
        .lag = {.api = api, .collections = set->collections},
        .is_stale = true,
        .disturbed = -1,
        .lease_disturbed = -1,
        .poll = {.fire = poll, .context = judge},
    };
    view_start(&judge->view);
    lag_start(&judge->lag);
    fakeapi_observe(api, &observer, judge);
    if (set->start)
        judge->shared = set->start(judge);
    for (const struct check *const *check = set->checks; *check; check++) {
        if (!is_wanted(judge, *check))
            continue;
        assert((*check)->state_size >= sizeof(struct check_state));
        assert(!(*check)->poll == !(*check)->undone);
        struct check_state *state = memory_allocate((*check)->state_size);
        state->judge = judge;
        VECTOR_PUSH(&judge->checks, (struct running_check){*check, state});
        fakeapi_observe(api, &(*check)->observer, state);
    }
    return judge;
}

void judge_free(struct judge *judge)
{
    if (!judge)
        return;
    VECTOR_EACH (running, &judge->checks) {
        fakeapi_ignore(judge->api, running->state);
        if (running->check->clear)
            running->check->clear(running->state);
        counts_free(&running->state->counts);
        pending_free(&running->state->pending);
        free(running->state);
    }
    failure_list_free(&judge->failures);
    difference_list_free(&judge->differences);
    if (judge->set->stop)
        judge->set->stop(judge->shared);
    view_stop(&judge->view);
    lag_stop(&judge->lag);
    journal_free(judge->journal);
    fakeapi_ignore(judge->api, judge);
    timer_stop(fakeapi_clock(judge->api), &judge->poll);
    free(judge->checks.items);
    free(judge->barriers.items);
    free(judge);
}

void judge_begin(struct judge *judge)
{
    assert(!judge->has_begun);
    judge->has_begun = true;
    judge->is_stale = true;
    judge->progressed = fakeapi_clock(judge->api)->now;
    journal_begin(judge->journal);
    judge_barrier(judge);
    timer_after(fakeapi_clock(judge->api), &judge->poll, POLL_PERIOD);
}

void judge_barrier(struct judge *judge)
{
    VECTOR_PUSH(&judge->barriers, fakeapi_clock(judge->api)->now);
}

void judge_restarted(struct judge *judge)
{
    view_forget(&judge->view);
    lag_forget(&judge->lag);
    judge->is_stale = true;
    if (judge->set->forget)
        judge->set->forget(judge->shared);
    disturb(judge);
}

nanoseconds judge_recent_stall(const struct judge *judge)
{
    const struct clock *clock = fakeapi_clock(judge->api);
    return clock->now - clock->stall_end < LONGEST_BACKOFF ? clock->stall_length : 0;
}

bool judge_has_failed(const struct judge *judge, const char *check)
{
    VECTOR_EACH (failure, &judge->failures)
        if (string_equal(failure->check, check))
            return true;
    return false;
}

void judge_add_failure(struct judge *judge, struct failure failure)
{
    if (judge_has_failed(judge, failure.check)) {
        failure_free(&failure);
        return;
    }
    if (!judge->failures.count) {
        judge->stall_before_failure = judge_recent_stall(judge);
        judge->has_lost_before_failure = fakeapi_lost_fields(judge->api)->count;
    }
    journal_tell_faults(judge->journal, &failure.lines);
    journal_finish(judge->journal, &failure);
    VECTOR_PUSH(&judge->failures, failure);
    judge->is_stale = true; /* nothing is waited for on that check's behalf any more */
    if (judge->on_failure)
        judge->on_failure(judge->context, &judge->failures.items[judge->failures.count - 1]);
}

void judge_fail(struct judge *judge, const char *check, story *lines, const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    judge_add_failure(judge, (struct failure){.check = string_copy(check),
                                              .message = buffer_take(&message),
                                              .lines = *lines});
}

bool judge_ignores(const struct judge *judge, const struct object *object)
{
    /* The canaries of `sync` and `heal` are a scenario's own questions. */
    return canary_is(object->name) && (!judge->has_begun || !judge->options.is_scenario ||
                                       string_equal(object->name, IDENTIFYING_CANARY));
}

nanoseconds judge_known_by(const struct judge *judge, nanoseconds earliest)
{
    nanoseconds known = earliest - judge->options.grace;
    VECTOR_EACH (barrier, &judge->barriers)
        if (*barrier <= earliest)
            known = MAX(known, *barrier - CANARY_SETTLING);
    return lag_level_by(&judge->lag, known);
}

bool judge_is_overdue(const struct judge *judge, nanoseconds since)
{
    nanoseconds start = MAX(since + judge->lag.longest_delay, judge->progressed);
    /* Backing off doubles, so it lasts about as long as the trouble did. */
    if (judge->disturbed >= 0)
        start = MAX(start, judge->disturbed +
                               MIN(judge->disturbed - judge->first_disturbed, LONGEST_BACKOFF));
    return judge->has_begun && fakeapi_clock(judge->api)->now - start >= judge->options.deadline;
}
