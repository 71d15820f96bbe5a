/* What each kind of fault does. A new kind is a row of the table at the end, and its function. */
#include "common/base/random.h"
#include "fakeapi/faults/engine.h"
#include "fakeapi/faults/gap.h"
#include "fakeapi/faults/recreate.h"
#include "fakeapi/request/state.h"
#include "fakeapi/request/status.h"
#include "fakeapi/watch/watch.h"

static void hold(struct fault *fault, UNUSED const struct change *change, UNUSED uint64_t bits,
                 struct delivery *delivery)
{
    VECTOR_PUSH(&delivery->held_by, fault);
}

static void delay(struct fault *fault, const struct change *change, UNUSED uint64_t bits,
                  struct delivery *delivery)
{
    delivery->due = MAX(delivery->due, change->time) + fault->span;
    delivery->delayed_by = fault;
}

static void reorder(struct fault *fault, const struct change *change, uint64_t bits,
                    struct delivery *delivery)
{
    nanoseconds lag = (nanoseconds)(random_fraction(bits) * (double)fault->span);
    delivery->due = MAX(delivery->due, change->time) + lag;
    delivery->delayed_by = fault;
}

static void shuffle(struct fault *fault, UNUSED const struct change *change, UNUSED uint64_t bits,
                    struct delivery *delivery)
{
    delivery->shuffle_window = (size_t)fault->window;
}

static void duplicate(UNUSED struct fault *fault, UNUSED const struct change *change,
                      UNUSED uint64_t bits, struct delivery *delivery)
{
    delivery->copies *= 2;
}

static void drop(UNUSED struct fault *fault, UNUSED const struct change *change,
                 UNUSED uint64_t bits, struct delivery *delivery)
{
    delivery->copies = 0;
}

/* It cuts the watches that are open. If it has just one round and finds none, it waits for one. */
static void disconnect(struct fault *fault)
{
    int64_t before = fault->fired;
    struct watch *watch, *following;
    TAILQ_FOREACH_SAFE (watch, &fault->api->watches, of_server, following)
        if (fault_chooses_watch(fault, watch->request))
            watch_cut(watch);
    fault->is_active = fault->lasts || (!fault->every && fault->fired == before);
}

static bool answer_status(struct fault *fault, struct request *request)
{
    status_answer(request, (int)fault->code,
                  fault->reason ? fault->reason : fault_usual_reason(fault->code),
                  fault->message ? fault->message : "a fault injected by kubetape", NO_TEXT);
    if (fault->cause)
        status_add_cause(request, "", fault->cause, "");
    if (fault->retry_after)
        status_retry_after(request, (int)fault->retry_after);
    request->spoiled_by = fault;
    return false;
}

static bool keep_waiting(struct fault *fault, struct request *request)
{
    fault_keep_waiting(fault, request);
    return true;
}

static bool reset(struct fault *fault, struct request *request)
{
    request->answer.resets_stream = true;
    request->spoiled_by = fault;
    return false;
}

static bool lacks_namespace(const struct request *request)
{
    return request->lacks_namespace;
}

static bool check_scope_code(const struct fault *fault, struct error *error)
{
    if (fault->code == 400 || fault->code == 404)
        return true;
    return fail(error, "code must be 400 or 404");
}

/* Servers answer 404 from 1.15.4 on. */
static bool answer_scope_error(struct fault *fault, struct request *request)
{
    if (fault->code == 400)
        status_bad_request(request, "Namespace parameter required.");
    else
        status_no_route(request, !request->resource->type);
    return false;
}

static bool rewrites_object(const struct request *request)
{
    return (request->verb == VERB_UPDATE || request->verb == VERB_PATCH) &&
           (!*request->endpoint->subresource ||
            string_equal(request->endpoint->subresource, "status")) &&
           request_object(request);
}

static bool check_rewrites(const struct fault *fault, struct error *error)
{
    if (!fault->verbs || text_in_list(TEXT("update"), fault->verbs) ||
        text_in_list(TEXT("patch"), fault->verbs))
        return true;
    return fail(error, "only an update or a patch can leave an object unchanged");
}

static bool answer_unchanged(UNUSED struct fault *fault, struct request *request)
{
    answer_object(request, 200, request_object(request));
    return false;
}

static bool names_stored_object(const struct request *request)
{
    return request_is_write(request) && request->verb != VERB_CREATE && request_object(request);
}

/* A real conflict comes with a newer version, and so with an event. */
static bool write_first(UNUSED struct fault *fault, struct request *request)
{
    AUTO_OBJECT *object = object_retain(request_object(request));
    store_put(&request->api->store, object->collection, object->json, object->is_verbatim,
              AUTHOR_FAULT);
    return false;
}

static bool is_of_subject(const struct request *request)
{
    return request->author == AUTHOR_SUBJECT;
}

/* It strikes once unless it has a count=, since the subject may well send the same again. */
static bool restart_at_request(struct fault *fault, struct request *request)
{
    struct faults *faults = fault->api->faults;
    fault->is_active = fault->count && !fault_is_spent(fault);
    faults->restart(faults->restart_context);
    return reset(fault, request);
}

