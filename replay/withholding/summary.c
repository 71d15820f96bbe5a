#include "replay/withholding/summary.h"

#include "common/json/write.h"

struct tally {
    const char *who;
    VECTOR(nanoseconds) waits;
    int left, victims;
    bool is_timed;
};

/* Pods of a controller, which would have replaced those that were evicted, and no others. */
struct open_loop {
    int spared, unreplaced;
    int unneeded; /* a replacement of the same name, which never came */
};

static void count(struct tally *tally, nanoseconds arrived, nanoseconds bound, bool has_ended)
{
    if (bound != NEVER)
        VECTOR_PUSH(&tally->waits, MAX(bound - arrived, 0));
    else
        tally->left += !has_ended;
}

static void count_all(const struct withholding *self, struct tally *subject,
                      struct tally *recording, struct open_loop *loop)
{
    for (size_t i = 0; i < self->lives.pods.count; i++) {
        const struct played_pod *pod = self->pods[i];
        if (!pod || pod->stage == STAGE_TO_COME || !pod->is_managed)
            continue;
        const struct life *life = pod->life;
        bool has_ended = pod->stage > STAGE_LIVE;
        loop->unneeded += pod->arrived == NEVER;
        if (pod->is_withheld) {
            count(subject, pod->arrived, pod->bound, pod->stage != STAGE_LIVE);
            count(recording, life->arrived, life->bound, pod_end_start(life->end) != NEVER);
        }
        subject->victims += pod->ending == ENDING_PREEMPTION;
        recording->victims += life->ending == ENDING_PREEMPTION;
        bool was_evicted = life->ending != ENDING_OWN;
        bool is_evicted = has_ended && pod->ending != ENDING_OWN;
        /* A replacement of the same name has been held back. */
        loop->spared +=
            life->has_controller && was_evicted && pod->stage == STAGE_LIVE && !life->successor;
        loop->unreplaced += life->has_controller && is_evicted && !was_evicted;
    }
    VECTOR_EACH (stranger, &self->strangers) {
        bool is_victim = (*stranger)->ending == ENDING_PREEMPTION;
        subject->victims += is_victim;
        loop->unreplaced += is_victim && (*stranger)->life->has_controller;
    }
}

static void write_tally(struct tally *tally, struct buffer *lines, struct buffer *json)
{
    size_t bound = tally->waits.count;
    VECTOR_SORT(&tally->waits, time_compare);
    buffer_printf(lines, "  %-10s %10zu %10d %8d", tally->who, bound, tally->left, tally->victims);
    json_write(json, "%s:{'bound':%lld,'left':%d", tally->who, (long long)bound, tally->left);
    if (bound && tally->is_timed) {
        nanoseconds median = tally->waits.items[(bound - 1) / 2];
        nanoseconds longest = tally->waits.items[bound - 1];
        buffer_printf(lines, "   median %s, longest %s", duration_format(median).text,
                      duration_format(longest).text);
        json_write(json, ",'medianSeconds':%f,'longestSeconds':%f", time_seconds(median),
                   time_seconds(longest));
    } else if (bound) {
        buffer_add(lines, "   not measured at --speed max");
    }
    buffer_put(lines, '\n');
    buffer_add(json, "},");
    free(tally->waits.items);
}

static void write_open_loop(struct open_loop loop, struct buffer *lines, struct buffer *json)
{
    if (loop.spared)
        buffer_printf(lines,
                      "  evicted on the tape and not here, so running beside any recorded "
                      "replacement: %d pod%s\n",
                      loop.spared, noun_ending(loop.spared));
    if (loop.unreplaced)
        buffer_printf(lines, "  evicted here and not on the tape, so never replaced: %d pod%s\n",
                      loop.unreplaced, noun_ending(loop.unreplaced));
    if (loop.unneeded)
        buffer_printf(lines, "  never came, as an older pod still had the name: %d pod%s\n",
                      loop.unneeded, noun_ending(loop.unneeded));
    json_write(json, "'spared':%d,'unreplaced':%d", loop.spared, loop.unreplaced);
}

void withholding_summarise(const struct withholding *self, struct buffer *lines,
                           struct buffer *json)
{
    struct tally subject = {"subject", .is_timed = !player_has_raced(self->player)};
    struct tally recording = {"recording", .is_timed = true};
    struct open_loop loop = {0};
    count_all(self, &subject, &recording, &loop);
    buffer_printf(lines, "  %-10s %10s %10s %8s   %s\n", "", "pods bound", "pods left", "victims",
                  "time to bind");
    buffer_put(json, '{');
    write_tally(&subject, lines, json);
    write_tally(&recording, lines, json);
    json_write(json, "'victims':{'subject':%d,'recording':%d},", subject.victims,
               recording.victims);
    write_open_loop(loop, lines, json);
    buffer_put(json, '}');
}
