#include "replay/player/player.h"

#include "common/json/write.h"
#include "common/kube/names.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/load.h"
#include "fakeapi/watch/watches.h"
#include "replay/player/foresight.h"
#include "replay/player/gaps.h"

/* Clients get a turn after so many events or bytes. A watcher that takes as much in its own turn
 * keeps up, and so is sent objects that are still in the processor's cache. */
enum { BATCH = 200, BATCH_BYTES = 48 * 1024 };

/* After the tape a run goes on for timers for as long again as it has played, and at least this. */
#define LEAST_OVERTIME (5 * MINUTE)

struct player {
    struct fakeapi *api;
    const char *path;
    struct player_options options;
    struct applier *applier;
    struct timeline timeline;
    struct gaps gaps;
    struct foresight foresight;
    VECTOR(struct collection *)
    built_in; /* by stream; NULL for a custom resource, or until known */
    const struct timeline_event *next;
    nanoseconds from, until;
    nanoseconds origin, anchor; /* at `origin`, the run's clock read `anchor` */
    nanoseconds reached;        /* on the run's clock, by the last event, fault or timer */
    struct clock timers;        /* the withholder's, on the run's clock */
    bool has_ended, has_raced;
    bool has_namespaces;
    uint64_t events, bytes;
    struct timer tick;
    void (*on_end)(void *context, const char *problem);
    void *context;
};

static struct collection *collection_of(struct player *player, const struct timeline_event *event)
{
    struct fakeapi *api = player->api;
    while (player->built_in.count <= event->record.stream)
        VECTOR_PUSH(&player->built_in, NULL);
    struct collection **known = &player->built_in.items[event->record.stream];
    if (*known)
        return *known;
    /* A custom resource is served again, if its definition has been deleted meanwhile. */
    const struct resource *resource = catalog_add(
        fakeapi_catalog(api), text_of(event->stream->api_version), text_of(event->stream->entry));
    struct collection *collection = store_collection(fakeapi_store(api), resource->storage);
    *known = resource->release ? collection : NULL;
    return collection;
}

static void play_event(struct player *player, const struct timeline_event *event)
{
    static const enum change_type types[] = {[RECORD_ADDED] = CHANGE_ADDED,
                                             [RECORD_MODIFIED] = CHANGE_MODIFIED,
                                             [RECORD_DELETED] = CHANGE_DELETED};
    struct text json = event->record.json;
    struct collection *collection = collection_of(player, event);
    foresee(&player->foresight, player->api, collection, &player->timeline);
    AUTO_FREE char *namespace = json_get_string(json, "metadata.namespace");
    AUTO_FREE char *name = json_get_string(json, "metadata.name");
    AUTO_FREE char *key = name_key(namespace, name);
    struct error ignored; /* a name that we would refuse just goes without its namespace */
    if (*namespace && !player->has_namespaces)
        load_namespace(player->api, namespace, &ignored);
    struct play play = {types[event->record.type], collection, key,
                        .offset = MAX(event->offset - player->from, 0)};
    applier_play(player->applier, play, json);
}

/* When, on the server's clock, the run's clock reaches `time`. */
static nanoseconds moment_of(const struct player *player, nanoseconds time)
{
    double speed = player->options.speed;
    if (speed <= 0)
        return 0;
    return player->origin +
           (nanoseconds)MIN((double)(time - player->anchor) / speed, (double)NEVER / 2);
}

static void finish(struct player *player, const char *problem)
{
    player->has_ended = true;
    player_set_pace(player, player->options.speed, false);
    faults_follow_real_time(fakeapi_faults(player->api), player_length(player));
    player->on_end(player->context, problem);
}

static bool has_event(const struct player *player)
{
    return player->next && player->next->offset <= player->until;
}

static nanoseconds next_event_time(const struct player *player)
{
    return (has_event(player) ? player->next->offset : player->until) - player->from;
}

/* NEVER if nothing is left. */
static nanoseconds next_time(const struct player *player)
{
    nanoseconds timer = clock_next(&player->timers);
    nanoseconds length = player_length(player);
    if (player->has_ended)
        return player->options.has_no_end || timer <= length + MAX(length, LEAST_OVERTIME) ? timer
                                                                                           : NEVER;
    return MIN(timer, MIN(next_event_time(player), faults_next_start(fakeapi_faults(player->api))));
}

