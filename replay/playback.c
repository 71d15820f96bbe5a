#include "replay/playback.h"

#include "common/os/terminal.h"
#include "replay/harness/saver.h"
#include "replay/player/masked_reads.h"

#include <inttypes.h>

#define POLL_PERIOD (200 * MILLISECOND)

static void tell_of_overtime(struct playback *playback)
{
    nanoseconds over = player_now(playback->player) - player_length(playback->player);
    if (!playback->has_told_of_overtime && over > playback->options->settle) {
        terminal_tell("waiting for pods that end later than they did on the tape");
        playback->has_told_of_overtime = true;
    }
}

/* A controller may have a heartbeat. */
static bool has_settled(const struct playback *playback)
{
    const struct run *run = playback->run;
    nanoseconds quiet = playback->options->settle;
    if (!run->rest.api)
        return activity_has_settled(&run->subject.activity, quiet);
    return activity_has_settled(&run->subject.activity, 0) && !run->judge->suspects_loop &&
           run->harness.clock->now - run->rest.last_stir >= quiet;
}

static void poll_settled(void *context)
{
    struct playback *playback = context;
    struct run *run = playback->run;
    struct judge *judge = run->judge;
    struct clock *clock = run->harness.clock;
    bool is_judging = judge && !judge->failures.count;
    timer_after(clock, &playback->poll, POLL_PERIOD);
    if (player_is_in_overtime(playback->player)) {
        tell_of_overtime(playback);
        playback->rested = clock->now;
    } else if (has_settled(playback)) {
        playback->rested = clock->now;
        if (!is_judging || !judge_is_waiting(judge))
            run_end(run, NULL);
    } else if ((is_judging && judge->is_waiting) ||
               faults_are_busy(fakeapi_faults(run->harness.api))) {
        playback->rested = clock->now; /* our own pokes or faults stir it, and both will end */
    } else if (clock->now - MAX(playback->rested, judge ? judge->progressed : 0) >=
               playback->options->patience) {
        run_give_up(run, activity_shortfall(&run->subject.activity), playback->options->patience);
    }
}

static void on_tape_end(void *context, const char *problem)
{
    struct playback *playback = context;
    struct run *run = playback->run;
    bool has_command = participant_has_command(&run->options.subject);
    playback->has_played = true;
    playback->rested = run->harness.clock->now;
    run->subject.activity.last_stir = run->rest.last_stir = playback->rested;
    if (problem) {
        playback->problem = string_copy(problem);
        run_end(run, string_copy(problem));
        return;
    }
    uint64_t events = player_events(playback->player);
    terminal_tell("played %" PRIu64 " event%s%s", events, noun_ending((long long)events),
                  has_command ? "" : "; serving until stopped");
    if (has_command) {
        faults_wind_down(fakeapi_faults(run->harness.api));
        timer_after(run->harness.clock, &playback->poll, 0);
    }
}

static void save_pace(void *context, struct text note)
{
    const struct playback *playback = context;
    saver_note(playback->run->harness.saver, "%.*s", TEXT_ARG(note));
}

bool playback_open(struct playback *playback, struct run *run,
                   const struct playback_options *options, struct error *error)
{
    *playback = (struct playback){
        .run = run, .options = options, .poll = {.fire = poll_settled, .context = playback}};
    struct fakeapi *api = run->harness.api;
    const struct role *role = run->options.role;
    if (role)
        playback->withholder = role->withhold(
            api, (struct withholding_options){.scheduler_name = run->options.judge.scheduler_name,
                                              .taken_over = options->taken_over,
                                              .only_orphans = options->only_orphans});
    struct player_options playing = options->player;
    playing.withholder = playback->withholder;
    playing.has_no_end = !participant_has_command(&run->options.subject);
    playing.on_pace = save_pace;
    playing.context = playback;
    playback->player = player_new(api, options->tape, playing, error);
    if (!playback->player)
        return false;
    playback->masked_reads = masked_reads_new(api);
    return true;
}

void playback_begin(struct playback *playback)
{
    player_start(playback->player, on_tape_end, playback);
}

void playback_summarise(struct playback *playback, struct verdict *verdict, struct buffer *lines)
{
    verdict->is_replay = true;
    verdict->gaps = player_gaps(playback->player);
    if (!playback->withholder || !playback->withholder->summarise)
        return;
    struct buffer figures = {0};
    playback->withholder->summarise(playback->withholder, lines, &figures);
    verdict->summary = buffer_take(&figures);
}

void playback_close(struct playback *playback)
{
    if (!playback->run)
        return;
    timer_stop(playback->run->harness.clock, &playback->poll);
    masked_reads_free(playback->masked_reads);
    player_free(playback->player);
    if (playback->withholder)
        playback->withholder->free(playback->withholder);
    free(playback->problem);
}
