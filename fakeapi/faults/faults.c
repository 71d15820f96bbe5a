#include "fakeapi/faults/faults.h"

#include "fakeapi/faults/engine.h"
#include "fakeapi/request/state.h"
#include "fakeapi/watch/watch.h"
#include <assert.h>

static void resume_all(struct waiting_requests *queue, const struct fault *fault)
{
    /* Resuming one request frees no other, and can only add to the end. (A call to a webhook takes
     * up its waiter later, from a timer.) */
    struct request *request, *following;
    TAILQ_FOREACH_SAFE (request, queue, paused, following)
        if (request->paused_by == fault)
            faults_resume_request(request);
}

static void end_round(void *context)
{
    struct fault *fault = context;
    struct fakeapi *api = fault->api;
    assert(!api->store.readers);
    timer_stop(api->clock, &fault->end);
    if (!fault->is_active)
        return;
    fault->is_active = false;
    fault->ended = api->clock->now;
    if (fault->kind->on_end)
        fault->kind->on_end(fault);
    resume_all(&api->faults->paused, fault);
    watches_wake(api);
}

static void start_round(void *context)
{
    struct fault *fault = context;
    struct clock *clock = fault->api->clock;
    fault->has_begun = fault->is_active = true;
    fault->started = clock->now;
    fault->releases = 0;
    if (fault->lasts)
        timer_after(clock, &fault->end, fault->lasts);
    if (fault->every && !fault->api->faults->is_winding_down)
        timer_after(clock, &fault->repeat, fault->every);
    if (fault->kind->on_start)
        fault->kind->on_start(fault);
}

void fault_stop(struct fault *fault)
{
    fault->at = NEVER;
    timer_stop(fault->api->clock, &fault->repeat);
    end_round(fault);
}

static void withdraw(const struct fault *fault, struct delivery *delivery)
{
    if (delivery->delayed_by == fault) {
        delivery->due = 0;
        delivery->delayed_by = NULL;
    }
    for (size_t i = delivery->held_by.count; i--;)
        if (delivery->held_by.items[i] == fault)
            VECTOR_REMOVE(&delivery->held_by, i);
}

void fault_remove(struct fault *fault)
{
    struct fakeapi *api = fault->api;
    api->faults->disposed += fault->is_disposable && !fault->is_removed;
    fault->is_removed = true;
    fault_stop(fault);
    resume_all(&api->faults->slowed, fault);
    if (timer_is_set(&fault->revive)) {
        timer_stop(api->clock, &fault->revive);
        fault->revive.fire(fault);
    }
    struct watch *watch;
    TAILQ_FOREACH (watch, &api->watches, of_server)
        withdraw(fault, &watch->delivery);
    watches_wake(api);
}

/* Its place among those that hold the watch's next event, or NULL. */
static struct fault **hold_on(const struct watch *watch, const struct fault *fault)
{
    VECTOR_EACH (holder, &watch->delivery.held_by)
        if (*holder == fault && fault->is_active)
            return holder;
    return NULL;
}

static bool is_earlier(const struct delivery *a, const struct delivery *b)
{
    return a->happened != b->happened ? a->happened < b->happened : a->revision < b->revision;
}

char *fault_step(struct fault *fault)
{
    struct request *request;
    TAILQ_FOREACH (request, fault_queue(fault), paused) {
        if (request->paused_by == fault) {
            char *target = request_describe(request);
            faults_resume_request(request);
            return target;
        }
    }
    struct watch *watch, *oldest = NULL;
    TAILQ_FOREACH (watch, &fault->api->watches, of_server)
        if (hold_on(watch, fault) && (!oldest || is_earlier(&watch->delivery, &oldest->delivery)))
            oldest = watch;
    if (!oldest)
        return NULL;
    char *target = string_copy(oldest->delivery.target);
    size_t index = (size_t)(hold_on(oldest, fault) - oldest->delivery.held_by.items);
    VECTOR_REMOVE(&oldest->delivery.held_by, index);
    oldest->feed->pump(oldest);
    return target;
}

size_t fault_backlog(const struct fault *fault)
{
    size_t count = 0;
    const struct request *request;
    TAILQ_FOREACH (request, fault_queue(fault), paused)
        count += request->paused_by == fault;
    const struct watch *watch;
    TAILQ_FOREACH (watch, &fault->api->watches, of_server)
        if (hold_on(watch, fault) || watch->delivery.delayed_by == fault)
            count += watch_lag(watch).events;
    return count;
}

