#include "fakeapi/faults/engine.h"

#include "common/base/random.h"
#include "fakeapi/request/state.h"
#include <assert.h>

uint64_t fault_seed(const struct fault *fault)
{
    return random_mix(fault->api->seed, (uint64_t)fault->id);
}

bool fault_chooses(struct fault *fault)
{
    fault->matched++;
    uint64_t bits = random_mix(fault_seed(fault), (uint64_t)fault->matched);
    return fault->matched >= fault->nth && !fault_is_spent(fault) &&
           random_fraction(bits) < fault->chance;
}

void fault_note(struct fault *fault, const char *target)
{
    assert(fault->has_begun);
    fault->fired++;
    FAKEAPI_NOTIFY(fault->api, on_fault, fault, target);
}

void fault_note_request(struct fault *fault, const struct request *request)
{
    AUTO_FREE char *target = request_describe(request);
    fault->touched = request->id;
    fault_note(fault, target);
    fault->touched = 0;
}

bool fault_chooses_watch(struct fault *fault, const struct request *request)
{
    if (!fault_matches_watch(fault, request) || !fault_chooses(fault))
        return false;
    fault_note_request(fault, request);
    return true;
}

struct waiting_requests *fault_queue(const struct fault *fault)
{
    return fault->span ? &fault->api->faults->slowed : &fault->api->faults->paused;
}

void faults_forget_request(struct request *request)
{
    timer_stop(request->api->clock, &request->resume);
    if (request->paused_by)
        TAILQ_REMOVE(fault_queue(request->paused_by), request, paused);
    request->paused_by = NULL;
}

void faults_resume_request(struct request *request)
{
    assert(request->paused_by);
    faults_forget_request(request);
    request->go_on(request->go_on_context);
}

static void on_resume_due(void *request)
{
    faults_resume_request(request);
}

void fault_keep_waiting(struct fault *fault, struct request *request)
{
    assert(fault->is_active && !request->paused_by);
    assert(request->phase == PHASE_FAULT_BEFORE || request->phase == PHASE_FAULT_AFTER);
    request->paused_by = fault;
    TAILQ_INSERT_TAIL(fault_queue(fault), request, paused);
    request->resume = (struct timer){.fire = on_resume_due, .context = request};
    if (fault->span)
        timer_after(fault->api->clock, &request->resume, fault->span);
}