/* Fires the next timers, starts the next fault, plays the next event, or ends. */
static void advance(struct player *player)
{
    struct faults *faults = fakeapi_faults(player->api);
    nanoseconds time = next_time(player);
    bool is_fault_next = faults_next_start(faults) <= next_event_time(player);
    player->reached = MAX(player->reached, time);
    if (!player->has_ended)
        faults_advance(faults, player->reached);
    if (clock_next(&player->timers) == time) {
        clock_advance(&player->timers, player->reached);
        return;
    }
    if (is_fault_next)
        return;
    if (!has_event(player)) {
        finish(player, NULL);
        return;
    }
    play_event(player, player->next);
    player->events++;
    player->bytes += player->next->record.json.size;
    struct error error;
    if (!timeline_next(&player->timeline, &player->next, &error))
        finish(player, error.message);
}

static void tick(void *context)
{
    struct player *player = context;
    struct fakeapi *api = player->api;
    struct clock *clock = fakeapi_clock(api);
    if (player->options.is_paused)
        return;
    if (watches_are_congested(api)) {
        timer_after(clock, &player->tick, MILLISECOND);
        return;
    }
    size_t most = MIN(BATCH, store_history_limit(fakeapi_store(api)) / 4 + 1);
    for (uint64_t start = player->bytes; most-- && player->bytes - start < BATCH_BYTES;) {
        nanoseconds time = next_time(player);
        if (time == NEVER)
            return;
        if (moment_of(player, time) > clock->now) {
            timer_at(clock, &player->tick, moment_of(player, time));
            return;
        }
        advance(player);
    }
    timer_after(clock, &player->tick, 0);
}

nanoseconds player_now(const struct player *player)
{
    if (!player->on_end || player->options.is_paused)
        return player->reached;
    double run = (double)(fakeapi_clock(player->api)->now - player->origin) * player->options.speed;
    nanoseconds due = player->anchor + (nanoseconds)MIN(run, (double)NEVER / 4);
    return MAX(player->reached, MIN(due, next_time(player)));
}

struct player_state player_state(const struct player *player)
{
    return (struct player_state){MIN(player_now(player), player_length(player)),
                                 player->options.speed, player->on_end, player->options.is_paused,
                                 player->has_ended};
}

void player_set_timer(struct player *player, struct timer *timer, nanoseconds due)
{
    if (due >= NEVER) {
        timer_stop(&player->timers, timer);
        return;
    }
    bool is_first = due < next_time(player);
    timer_at(&player->timers, timer, due);
    if (is_first && player->on_end)
        timer_after(fakeapi_clock(player->api), &player->tick, 0);
}

bool player_is_in_overtime(const struct player *player)
{
    return player->has_ended && next_time(player) != NEVER;
}

static void note_pace(struct player *player)
{
    const struct player_options *options = &player->options;
    bool races = options->speed <= 0 && !options->is_paused;
    player->has_raced |= races;
    if (!options->on_pace)
        return;
    AUTO_BUFFER note = {0};
    json_write(&note, "{'note':'pace','from':%s,'length':%lld,'position':%lld,'speed':",
               time_format(player->timeline.start + player->from, 9).text,
               (long long)player_length(player), (long long)player->reached);
    if (races)
        json_write(&note, "'max'}");
    else
        buffer_printf(&note, "%.15g}", options->is_paused ? 0 : options->speed);
    options->on_pace(options->context, buffer_text(&note));
}

void player_set_pace(struct player *player, double speed, bool is_paused)
{
    player->reached = player->anchor = player_now(player);
    player->origin = fakeapi_clock(player->api)->now;
    player->options.speed = speed;
    player->options.is_paused = is_paused && !player->has_ended;
    if (!player->on_end)
        return;
    note_pace(player);
    if (!player->has_ended)
        faults_advance(fakeapi_faults(player->api), player->reached);
    timer_after(fakeapi_clock(player->api), &player->tick, 0);
}

bool player_step(struct player *player)
{
    uint64_t before = player->events;
    while (!player->has_ended && player->events == before)
        advance(player);
    note_pace(player);
    return player->events > before;
}

void player_start(struct player *player, void (*on_end)(void *context, const char *problem),
                  void *context)
{
    player->on_end = on_end;
    player->context = context;
    player->origin = fakeapi_clock(player->api)->now;
    note_pace(player);
    timer_after(fakeapi_clock(player->api), &player->tick, 0);
}

bool player_open_timeline(const struct player *player, struct timeline *timeline,
                          struct error *error)
{
    timeline->span = (struct timeline_span){.from = player->options.from,
                                            .until = player->options.until,
                                            .from_option = player->options.from_option};
    return timeline_open(timeline, player->path, error);
}

