#include "replay/player/player.h"

#include "common/kube/names.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/load.h"
#include "fakeapi/watch/watches.h"
#include "replay/player/gaps.h"
#include "replay/player/merge.h"

/* Clients get a turn after so many events or bytes. A watcher that takes as much in its own turn
 * keeps up, and so is sent objects that are still in the processor's cache. */
enum { BATCH = 200, BATCH_BYTES = 48 * 1024 };

/* An object that is not simply as the tape has it. */
struct divergence {
    struct collection *collection;
    char *key;
    char *base;     /* what the tape last put there, if someone has changed that since */
    char *deferred; /* an event that waits for the subject */
    enum change_type deferred_type;
};

struct player {
    struct fakeapi *api;
    struct player_options options;
    struct timeline timeline;
    struct gaps gaps;
    const struct timeline_event *next;
    nanoseconds from, until;
    nanoseconds origin, anchor; /* at `origin`, the run's clock read `anchor` */
    nanoseconds reached;        /* on the run's clock, by the last event or fault */
    bool has_ended;
    bool has_namespaces;
    uint64_t events, bytes;
    struct map divergences; /* by "COLLECTION KEY" */
    string_list stirred;    /* the names of those that the subject has just changed */
    struct timer tick, follow_up;
    void (*on_end)(void *context, const char *problem);
    void *context;
};

bool play_is_lock_of(const struct play *play, const char *leader)
{
    struct text key = text_of(play->key);
    return text_skip(&key, "kube-system/") && text_is(key, leader) &&
           text_in_list(text_of(collection_name(play->collection)),
                        "leases.coordination.k8s.io,endpoints,configmaps");
}

static void free_divergence(void *value)
{
    struct divergence *divergence = value;
    if (divergence) {
        free(divergence->key);
        free(divergence->base);
        free(divergence->deferred);
    }
    free(divergence);
}

/* The caller frees it. */
static char *name_of(const struct collection *collection, const char *key)
{
    return string_format("%s %s", collection_name(collection), key);
}

static struct divergence *diverge(struct player *player, struct collection *collection,
                                  const char *key)
{
    AUTO_FREE char *name = name_of(collection, key);
    struct map_entry *slot = map_slot(&player->divergences, text_of(name));
    if (!slot->value) {
        struct divergence *made = NEW(struct divergence);
        *made = (struct divergence){.collection = collection, .key = string_copy(key)};
        slot->value = made;
    }
    return slot->value;
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct player *player = context;
    if (change->author == AUTHOR_TAPE || !change->previous || !change->previous->is_verbatim)
        return;
    struct divergence *divergence =
        diverge(player, change->object->collection, change->object->key);
    if (!divergence->base)
        divergence->base = text_copy(change->previous->json);
    if (change->author == AUTHOR_SUBJECT && player->options.withholder) {
        VECTOR_PUSH(&player->stirred, name_of(divergence->collection, divergence->key));
        timer_after(fakeapi_clock(player->api), &player->follow_up, 0);
    }
}

static bool is_same(struct text json, const struct object *current)
{
    AUTO_OBJECT *same = object_new(current->collection, json, current->revision, true);
    return text_equal(same->json, current->json);
}

/* The recording's object lives on, and someone has changed or deleted ours. */
static void apply_on_top(struct player *player, struct play *play, struct divergence *divergence)
{
    if (!play->current)
        return;
    AUTO_BUFFER merged = {0};
    merge_change(text_of(divergence->base), buffer_text(&play->json), play->current->json, &merged);
    string_replace(&divergence->base, text_copy(buffer_text(&play->json)));
    if (!is_same(buffer_text(&merged), play->current))
        store_put(fakeapi_store(player->api), play->collection, buffer_text(&merged), true,
                  AUTHOR_TAPE);
}

