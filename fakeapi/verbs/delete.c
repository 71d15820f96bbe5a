/* Deletion: preconditions, grace periods, finalizers and propagation. */
#include "fakeapi/resources/rules.h"
#include "fakeapi/verbs/rest.h"
#include "fakeapi/webhooks/conversion.h"

#include <inttypes.h>

struct delete_options {
    int64_t grace; /* negative if not given */
    struct text policy, preconditions;
};

static bool read_options(struct request *request, struct text body, struct delete_options *options)
{
    if (body.size && json_kind(body) != JSON_OBJECT)
        return status_bad_request(request, "the body must be a DeleteOptions object");
    int64_t grace = json_get_integer(body, "gracePeriodSeconds", INT64_MIN);
    if (!body.size && !request_integer(request, "gracePeriodSeconds", &grace))
        return false;
    options->preconditions = json_get(body, "preconditions");
    options->grace = grace == INT64_MIN ? -1 : grace < 0 ? 1 : MIN(grace, INT32_MAX);
    options->policy = body.size ? json_get_word(body, "propagationPolicy")
                                : text_of(request_query(request, "propagationPolicy"));
    struct text orphans = body.size ? json_get(body, "orphanDependents")
                                    : text_of(request_query(request, "orphanDependents"));
    if (!options->policy.size && text_in_list(orphans, "true,false"))
        options->policy = text_is(orphans, "true") ? TEXT("Orphan") : TEXT("Background");
    if (!options->policy.size || text_in_list(options->policy, "Foreground,Background,Orphan"))
        return true;
    return status_invalid(request, (struct status_details){"meta.k8s.io", "DeleteOptions", ""},
                          FIELD_UNSUPPORTED, "propagationPolicy",
                          "\"%.*s\": supported values: \"Foreground\", \"Background\", \"Orphan\", "
                          "\"nil\"",
                          TEXT_ARG(options->policy));
}

bool rest_check_deletable(struct request *request, const struct object *object, struct text given)
{
    static const struct {
        const char *key, *name, *guess;
    } conditions[] = {{"uid", "UID", "deleted and then recreated"},
                      {"resourceVersion", "ResourceVersion", "modified"}};

    struct status_details details = {request->resource->group, request->resource->kind,
                                     object->name};
    ARRAY_EACH (condition, conditions) {
        struct text wanted = json_get_word(given, condition->key);
        struct text actual = json_get_word(object->metadata, condition->key);
        if (wanted.data && !text_equal(wanted, actual))
            return status_conflict(request, details,
                                   "the %s in the precondition (%.*s) does not match the %s in "
                                   "record (%.*s). The object might have been %s",
                                   condition->name, TEXT_ARG(wanted), condition->name,
                                   TEXT_ARG(actual), condition->guess);
    }
    return true;
}

/* A policy picks one of the collector's finalizers. With none, those that are there decide. */
static void set_finalizers(tree *object, struct text policy, unsigned flags)
{
    static const struct {
        const char *policy, *finalizer;
    } choices[] = {{"Orphan", "orphan"}, {"Foreground", "foregroundDeletion"}};
    const char *path = "metadata.finalizers";
    if (!policy.size && flags & ORPHANS_BY_DEFAULT &&
        !tree_find(tree_get(object, path), "", "foregroundDeletion"))
        policy = TEXT("Orphan");
    ARRAY_EACH (choice, choices) {
        if (policy.size && !text_is(policy, choice->policy))
            tree_discard(object, path, "", choice->finalizer);
        else if (policy.size && !tree_find(tree_get(object, path), "", choice->finalizer))
            tree_append(object, path, tree_new_string(choice->finalizer));
    }
}

/* The deadline counts from the first request, so a later one can only bring it forward. */
static void mark(const struct request *request, tree *object, int64_t grace)
{
    struct timestamp deadline = {clock_wall(request->api->clock) / SECOND, 0};
    if (timestamp_parse(text_of(tree_string(object, "metadata.deletionTimestamp")), &deadline))
        deadline.seconds -=
            MIN(tree_integer(object, "metadata.deletionGracePeriodSeconds", 0), INT32_MAX);
    else if (tree_integer(object, "metadata.generation", 0) > 0)
        tree_set_integer(object, "metadata.generation",
                         MIN(tree_integer(object, "metadata.generation", 0), INT64_MAX - 1) + 1);
    deadline.seconds += grace;
    tree_set_string(object, "metadata.deletionTimestamp", timestamp_format(deadline, 0).text);
    tree_set_integer(object, "metadata.deletionGracePeriodSeconds", grace);
}

static bool remove_now(struct request *request, struct object *stored, unsigned flags)
{
    struct object *last = stored;
    if (!request_is_dry_run(request))
        last = store_remove(&request->api->store, stored, NO_TEXT, request->author);
    if (flags & RETURNS_DELETED)
        answer_object(request, 200, last);
    else
        status_success(request, 200, last);
    /* A second deletion can lift the collector's finalizer, for which a definition was waiting. */
    if (object_is_terminating(last) && !request_is_dry_run(request))
        rest_release_definition(request);
    return true;
}

