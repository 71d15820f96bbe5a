#include "fakeapi/verbs/phases.h"

#include "fakeapi/admission/chain.h"
#include "fakeapi/codec/custom.h"
#include "fakeapi/resources/rules.h"
#include "fakeapi/webhooks/conversion.h"
#include "fakeapi/webhooks/exchange.h"
#include <assert.h>

static void forget(struct write *write)
{
    object_release(write->stored);
    admission_free(&write->admission);
    tree_release(write->parent);
    tree_release(write->result);
    *write = (struct write){.request = write->request,
                            .deleted = write->deleted,
                            .list_metadata = write->list_metadata};
}

static void write_free(void *context)
{
    struct write *write = context;
    forget(write);
    buffer_free(&write->list_metadata);
    free(write);
}

struct write *write_of(struct request *request)
{
    if (!request->write) {
        request->write = NEW(struct write);
        request->write->request = request;
        request_own(request, request->write, write_free);
    }
    return request->write;
}

bool write_begin(struct request *request, const struct write_steps *steps, enum operation operation,
                 struct object *stored, tree *object, tree *old)
{
    struct write *write = write_of(request);
    assert(!write->steps);
    write->steps = steps;
    write->stored = object_retain(stored);
    write->admission = (struct admission){
        .request = request,
        .operation = operation,
        .object = tree_retain(object),
        .old = tree_retain(old),
        .given_name =
            string_copy(*request->name ? request->name : tree_string(object, "metadata.name")),
        .is_dry_run = request_is_dry_run(request)};
    request_enter(request, PHASE_MUTATE);
    return true;
}

void write_start_again(struct write *write)
{
    struct request *request = write->request;
    forget(write);
    answer_reset(request, 0);
    request_enter(request, PHASE_EXECUTE);
}

/* Whether another write has meanwhile changed the object, or taken what this one has allocated. */
static bool is_outdated(struct write *write)
{
    struct request *request = write->request;
    const struct object *current = write->stored
                                       ? store_get(request->collection, write->stored->key)
                                       : request_object(request);
    if (write->steps->rests_on_stored && current != write->stored)
        return true;
    struct rules rules = rules_of(request);
    return rules.flags & ALLOCATES && write->result &&
           !rules.prepare(request, write->result, write->admission.old);
}

/* After a wait: whether the write may commit. If not, it has an answer or starts again. */
static bool check_again(struct write *write)
{
    struct request *request = write->request;
    if (!request->resource->is_served)
        return status_no_route(request, true);
    if (!is_outdated(write))
        return true;
    if (!exchange_is_too_late(request))
        write_start_again(write);
    return false;
}

/* Brings the result into the version in which it is stored. It may wait. */
static bool encode(struct write *write)
{
    struct request *request = write->request;
    if (!write->result)
        return true;
    if (!request->is_converted) {
        custom_prune_for_storage(request->resource, write->result);
        return true;
    }
    tree *converted;
    if (!conversion_of_tree(request, write->result, conversion_storage_version(request),
                            &converted))
        return false;
    tree_release(write->result);
    write->result = converted;
    return true;
}

void write_advance(struct write *write)
{
    struct request *request = write->request;
    bool is_done = false;
    switch (request->phase) {
    case PHASE_MUTATE:
        is_done = admission_mutate(&write->admission);
        break;
    case PHASE_PREPARE:
        is_done = !write->steps->prepare || write->steps->prepare(write);
        break;
    case PHASE_VALIDATE:
        is_done = admission_validate(&write->admission);
        break;
    case PHASE_ENCODE:
        is_done = encode(write) && (!write->has_waited || check_again(write));
        break;
    default:
        assert(request->phase == PHASE_COMMIT);
        write->steps->commit(write);
    }
    write->has_waited |= request->awaited > 0;
    if (is_done)
        request_enter(request, request->phase + 1);
}
