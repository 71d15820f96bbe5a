#include "fakeapi/faults/intercept.h"

#include "common/base/random.h"
#include "fakeapi/faults/engine.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/faults/gap.h"
#include "fakeapi/request/state.h"
#include <assert.h>

bool faults_detain(struct request *request)
{
    struct faults *faults = request->api->faults;
    assert(request->phase == PHASE_FAULT_BEFORE || request->phase == PHASE_FAULT_AFTER);
    if (faults->lost.count && request->collection && request_lists(request))
        gap_note_list(request);
    bool is_after = request->phase == PHASE_FAULT_AFTER;
    for (size_t i = faults_seek(faults, request->next_fault);
         i < faults->all.count && !request->spoiled_by; i++) {
        struct fault *fault = faults->all.items[i];
        request->next_fault = fault->id + 1;
        const struct fault_kind *kind = fault->kind;
        if (!kind->on_request || !fault->is_active || fault->commits != is_after ||
            (kind->wants_request && !kind->wants_request(request)) ||
            !fault_matches_request(fault, request) || !fault_chooses(fault))
            continue;
        fault_note_request(fault, request);
        if (kind->on_request(fault, request))
            return true;
    }
    return false;
}

static bool allows_staleness(const struct request *request)
{
    return string_equal(request_query(request, "resourceVersion"), "0");
}

int64_t faults_list_revision(const struct request *request)
{
    struct fakeapi *api = request->api;
    VECTOR_EACH (each, &api->faults->all) {
        struct fault *fault = *each;
        if (fault->kind->lists_past && fault->is_active && allows_staleness(request) &&
            fault_matches_request(fault, request) && fault_chooses(fault)) {
            fault_note_request(fault, request);
            return store_revision_at(&api->store, request->collection,
                                     fault->span ? api->clock->now - fault->span
                                                 : fault->started - 1);
        }
    }
    return api->store.revision;
}

static enum watch_opening open_watch(const struct request *request)
{
    VECTOR_EACH (each, &request->api->faults->all) {
        struct fault *fault = *each;
        if (fault->kind->cuts_watches && fault->is_active && fault_chooses_watch(fault, request)) {
            fault->is_active = fault->lasts;
            return WATCH_IS_CUT;
        }
    }
    return gap_expires_watch(request) ? WATCH_EXPIRES : WATCH_OPENS;
}

/* An event that was queued behind others is still late if it happened while the fault was on. */
static bool covers(const struct fault *fault, const struct change *change)
{
    return fault->is_active || (fault->has_begun && !fault->is_removed && fault->span &&
                                fault->started <= change->time && change->time <= fault->ended);
}

static struct delivery plan_delivery(const struct request *request, const struct change *change,
                                     uint64_t number)
{
    struct delivery delivery = {.copies = 1};
    VECTOR_EACH (each, &request->api->faults->all) {
        struct fault *fault = *each;
        if (!fault->kind->on_event || !covers(fault, change) ||
            !fault_matches_watch(fault, request) || !fault_matches_object(fault, change->object) ||
            !fault_chooses(fault))
            continue;
        uint64_t stream = random_mix_text(fault_seed(fault), text_of(request->collection->name));
        stream = random_mix_text(stream, text_of(request_query(request, "fieldSelector")));
        fault->kind->on_event(fault, change, random_mix(stream, number), &delivery);
        string_replace(&delivery.target,
                       string_format("%s %s/%s", change_type_name(change->type),
                                     request->resource->plural, change->object->name));
        delivery.happened = change->time;
        delivery.revision = change->object->revision;
        fault->touched_revision = delivery.revision;
        fault_note(fault, delivery.target);
        fault->touched_revision = 0;
    }
    return delivery;
}

static bool release_delivery(struct delivery *delivery)
{
    while (delivery->held_by.count) {
        struct fault *fault = delivery->held_by.items[delivery->held_by.count - 1];
        if (fault->is_active && !fault->releases)
            return false;
        if (fault->is_active)
            fault->releases--;
        delivery->held_by.count--;
    }
    return true;
}

const struct fault_hooks faults_request_hooks = {.detain = faults_detain,
                                                 .forget = faults_forget_request};

const struct delivery_hooks faults_delivery_hooks = {
    .open = open_watch, .plan = plan_delivery, .release = release_delivery};
