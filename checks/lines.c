#include "checks/lines.h"

#include "checks/ownership.h"
#include "fakeapi/faults/fault.h"

#include <inttypes.h>
#include <stdio.h>

struct moment {
    nanoseconds time;
    int64_t revision;
};

static struct moment now(struct fakeapi *api)
{
    return (struct moment){fakeapi_clock(api)->now, store_revision(fakeapi_store(api))};
}

/* Takes `words`. The format gives the event. */
PRINTF(4, 5)
static struct story_line new_line(struct moment moment, const char *who, char *words,
                                  const char *format, ...)
{
    struct story_line line = {.time = moment.time,
                              .revision = moment.revision,
                              .text = string_format("%-8s %s", who, words),
                              .remark = string_copy("")};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.event.text, sizeof line.event.text, format, arguments);
    va_end(arguments);
    free(words);
    return line;
}

char *journal_name(const struct object *object)
{
    AUTO_FREE char *kind = string_lower(json_get_string(object->json, "kind"));
    return string_format("%s %s", kind, object->key);
}

struct story_line line_of_version(int64_t revision, nanoseconds time, const char *who, char *words)
{
    return new_line((struct moment){time, revision}, who, words, "change-%" PRId64, revision);
}

static struct text node_of(const struct object *object)
{
    bool is_pod = string_equal(collection_name(object->collection), "pods");
    return is_pod ? json_word(object->node) : NO_TEXT;
}

/* A verb that ends in a space is followed by the node. NULL if the change is none of these. */
static const char *verb_for(const struct change *change)
{
    const struct object *object = change->object;
    if (change->type == CHANGE_DELETED)
        return "is deleted";
    if (change->type == CHANGE_ADDED)
        return node_of(object).size ? "is created on " : "is created";
    if (node_of(object).size && !text_equal(change->previous->node, object->node))
        return "is bound to ";
    if (object_is_terminating(object) && !object_is_terminating(change->previous))
        return "is marked for deletion";
    if (!text_equal(owner_references(change->previous), owner_references(object)))
        return "gets other owners";
    return NULL;
}

bool change_is_notable(const struct change *change)
{
    const struct object *object = change->object;
    if (change->type == CHANGE_MODIFIED && object_is_terminating(object) &&
        !object_is_terminating(change->previous))
        return json_get_integer(object->metadata, "deletionGracePeriodSeconds", 0) ||
               !json_is_empty(json_get(object->metadata, "finalizers"));
    return verb_for(change) || change->author == AUTHOR_SCENARIO;
}

struct story_line line_of_change(const struct change *change)
{
    const char *verb = verb_for(change);
    struct text node = text_ends(text_of(verb), " ") ? node_of(change->object) : NO_TEXT;
    AUTO_FREE char *title = journal_name(change->object);
    return line_of_version(
        change->object->revision, change->time, author_name(change->author),
        string_format("%s %s%.*s", title, verb ? verb : "is changed", TEXT_ARG(node)));
}

struct story_line line_of_request(const struct request *request)
{
    struct text detail = *request->name ? request_bind_target(request) : request_new_name(request);
    AUTO_FREE char *action = request_describe(request);
    char *words = string_format("%s%s%.*s%s", action, detail.size ? " " : "", TEXT_ARG(detail),
                                request->lacks_namespace ? " with no namespace" : "");
    struct moment moment = {request->arrived, now(request->api).revision};
    struct story_line line =
        new_line(moment, author_name(request->author), words, "request-%" PRIu64, request->id);
    if (request->answer.code)
        string_replace(&line.remark, string_format("%d", request->answer.code));
    return line;
}

struct story_line line_of_cause(const struct change *change, const struct request *request)
{
    return request && !request->is_internal ? line_of_request(request) : line_of_change(change);
}

struct story_line line_of_deletion(const struct request *request, const struct object *object)
{
    AUTO_FREE char *title = journal_name(object);
    return new_line(now(request->api), author_name(request->author),
                    string_format("deletes %s", title), "request-%" PRIu64, request->id);
}

struct story_line line_of_delivery(const struct request *watch, enum change_type type,
                                   const struct object *object)
{
    AUTO_FREE char *title = journal_name(object);
    return new_line(now(watch->api), "shown", string_format("%s %s", change_type_name(type), title),
                    "delivery-%" PRIu64 "-%" PRId64, watch->id, object->revision);
}

struct story_line line_of_fault(const struct fault *fault)
{
    struct moment moment = now(fault->api);
    /* One that acts on an event is told before that event. */
    if (fault->touched_revision > 0)
        moment.revision = fault->touched_revision - 1;
    return new_line(moment, "fault", string_copy(fault->text), "fault-%d-%" PRId64, fault->id,
                    fault->fired);
}

struct story_line line_of_exit(struct fakeapi *api, const char *how)
{
    return new_line(now(api), author_name(AUTHOR_SUBJECT), string_copy(how), "exit");
}
