#include "scenario/run_log.h"

#include "checks/controller/fields.h"
#include "checks/routine.h"
#include "common/json/write.h"

#define NEAR (10 * MINUTE)

static void tally(struct map *kinds, const struct object *object)
{
    AUTO_FREE char *kind = string_lower(json_get_string(object->json, "kind"));
    *map_counter(kinds, text_of(kind)) += 1;
}

/* One that is near the present may be the clock's too. */
static void note_time(void *context, UNUSED struct text path, struct text value)
{
    struct run_log *log = context;
    nanoseconds time, now = clock_wall(fakeapi_clock(log->api));
    if (time_parse(json_word(value), &time) && (time < now - NEAR || time > now + NEAR))
        map_slot(&log->given_times, json_word(value));
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct run_log *log = context;
    log->written += log->changes && change->author == AUTHOR_SCENARIO;
    if (object_is_routine(change->object))
        return;
    log->revision = change->object->revision;
    if (request && (change->author == AUTHOR_SCENARIO || !log->has_served))
        fields_visit(buffer_text(&request->body), note_time, log);
    if (change->author != AUTHOR_SUBJECT || !request)
        return;
    if (change->type == CHANGE_ADDED)
        tally(&log->made, change->object);
    else if (request->verb >= VERB_DELETE && !object_is_terminating(change->previous))
        tally(&log->deleted, change->object);
}

/* As a fault's resource= spells it. The caller frees it. */
static char *resource_of(const struct request *request)
{
    const struct resource *endpoint = request->endpoint;
    const struct resource *namesake =
        catalog_find_word(fakeapi_catalog(request->api), text_of(endpoint->plural));
    bool is_plain = namesake && string_equal(namesake->storage, request->resource->storage);
    return string_format("%s%s%s", is_plain ? endpoint->plural : endpoint->full_name,
                         *endpoint->subresource ? "/" : "", endpoint->subresource);
}

static bool counts(const struct request *request)
{
    return request->author == AUTHOR_SUBJECT && request->resource && !request->is_housekeeping &&
           !text_in_list(text_of(request->resource->storage), ROUTINE_RESOURCES);
}

static void on_request(void *context, const struct request *request)
{
    struct run_log *log = context;
    log->has_served = true;
    if (!counts(request))
        return;
    AUTO_FREE char *resource = resource_of(request);
    AUTO_BUFFER json = {0};
    json_write(&json, "%s", resource);
    if (request->verb == VERB_LIST && string_equal(request_query(request, "resourceVersion"), "0"))
        map_slot(&log->lists, buffer_text(&json));
    if (!request_is_write(request))
        return;
    struct text body = buffer_text(&request->body);
    bool is_versioned = request->verb != VERB_CREATE && text_contains(body, "resourceVersion\"");
    buffer_separate(&log->writes, ",");
    json_write(&log->writes, "{'after':%lld,'verb':%s,'resource':%s,'versioned':%.*s}",
               (long long)log->changes, verb_name(request->verb), resource,
               TEXT_ARG(json_truth(is_versioned)));
}

static void on_shown(void *context, const struct request *request, UNUSED enum change_type type,
                     UNUSED struct object *object)
{
    struct run_log *log = context;
    if (!counts(request))
        return;
    AUTO_FREE char *resource = resource_of(request);
    AUTO_BUFFER json = {0};
    json_write(&json, "{'after':%lld,'resource':%s}", (long long)log->changes, resource);
    map_slot(&log->events, buffer_text(&json));
}

void run_log_start(struct run_log *log, struct fakeapi *api)
{
    static const struct observer observer = {
        .on_change = on_change, .on_request = on_request, .on_shown = on_shown};
    *log = (struct run_log){.api = api};
    fakeapi_observe(api, &observer, log);
}

void run_log_stop(struct run_log *log)
{
    if (log->api)
        fakeapi_ignore(log->api, log);
    map_clear(&log->made, free);
    map_clear(&log->deleted, free);
    map_clear(&log->given_times, NULL);
    map_clear(&log->events, NULL);
    map_clear(&log->lists, NULL);
    buffer_free(&log->rests);
    buffer_free(&log->writes);
    log->api = NULL;
}

static void write_tally(struct buffer *json, const char *key, const struct map *kinds)
{
    json_write(json, "%s:{", key);
    MAP_EACH (entry, kinds) {
        json_comma(json);
        json_write(json, "%s:%lld", entry->key.data, (long long)*(const int64_t *)entry->value);
    }
    buffer_add(json, "},");
}

void run_log_write_rest(const struct run_log *log, int lists, struct buffer *json)
{
    json_write(json, "{'after':%lld,'written':%lld,'lists':%d,", (long long)log->changes,
               (long long)log->written, lists);
    write_tally(json, "made", &log->made);
    write_tally(json, "deleted", &log->deleted);
    json_write(json, "'objects':");
    snapshot_write(json, fakeapi_store(log->api), &log->given_times);
    buffer_put(json, '}');
}

void run_log_add_rest(struct run_log *log, int lists)
{
    buffer_separate(&log->rests, ",");
    run_log_write_rest(log, lists, &log->rests);
}

static void write_set(struct buffer *json, const char *key, const struct map *set)
{
    json_write(json, "%s:[", key);
    MAP_EACH (entry, set) {
        json_comma(json);
        buffer_append(json, entry->key);
    }
    buffer_add(json, "],");
}

void run_log_write(const struct run_log *log, const char *problem, struct buffer *json)
{
    buffer_put(json, '{');
    if (problem)
        json_write(json, "'problem':%s,", problem);
    write_set(json, "events", &log->events);
    write_set(json, "lists", &log->lists);
    json_write(json, "'writes':[%.*s],'rests':[%.*s]}", TEXT_ARG(buffer_text(&log->writes)),
               TEXT_ARG(buffer_text(&log->rests)));
}

snapshot_list run_logs_find_rests(const string_list *logs, struct text rest, int lists)
{
    snapshot_list found = {0};
    VECTOR_EACH (log, logs)
        JSON_ELEMENTS (each, json_get(text_of(*log), "rests"))
            if (text_equal(json_get(each.value, "after"), json_get(rest, "after")) &&
                text_equal(json_get(each.value, "written"), json_get(rest, "written")) &&
                json_get_integer(each.value, "lists", 0) == lists)
                VECTOR_PUSH(&found, each.value);
    return found;
}

static bool shows_after(const string_list *logs, struct text rest, int lists,
                        const struct baseline *baseline, const difference_list *differences)
{
    snapshot_list listed = run_logs_find_rests(logs, rest, lists);
    bool shows = false;
    VECTOR_EACH (each, &listed) {
        SCOPED(difference_list_free)
        difference_list theirs = baseline_compare(baseline, json_get(*each, "objects"));
        shows |= differences_are_alike(&theirs, differences);
    }
    free(listed.items);
    return shows;
}

bool run_logs_show_by_listing(const string_list *logs, struct text rest,
                              const struct baseline *baseline, const difference_list *differences)
{
    return differences->count && shows_after(logs, rest, 1, baseline, differences) &&
           shows_after(logs, rest, 2, baseline, differences);
}

struct baseline *run_logs_learn(const snapshot_list *rests, size_t most, const string_list *ignored)
{
    snapshot_list snapshots = {0};
    for (size_t i = 0; i < MIN(rests->count, most); i++)
        VECTOR_PUSH(&snapshots, json_get(rests->items[i], "objects"));
    struct baseline *baseline = baseline_learn(&snapshots, ignored);
    free(snapshots.items);
    return baseline;
}