const char *fault_state(const struct fault *fault)
{
    if (fault->is_removed)
        return "ended";
    if (fault->is_active && fault_is_spent(fault) && !fault_backlog(fault))
        return "spent";
    if (fault->is_active || timer_is_set(&fault->revive))
        return "active";
    return !fault->has_begun || timer_is_set(&fault->repeat) ? "scheduled" : "ended";
}

void fault_release_one(struct fault *fault)
{
    fault->releases++;
    watches_wake(fault->api);
}

nanoseconds faults_next_start(const struct faults *faults)
{
    nanoseconds next = NEVER;
    VECTOR_EACH (fault, &faults->all)
        if (!(*fault)->has_begun)
            next = MIN(next, MAX((*fault)->at, 0));
    return next;
}

void faults_advance(struct faults *faults, nanoseconds time)
{
    faults->time = time;
    for (nanoseconds next; (next = faults_next_start(faults)) <= time;)
        VECTOR_EACH (fault, &faults->all)
            if (!(*fault)->has_begun && (*fault)->at <= next)
                start_round(*fault);
}

static void tick(void *context)
{
    struct faults *faults = context;
    struct clock *clock = faults->api->clock;
    faults_advance(faults, clock->now - faults->origin);
    timer_at(clock, &faults->next_start, faults->origin + faults_next_start(faults));
}

void faults_follow_real_time(struct faults *faults, nanoseconds time)
{
    faults->is_real_time = true;
    faults->origin = faults->api->clock->now - time;
    tick(faults);
}

struct faults *faults_new(struct fakeapi *api)
{
    struct faults *faults = NEW(struct faults);
    *faults =
        (struct faults){.api = api, .time = -1, .next_start = {.fire = tick, .context = faults}};
    TAILQ_INIT(&faults->paused);
    TAILQ_INIT(&faults->slowed);
    return faults;
}

void faults_free(struct faults *faults)
{
    assert(TAILQ_EMPTY(&faults->paused) && TAILQ_EMPTY(&faults->slowed));
    struct clock *clock = faults->api->clock;
    VECTOR_EACH (fault, &faults->all) {
        timer_stop(clock, &(*fault)->end);
        timer_stop(clock, &(*fault)->repeat);
        timer_stop(clock, &(*fault)->revive);
        fault_free(*fault);
    }
    timer_stop(clock, &faults->next_start);
    map_clear(&faults->lost, free);
    free(faults->all.items);
    free(faults);
}

void faults_add(struct faults *faults, struct fault *fault)
{
    assert(!fault->api);
    VECTOR_PUSH(&faults->all, fault);
    fault->api = faults->api;
    faults->last_id++;
    fault->id = faults->last_id;
    fault->end = (struct timer){.fire = end_round, .context = fault};
    fault->repeat = (struct timer){.fire = start_round, .context = fault};
    if (faults->is_real_time)
        faults->time = faults->api->clock->now - faults->origin;
    if (fault->at < 0 && (fault_picks_requests(fault) || faults->time >= 0))
        start_round(fault);
    else
        fault->at += MAX(faults->time, 0);
    if (faults->is_real_time)
        tick(faults);
}

void faults_add_now(struct faults *faults, struct fault *fault)
{
    bool is_due = fault->at <= 0;
    faults_add(faults, fault);
    if (is_due && !fault->has_begun)
        start_round(fault);
}

void faults_wind_down(struct faults *faults)
{
    faults->is_winding_down = true;
    VECTOR_EACH (fault, &faults->all) {
        timer_stop(faults->api->clock, &(*fault)->repeat);
        if ((*fault)->kind->holds && !(*fault)->lasts)
            end_round(*fault);
    }
}

bool faults_are_busy(const struct faults *faults)
{
    VECTOR_EACH (fault, &faults->all)
        if (timer_is_set(&(*fault)->revive) || (timer_is_set(&(*fault)->end) && (*fault)->fired))
            return true;
    return false;
}

const fault_list *faults_all(const struct faults *faults)
{
    return &faults->all;
}

size_t faults_seek(const struct faults *faults, int64_t id)
{
    size_t low = 0, high = faults->all.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (faults->all.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void faults_on_restart(struct faults *faults, void (*restart)(void *context), void *context)
{
    faults->restart = restart;
    faults->restart_context = context;
}

bool faults_can_restart(const struct faults *faults)
{
    return faults->restart;
}

bool faults_have_paused(const struct faults *faults,
                        bool (*is_wanted)(const struct request *request))
{
    const struct request *request;
    TAILQ_FOREACH (request, &faults->paused, paused)
        if (!is_wanted || is_wanted(request))
            return true;
    return false;
}