static void apply(struct player *player, struct play *play, struct divergence *divergence,
                  bool is_edited)
{
    struct store *store = fakeapi_store(player->api);
    struct text json = buffer_text(&play->json), uid = json_get_word(json, "metadata.uid");
    struct text base = divergence && divergence->base ? text_of(divergence->base) : NO_TEXT;
    struct object *current = play->current;
    if (play->type == CHANGE_DELETED) {
        /* After a gap, the tape has only the name of what was deleted. */
        bool has_last_state = !base.size && json_get(json, "metadata.resourceVersion").size;
        if (current)
            store_remove(store, current, has_last_state ? json : NO_TEXT, AUTHOR_TAPE);
    } else if (base.size && text_equal(uid, json_get_word(base, "metadata.uid"))) {
        apply_on_top(player, play, divergence);
        return;
    } else if (current && !text_equal(uid, current->uid)) {
        store_remove(store, current, NO_TEXT, AUTHOR_TAPE);
        store_put(store, play->collection, json, true, AUTHOR_TAPE);
    } else if (!current || !is_edited || !is_same(json, current)) {
        store_put(store, play->collection, json, true, AUTHOR_TAPE);
    }
    if (divergence)
        string_replace(&divergence->base, NULL);
}

static void perform(struct player *player, struct play *play, struct text recorded)
{
    struct withholder *withholder = player->options.withholder;
    AUTO_FREE char *name = player->divergences.count ? name_of(play->collection, play->key) : NULL;
    struct divergence *divergence = map_get(&player->divergences, text_of(name));
    buffer_append(&play->json, recorded);
    play->current = store_get(play->collection, play->key);
    if (!withholder || withholder->filter(withholder, play))
        apply(player, play, divergence, !text_equal(recorded, buffer_text(&play->json)));
    buffer_free(&play->json);
    if (play->is_deferred) {
        divergence = diverge(player, play->collection, play->key);
        string_replace(&divergence->deferred, text_copy(recorded));
        divergence->deferred_type = play->type;
    } else if (divergence && divergence->base) {
        string_replace(&divergence->deferred, NULL);
    } else if (divergence) {
        free_divergence(map_remove(&player->divergences, text_of(name)));
    }
}

static void follow_up(void *context)
{
    struct player *player = context;
    SCOPED(string_list_free) string_list names = player->stirred;
    player->stirred = (string_list){0};
    VECTOR_EACH (name, &names) {
        const struct divergence *divergence = map_get(&player->divergences, text_of(*name));
        if (!divergence)
            continue;
        AUTO_FREE char *key = string_copy(divergence->key);
        AUTO_FREE char *deferred = string_copy(divergence->deferred);
        struct play play = {divergence->deferred_type, divergence->collection, key,
                            .is_repeat = true};
        if (*deferred)
            perform(player, &play, text_of(deferred));
        /* No kubelet is there to see off a pod that the subject has deleted. */
        struct object *pod = string_equal(collection_name(play.collection), "pods")
                                 ? store_get(play.collection, key)
                                 : NULL;
        if (pod && object_is_terminating(pod) &&
            json_is_empty(json_get(pod->metadata, "finalizers")))
            store_remove(fakeapi_store(player->api), pod, NO_TEXT, AUTHOR_TAPE);
    }
}

static void play_event(struct player *player, const struct timeline_event *event)
{
    static const enum change_type types[] = {[RECORD_ADDED] = CHANGE_ADDED,
                                             [RECORD_MODIFIED] = CHANGE_MODIFIED,
                                             [RECORD_DELETED] = CHANGE_DELETED};
    struct fakeapi *api = player->api;
    struct text json = event->record.json;
    const struct resource *resource = catalog_add(
        fakeapi_catalog(api), text_of(event->stream->api_version), text_of(event->stream->entry));
    AUTO_FREE char *key = name_key_of(json);
    AUTO_FREE char *namespace = json_get_string(json, "metadata.namespace");
    struct error ignored; /* a name that we would refuse just goes without its namespace */
    if (*namespace && !player->has_namespaces)
        load_namespace(api, namespace, &ignored);
    struct play play = {types[event->record.type],
                        store_collection(fakeapi_store(api), resource->storage), key,
                        .offset = MAX(event->offset - player->from, 0)};
    perform(player, &play, json);
}

static void finish(struct player *player, const char *problem)
{
    struct faults *faults = fakeapi_faults(player->api);
    player->has_ended = true;
    timer_stop(fakeapi_clock(player->api), &player->tick);
    faults_follow_real_time(faults, player->until - player->from);
    player->on_end(player->context, problem);
}