static int64_t granted_grace(const struct object *stored)
{
    return json_get_integer(stored->metadata, "deletionGracePeriodSeconds", 0);
}

/* Whether an earlier deletion has done all that this one asks for. */
static bool is_repeated(const struct object *stored, struct delete_options options)
{
    int64_t granted = granted_grace(stored);
    return object_is_terminating(stored) && granted > 0 &&
           (options.grace < 0 || options.grace >= granted);
}

/* The seconds that it gets to stop. `asked` is negative if the request does not say. */
static int64_t grace_for(struct rules rules, const struct object *stored, int64_t asked)
{
    if (!rules.grace_period)
        return 0;
    return object_is_terminating(stored) ? MAX(MIN(asked, granted_grace(stored)), 0)
                                         : rules.grace_period(stored, asked);
}

/* `object` is a tree of `stored`, which it changes. */
static bool delete_one(struct request *request, struct object *stored, tree *object,
                       struct delete_options options)
{
    struct rules rules = rules_of(request);
    set_finalizers(object, options.policy, rules.flags);
    mark(request, object, grace_for(rules, stored, options.grace));
    if (rules.begin_deletion && !rules.begin_deletion(request, object))
        return false;
    if (!rest_may_go(request, object))
        return rest_save(request, object, stored, 200);
    /* Watchers see a pod marked before it goes, even with no grace period. */
    if (!rules.grace_period)
        return remove_now(request, stored, rules.flags);
    if (!rest_save(request, object, stored, 200))
        return false;
    return remove_now(request, request->answer.object, rules.flags);
}

bool rest_remove(struct request *request, struct object *stored, struct text options)
{
    struct delete_options read = {0};
    if (!read_options(request, options, &read))
        return false;
    if (is_repeated(stored, read))
        return answer_object(request, 200, stored);
    AUTO_TREE *object = rest_read_object(request, stored);
    return delete_one(request, stored, object, read);
}

static bool commit_deletion(struct write *write)
{
    struct request *request = write->request;
    struct delete_options options = {0};
    /* Only the metadata changes, which is the same in the version that is stored. */
    AUTO_TREE *object =
        request->is_converted ? tree_parse(write->stored->json) : tree_retain(write->admission.old);
    if (!read_options(request, buffer_text(&request->body), &options) ||
        !delete_one(request, write->stored, object, options))
        return false;
    if (request->verb == VERB_DELETE_COLLECTION) {
        write->deleted++;
        request->waits_until = 0;
        write_start_again(write);
    }
    return true;
}

static bool begin_deletion(struct request *request, struct object *stored, int64_t asked_grace)
{
    static const struct write_steps steps = {.commit = commit_deletion, .rests_on_stored = true};
    bool needs_no_version = request->is_converted && request->skips_admission;
    AUTO_TREE *old = needs_no_version ? tree_parse(stored->json) : rest_fetch(request, stored);
    if (!old)
        return false;
    write_begin(request, &steps, OPERATION_DELETE, stored, NULL, old);
    request->write->admission.grace = grace_for(rules_of(request), stored, asked_grace);
    return true;
}

bool rest_delete(struct request *request)
{
    struct delete_options options = {0};
    if (!read_options(request, buffer_text(&request->body), &options))
        return false;
    struct object *stored = request_object(request);
    if (!stored)
        return status_not_found(request);
    if (!rest_check_deletable(request, stored, options.preconditions))
        return false;
    return is_repeated(stored, options) ? answer_object(request, 200, stored)
                                        : begin_deletion(request, stored, options.grace);
}

/* It is called again after each object, and lists only the first time. */
bool rest_delete_collection(struct request *request)
{
    struct write *write = write_of(request);
    struct delete_options options = {0};
    if (!read_options(request, buffer_text(&request->body), &options))
        return false;
    if (!write->list_metadata.size) {
        if (!rest_list(request))
            return false;
        buffer_append(&write->list_metadata, buffer_text(&request->answer.document));
        answer_reset(request, 0);
    }
    object_list *listed = &request->listing.objects;
    if (request->is_converted && !write->deleted &&
        !conversion_of_objects(request, listed->items, listed->count))
        return false;
    for (; write->deleted < listed->count; write->deleted++) {
        const struct object *item = listed->items[write->deleted];
        struct object *stored =
            request_selects(request, item) ? store_get(request->collection, item->key) : NULL;
        if (stored && !rest_check_deletable(request, stored, options.preconditions))
            return false;
        if (stored && !is_repeated(stored, options))
            return begin_deletion(request, stored, options.grace);
    }
    answer_reset(request, 200);
    request->answer.is_list = true;
    buffer_append(&request->answer.document, buffer_text(&write->list_metadata));
    return true;
}
