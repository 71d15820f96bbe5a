#include "replay/roles/scheduler_withholder.h"

#include "common/os/terminal.h"
#include "replay/withholding/pods.h"
#include "replay/withholding/summary.h"

struct scheduling {
    struct withholder withholder;
    struct withholding state;
};

static struct withholding *state_of(struct withholder *withholder)
{
    return &((struct scheduling *)withholder)->state;
}

static void on_note(void *lives, const struct record *note)
{
    lives_note(lives, note);
}

static bool survey(struct withholder *withholder, struct player *player, struct error *error)
{
    struct withholding *self = state_of(withholder);
    self->player = player;
    self->claims = claims_new(self->api, player);
    SCOPED(timeline_close)
    struct timeline timeline = {
        .activity = "reading the pods' lives", .on_note = on_note, .context = &self->lives};
    const struct timeline_event *event;
    if (!player_open_timeline(player, &timeline, error))
        return false;
    /* Damage that the player's check has missed, it reports when it gets there. */
    struct error later;
    while (timeline_next(&timeline, &event, &later) && event) {
        nanoseconds time = MAX(event->offset - timeline.from, 0);
        if (!lives_see(&self->lives, event, time))
            claims_survey(self->claims, event, time);
    }
    lives_conclude(&self->lives);
    return true;
}

static bool check_names(const struct withholding *self, struct error *error)
{
    AUTO_BUFFER known = {0};
    AUTO_BUFFER waited_for = {0};
    bool has_work = false;
    MAP_EACH (entry, &self->lives.schedulers) {
        buffer_printf(&known, "%s,", entry->key.data);
        if (*(size_t *)entry->value) {
            buffer_separate(&waited_for, ",");
            buffer_append(&waited_for, entry->key);
            has_work |= withholding_replaces(self, entry->key);
        }
    }
    TEXT_EACH (name, text_of(self->taken_over), ',') {
        if (!map_get(&self->lives.schedulers, name)) {
            error_unknown(error, "scheduler", name, buffer_string(&known));
            return fail_within(error, "--take-over: no pod of the tape names it");
        }
    }
    if (!has_work && waited_for.size)
        terminal_tell("no pod of the tape waits for %s; `--take-over %s` hands it those that wait",
                      self->scheduler_name, waited_for.data);
    return true;
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct withholding *self = context;
    if (change->author == AUTHOR_TAPE)
        return;
    if (change->object->collection == self->collection)
        pods_observe(self, change);
    else
        claims_observe(self->claims, change);
}

static void on_foreseen(void *context, const struct collection *collection,
                        const struct key_batch *batch)
{
    struct withholding *self = context;
    void *names[KEY_BATCH];
    if (collection == self->collection)
        map_get_batch(&self->names, batch, names);
}

static bool open_tape(struct withholder *withholder, struct error *error)
{
    static const struct observer observer = {.on_change = on_change, .on_foreseen = on_foreseen};
    struct withholding *self = state_of(withholder);
    if (!check_names(self, error))
        return false;
    pods_prepare(self);
    fakeapi_observe(self->api, &observer, self);
    return true;
}

static bool filter(struct withholder *withholder, struct play *play)
{
    struct withholding *self = state_of(withholder);
    if (play->collection == self->collection)
        return pods_filter(self, play);
    if (play_is_lock_of(play, "kube-scheduler") || play_is_lock_of(play, self->scheduler_name))
        return false;
    return claims_filter(self->claims, play);
}

static void summarise(struct withholder *withholder, struct buffer *lines, struct buffer *json)
{
    withholding_summarise(state_of(withholder), lines, json);
}

static void free_scheduling(struct withholder *withholder)
{
    struct withholding *self = state_of(withholder);
    fakeapi_ignore(self->api, self);
    pods_free(self);
    claims_free(self->claims);
    lives_free(&self->lives);
    free(withholder);
}

struct withholder *scheduler_withholder_new(struct fakeapi *api, struct withholding_options options)
{
    struct scheduling *self = NEW(struct scheduling);
    self->withholder =
        (struct withholder){survey, open_tape, filter, NULL, summarise, free_scheduling};
    self->state = (struct withholding){.api = api,
                                       .collection = store_collection(fakeapi_store(api), "pods"),
                                       .scheduler_name = options.scheduler_name,
                                       .taken_over = options.taken_over,
                                       .has_no_subject = options.has_no_subject};
    return &self->withholder;
}
