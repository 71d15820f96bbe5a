#include "explore/triage.h"

#include "checks/verdict/explanation.h"
#include "explore/finding_files.h"
#include "explore/follow_up.h"
#include "explore/plan_scenario.h"
#include "explore/traits.h"

#include <assert.h>
#include <inttypes.h>

enum { MOST_RETRIES = 2, MOST_REMAINDERS = 4 };

struct failed_run {
    struct plan plan;
    struct finding finding;
    bool is_remainder; /* it is what remains of a run that failed, and has not been run itself */
};

static void failed_run_free(struct failed_run *run)
{
    plan_free(&run->plan);
    verdict_free(&run->finding.verdict);
    free(run);
}

/* Shrinking may slip into a plan that fails only by a race, where another run's plan would not. */
static bool deserves_retry(const struct finding *finding)
{
    return finding->status == FINDING_CONFIRMED && finding->failed < GOOD_RATE &&
           finding->retries < MOST_RETRIES && !signature_is_slow(&finding->signature);
}

/* A plan may hold a second failure with the same symptom. So what remains of it without the traits
 * of the first becomes a run of its own, a few times for each finding. */
static void queue_remainder(struct triage *self, const struct failed_run *run,
                            struct finding *first)
{
    if (!first->signature.traits || first->remainders >= MOST_REMAINDERS)
        return;
    struct failed_run *remainder = NEW(struct failed_run);
    *remainder = (struct failed_run){
        .plan = traits_remove(&run->plan, first->signature.traits),
        .finding = {.occurrences = 1, .run = run->finding.run, .found = run->finding.found},
        .is_remainder = true};
    if (!plan_repair(&remainder->plan)) {
        failed_run_free(remainder);
        return;
    }
    remainder->finding.signature = signature_of(first->signature.symptom, &remainder->plan);
    first->remainders++;
    VECTOR_PUSH(&self->queue, remainder);
}

/* Counts it with a finding that explains it, if there is one. */
static bool count_if_explained(struct triage *self, struct failed_run *run)
{
    struct finding *finding = &run->finding;
    finding->status = FINDING_UNCONFIRMED;
    struct finding *match = findings_match(self->findings, &finding->signature);
    if (!match || (!run->is_remainder && deserves_retry(match)))
        return false;
    queue_remainder(self, run, match);
    if (!run->is_remainder) {
        const struct finding *kept = findings_add(self->findings, finding);
        assert(!kept);
    }
    return true;
}

bool triage_has_enough(const struct triage *self)
{
    return self->most_findings && self->confirmed >= self->most_findings;
}

void triage_add(struct triage *self, int64_t number, const struct plan *plan,
                const struct verdict *verdict)
{
    assert(verdict->outcome == VERDICT_FAIL);
    struct failed_run *run = NEW(struct failed_run);
    run->plan = plan_copy(plan);
    run->finding = (struct finding){.signature = signature_of(signature_symptom(verdict), plan),
                                    .occurrences = 1,
                                    .run = number,
                                    .found = time_seconds(progress_elapsed(self->progress)),
                                    .verdict = verdict_copy(verdict)};
    string_list_free(&run->finding.verdict.orders);
    if (count_if_explained(self, run))
        failed_run_free(run);
    else
        VECTOR_PUSH(&self->queue, run);
}

static void save_finding(struct triage *self, struct finding *finding, const struct plan *plan)
{
    struct finding *kept = findings_add(self->findings, finding);
    if (!kept)
        return;
    AUTO_BUFFER yaml = {0};
    finding_write_scenario(kept, plan, &self->executor->options,
                           self->executor->pool.is_interrupted, &yaml);
    if (!finding_files_save(self->findings, kept, buffer_text(&yaml), self->error)) {
        self->has_write_error = true;
        progress_say(self->progress, "%s. The scenario is:\n%s", self->error->message, yaml.data);
        return;
    }
    const char *path = kept->verdict.files[FILE_SCENARIO];
    if (kept->status == FINDING_CONFIRMED && kept->tries)
        progress_say(self->progress, "wrote %s, which fails %" PRId64 " of %" PRId64 " runs", path,
                     kept->failed, kept->tries);
    else
        progress_say(self->progress, "wrote %s", path);
    if (kept->status == FINDING_CONFIRMED)
        planner_avoid(self->planner, &kept->signature);
    self->confirmed = findings_count(self->findings, FINDING_CONFIRMED);
    self->executor->is_closed = triage_has_enough(self);
}