/* Whether the run's clock has reached `time`. If not, the next tick is set for then. */
static bool has_reached(struct player *player, nanoseconds time)
{
    struct clock *clock = fakeapi_clock(player->api);
    double speed = player->options.speed;
    nanoseconds due =
        speed > 0 ? player->origin +
                        (nanoseconds)MIN((double)(time - player->anchor) / speed, (double)NEVER)
                  : 0;
    if (due > clock->now)
        timer_at(clock, &player->tick, due);
    return due <= clock->now;
}

static bool has_event(const struct player *player)
{
    return player->next && player->next->offset <= player->until;
}

static nanoseconds next_event_time(const struct player *player)
{
    return (has_event(player) ? player->next->offset : player->until) - player->from;
}

static nanoseconds next_time(const struct player *player)
{
    return MIN(next_event_time(player), faults_next_start(fakeapi_faults(player->api)));
}

/* Starts the next fault, plays the next event, or ends. */
static void advance(struct player *player)
{
    bool is_fault_next = faults_next_start(fakeapi_faults(player->api)) <= next_event_time(player);
    player->reached = MAX(player->reached, next_time(player));
    faults_advance(fakeapi_faults(player->api), player->reached);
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
    if (player->options.is_paused)
        return;
    if (watches_are_congested(api)) {
        timer_after(fakeapi_clock(api), &player->tick, MILLISECOND);
        return;
    }
    size_t most = MIN(BATCH, store_history_limit(fakeapi_store(api)) / 4 + 1);
    for (uint64_t start = player->bytes; most-- && player->bytes - start < BATCH_BYTES;) {
        if (!has_reached(player, next_time(player)))
            return;
        advance(player);
        if (player->has_ended)
            return;
    }
    timer_after(fakeapi_clock(api), &player->tick, 0);
}

struct player_state player_state(const struct player *player)
{
    struct player_state state = {player->reached, player->options.speed, player->on_end,
                                 player->options.is_paused, player->has_ended};
    if (state.has_started && !state.is_paused && !state.has_ended) {
        double run = (double)(fakeapi_clock(player->api)->now - player->origin) * state.speed;
        nanoseconds due = player->anchor + (nanoseconds)MIN(run, (double)NEVER / 2);
        state.position = MAX(state.position, MIN(due, next_time(player)));
    }
    return state;
}

void player_set_pace(struct player *player, double speed, bool is_paused)
{
    player->reached = player->anchor = player_state(player).position;
    player->origin = fakeapi_clock(player->api)->now;
    player->options.speed = speed;
    player->options.is_paused = is_paused;
    if (player->on_end && !player->has_ended) {
        faults_advance(fakeapi_faults(player->api), player->reached);
        timer_after(fakeapi_clock(player->api), &player->tick, 0);
    }
}

bool player_step(struct player *player)
{
    uint64_t before = player->events;
    while (!player->has_ended && player->events == before)
        advance(player);
    return player->events > before;
}

void player_start(struct player *player, void (*on_end)(void *context, const char *problem),
                  void *context)
{
    player->on_end = on_end;
    player->context = context;
    player->origin = fakeapi_clock(player->api)->now;
    if (player->options.withholder)
        player->options.withholder->begin(player->options.withholder);
    timer_after(fakeapi_clock(player->api), &player->tick, 0);
}

static bool open_span(struct player *player, const char *path, struct error *error)
{
    struct timeline *timeline = &player->timeline;
    timeline->span = (struct timeline_span){player->options.from, .until = player->options.until};
    timeline->activity = "seeking";
    bool ok = timeline_open(timeline, path, error);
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
    static const struct observer observer = {.on_change = on_change};
    struct player *player = NEW(struct player);
    *player = (struct player){.api = api,
                              .options = options,
                              .tick = {.fire = tick, .context = player},
                              .follow_up = {.fire = follow_up, .context = player}};
    fakeapi_observe(api, &observer, player);
    if (open_span(player, path, error) && read_through(player, path, error) &&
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
    fakeapi_ignore(player->api, player);
    timer_stop(fakeapi_clock(player->api), &player->tick);
    timer_stop(fakeapi_clock(player->api), &player->follow_up);
    timeline_close(&player->timeline);
    gaps_free(&player->gaps);
    map_clear(&player->divergences, free_divergence);
    string_list_free(&player->stirred);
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

uint64_t player_events(const struct player *player)
{
    return player->events;
}

nanoseconds player_length(const struct player *player)
{
    return player->until - player->from;
}