static bool open_span(struct player *player, struct error *error)
{
    struct timeline *timeline = &player->timeline;
    timeline->activity = "seeking";
    bool ok = player_open_timeline(player, timeline, error);
    progress_clear(&timeline->progress);
    timeline->activity = NULL;
    player->from = timeline->from;
    player->until = timeline->until;
    return ok;
}

static void declare_stream(struct player *player, const struct record *record)
{
    AUTO_FREE char *api_version = json_get_string(record->json, "apiVersion");
    const struct resource *resource = catalog_add(
        fakeapi_catalog(player->api), text_of(api_version), json_get(record->json, "resource"));
    player->has_namespaces |= string_equal(resource->storage, "namespaces");
    gaps_add_stream(&player->gaps, resource->full_name);
}

/* Damage is better found before the run than in it, and checksums find it. This also finds the
 * gaps, and every resource, which clients need to discover before the first event of it. */
static bool read_through(struct player *player, const char *path, struct error *error)
{
    nanoseconds start = player->timeline.start;
    struct tape_reader *reader = tape_open(path, error);
    struct progress progress = {0};
    enum tape_status status = TAPE_ERROR;
    struct record record;
    player->gaps = (struct gaps){.start = start, .from = player->from, .until = player->until};
    bool can_read = reader && tape_seek(reader, start + player->from, error);
    if (can_read)
        tape_skim(reader);
    while (can_read && (status = tape_read(reader, &record, error)) == TAPE_RECORD) {
        progress_tell(&progress, "checking the tape: %d%%", tape_percent(reader));
        gaps_note(&player->gaps, reader, &record);
        if (record.time > start + player->until + TIMELINE_AHEAD)
            break;
        if (record.type == RECORD_RESOURCE)
            declare_stream(player, &record);
    }
    struct error beyond; /* damage out there is no concern of this run */
    while (status == TAPE_RECORD && gaps_may_follow(&player->gaps) &&
           tape_read(reader, &record, &beyond) == TAPE_RECORD)
        gaps_note(&player->gaps, reader, &record);
    progress_clear(&progress);
    tape_reader_free(reader);
    return status != TAPE_ERROR;
}

static bool load_start(struct player *player, struct error *error)
{
    while (timeline_next(&player->timeline, &player->next, error)) {
        if (!player->next || !player->next->is_start)
            return true;
        play_event(player, player->next);
    }
    return false;
}

struct player *player_new(struct fakeapi *api, const char *path, struct player_options options,
                          struct error *error)
{
    struct player *player = NEW(struct player);
    *player = (struct player){.api = api,
                              .path = path,
                              .options = options,
                              .applier = applier_new(api, options.withholder),
                              .tick = {.fire = tick, .context = player}};
    struct withholder *withholder = options.withholder;
    if ((!withholder || !withholder->survey || withholder->survey(withholder, player, error)) &&
        open_span(player, error) && read_through(player, path, error) &&
        (!withholder || !withholder->open || withholder->open(withholder, error)) &&
        load_start(player, error) &&
        /* A subject keeps its lease in one, and clients assume the other. */
        (player->has_namespaces ||
         (load_namespace(api, "kube-system", error) && load_namespace(api, "default", error))))
        return player;
    player_free(player);
    return NULL;
}

void player_free(struct player *player)
{
    if (!player)
        return;
    applier_free(player->applier);
    timer_stop(fakeapi_clock(player->api), &player->tick);
    clock_free(&player->timers);
    timeline_close(&player->timeline);
    gaps_free(&player->gaps);
    foresight_free(&player->foresight);
    free(player->built_in.items);
    free(player);
}

missed_span_list player_gaps(struct player *player)
{
    return gaps_merge(&player->gaps);
}

int player_release_of(const char *path)
{
    struct error ignored; /* `player_new` will meet it too */
    struct tape_reader *reader = tape_open(path, &ignored);
    int minor = ANY_RELEASE;
    if (reader)
        minor = release_of(json_get_word(buffer_text(&tape_facts(reader)->header), "kubernetes"));
    tape_reader_free(reader);
    return minor;
}

struct applier *player_applier(const struct player *player)
{
    return player->applier;
}

bool player_has_raced(const struct player *player)
{
    return player->has_raced;
}

uint64_t player_events(const struct player *player)
{
    return player->events;
}

nanoseconds player_length(const struct player *player)
{
    return player->until - player->from;
}