static void investigate(struct triage *self, struct failed_run *run)
{
    struct finding *finding = &run->finding;
    AUTO_FREE char *gist = verdict_gist(&finding->verdict);
    if (!run->is_remainder)
        progress_say(self->progress, "run %" PRId64 " failed: %s", finding->run, gist);
    finding->retries = findings_match(self->findings, &finding->signature) != NULL;
    SCOPED(shrinker_free)
    struct shrinker shrinker = {.runner = executor_runner(self->executor),
                                .deadline = self->executor->options.run.judge.deadline,
                                .skips = self->executor->has_skipped,
                                .plan = plan_copy(&run->plan),
                                .signature = finding->signature,
                                .findings = self->findings};
    const struct shrinker *suspended = self->shrinker;
    self->shrinker = &shrinker;
    if (shrinker_run(&shrinker)) {
        verdict_free(&finding->verdict);
        finding->verdict = verdict_copy(&shrinker.verdict);
        finding->status = FINDING_CONFIRMED;
        finding->signature = shrinker.signature;
        finding->steps = (int64_t)plan_steps(&shrinker.plan);
        finding->failed = shrinker.failed;
        finding->tries = shrinker.tries;
        shrinker.phase = "following up";
        if (finding->tries && (shrinker.skips || finding->verdict.skipped))
            follow_up(shrinker.runner, &shrinker.plan, shrinker.deadline, finding);
        finding->written = time_seconds(progress_elapsed(self->progress));
    }
    self->shrinker = suspended;
    struct signature found = finding->signature;
    bool is_new = finding->status == FINDING_CONFIRMED && !findings_match(self->findings, &found);
    if (triage_has_enough(self) || (run->is_remainder && !is_new))
        return;
    save_finding(self, finding, &shrinker.plan);
    if (is_new)
        queue_remainder(self, run, findings_match(self->findings, &found));
}

/* Failures that show at once go first, so that the slow ones do not hold them up; and of those,
 * the one with the fewest causes, which shrinks soonest. */
static size_t most_urgent(const struct triage *self)
{
    size_t best = 0;
    int least = INT32_MAX;
    for (size_t i = 0; i < self->queue.count; i++) {
        const struct signature *signature = &self->queue.items[i]->finding.signature;
        int cost = 100 * signature_is_slow(signature) + __builtin_popcount(signature->causes);
        if (cost < least) {
            best = i;
            least = cost;
        }
    }
    return best;
}

void triage_next(struct triage *self)
{
    assert(self->queue.count);
    size_t index = most_urgent(self);
    struct failed_run *run = self->queue.items[index];
    VECTOR_REMOVE(&self->queue, index);
    bool is_explained = count_if_explained(self, run);
    if (!is_explained && !triage_has_enough(self)) {
        if (!self->executor->pool.is_interrupted)
            investigate(self, run);
        else if (!run->is_remainder)
            save_finding(self, &run->finding, &run->plan);
    }
    failed_run_free(run);
}

void triage_quick_failures(struct triage *self)
{
    assert(self->shrinker);
    while (signature_is_slow(&self->shrinker->signature) && self->queue.count &&
           !signature_is_slow(&self->queue.items[most_urgent(self)]->finding.signature))
        triage_next(self);
}

void triage_free(struct triage *self)
{
    assert(!self->queue.count);
    free(self->queue.items);
}