static void restart(struct fault *fault)
{
    struct faults *faults = fault->api->faults;
    fault->is_active = fault_picks_requests(fault) && faults->restart;
    if (fault_picks_requests(fault))
        return;
    if (faults->restart && fault_chooses(fault)) {
        fault_note(fault, "the subject");
        faults->restart(faults->restart_context);
    }
}

/* For a kind that acts once in each round. */
static bool check_rounds(const struct fault *fault, struct error *error)
{
    if (fault->every && fault->every <= fault->span)
        return fail(error, "every= must be longer than down=");
    if (fault->nth <= 1 || fault->every || fault_picks_requests(fault))
        return true;
    return fail(error, "nth= needs every=");
}

#define WHEN "at,every,nth,count,chance,optional"
#define OF_WATCHES "resource,namespace,client,for," WHEN
#define OF_EVENTS "name,labels," OF_WATCHES
#define OF_READS "verb,pinned," OF_EVENTS
#define OF_REQUESTS "commit,webhook," OF_READS

const struct fault_kind fault_kinds[] = {
    {"hold", FAULT_DELIVERY, .required = NULL, OF_EVENTS, "events wait until the fault ends",
     .holds = true, .on_event = hold},
    {"delay", FAULT_DELIVERY, .required = "by", "by," OF_EVENTS, "events arrive late, in order",
     .on_event = delay},
    {"reorder", FAULT_DELIVERY, .required = "window", "window," OF_EVENTS,
     "events of different streams swap; each stream keeps its order", .on_event = reorder},
    {"gap", FAULT_DELIVERY, .required = NULL, OF_EVENTS,
     "events are withheld, then the watch gets 410", .holds = true, .ends_watches = true,
     .on_event = hold, .on_end = gap_end},
    {"disconnect", FAULT_ACTION, .required = NULL, OF_WATCHES, "watches are cut",
     .ends_watches = true, .refuses = true, .cuts_watches = true, .on_start = disconnect},
    {"stale-list", FAULT_REQUEST, .required = NULL, "behind," OF_WATCHES,
     "a list at resourceVersion 0 is answered from the past", .lists_past = true},
    {"shuffle", FAULT_DELIVERY, .required = "window", "window," OF_EVENTS,
     "events of one stream swap", .is_out_of_contract = true, .counts_window = true,
     .on_event = shuffle},
    {"duplicate", FAULT_DELIVERY, .required = NULL, OF_EVENTS, "events arrive twice",
     .is_out_of_contract = true, .on_event = duplicate},
    {"drop", FAULT_DELIVERY, .required = NULL, OF_EVENTS, "events never arrive",
     .is_out_of_contract = true, .on_event = drop},
    {"status", FAULT_REQUEST, .required = "code",
     "code,reason,message,cause,retry-after," OF_REQUESTS, "a request gets this Status",
     .refuses = true, .on_request = answer_status},
    {"latency", FAULT_REQUEST, .required = "by", "by," OF_REQUESTS, "a request is slow",
     .on_request = keep_waiting},
    {"pause", FAULT_REQUEST, .required = NULL, OF_REQUESTS, "a request waits until the fault ends",
     .holds = true, .on_request = keep_waiting},
    {"reset", FAULT_REQUEST, .required = NULL, OF_REQUESTS, "a request gets no answer",
     .refuses = true, .on_request = reset},
    {"unchanged", FAULT_REQUEST, .required = NULL, "verb," OF_EVENTS,
     "an update or a patch does nothing, and gets the stored object", .refuses = true,
     .check = check_rewrites, .wants_request = rewrites_object, .on_request = answer_unchanged},
    {"conflict", FAULT_REQUEST, .required = NULL, "verb," OF_EVENTS,
     "the object gets a new resourceVersion just before a write", .refuses = true,
     .needs_own_store = true, .wants_request = names_stored_object, .on_request = write_first},
    {"scope-error", FAULT_REQUEST, .required = "code", "code,resource,name,client,verb,for," WHEN,
     "the answer for a namespaced object that is asked for without its namespace", .is_mode = true,
     .check = check_scope_code, .wants_request = lacks_namespace, .on_request = answer_scope_error},
    {"recreate-node", FAULT_ACTION, .required = NULL, "name,labels,down,pods," WHEN,
     "a node is deleted and created again", .recreates = "nodes", .check = check_rounds,
     .on_start = recreate},
    {"recreate-pod", FAULT_ACTION, .required = NULL, "name,namespace,labels,down,node," WHEN,
     "a pod is deleted and created again", .recreates = "pods", .check = check_rounds,
     .on_start = recreate},
    {"restart", FAULT_ACTION, .required = NULL, "verb,resource,namespace,name,labels,commit," WHEN,
     "the subject is killed and started again, at once or at a request", .ends_watches = true,
     .needs_subject = true, .check = check_rounds, .wants_request = is_of_subject,
     .on_request = restart_at_request, .on_start = restart},
    {0},
};
