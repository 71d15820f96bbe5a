#include "explore/sweep/sweep.h"

#include "common/base/random.h"
#include "common/json/scan.h"
#include "explore/plan_scenario.h"
#include "scenario/clean_runs.h"

#include <assert.h>

enum { MOST_CHANGES = 200, MOST_MEGABYTES = 20, MOST_PAIRS = 1000000 };

static int count_changes(const struct plan *workload)
{
    return workload->lines.count ? workload->lines.items[workload->lines.count - 1]->segment : 0;
}

bool sweep_check(const struct plan *workload, struct error *error)
{
    int changes = count_changes(workload);
    if (changes > MOST_CHANGES)
        return fail(error, "it has %d steps that change objects, and a sweep takes %d at most",
                    changes, MOST_CHANGES);
    size_t bytes = 0; /* each run keeps a copy of the cluster at each rest */
    VECTOR_EACH (line, &workload->lines)
        bytes += text_starts(line_resource(*line), "customresourcedefinitions")
                     ? 0
                     : strlen((*line)->json);
    if (bytes * (size_t)(changes + 1) > (size_t)MOST_MEGABYTES * 1000 * 1000)
        return fail(error, "its objects' %zu kB times its %d steps come to over %d MB",
                    bytes / 1000, changes + 1, MOST_MEGABYTES);
    AUTO_PLAN plan = aims_build_plan(workload, NULL, NULL);
    struct scenario *scenario = plan_to_scenario(&plan, "", error);
    bool ok = scenario;
    scenario_free(scenario);
    return ok;
}

static bool is_own(const struct sweep *sweep, uint64_t hash)
{
    return (int64_t)(hash % (uint64_t)sweep->shards) + 1 == sweep->shard;
}

static int compare_pairs(const void *left, const void *right)
{
    const struct sweep_pair *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

/* The top bits of a pair's order are its rank, so that chance decides only within that. */
static void add_pairs(struct sweep *sweep, uint64_t seed)
{
    enum { RANK_BITS = 8 };
    size_t first = sweep->cases.count;
    VECTOR_EACH (outer, &sweep->aims) {
        VECTOR_EACH (inner, &sweep->aims) {
            int rank = aims_rank_pair(outer, inner);
            uint64_t hash = rank < 0 ? 0 : random_mix(aim_hash(outer), aim_hash(inner));
            uint64_t order =
                (uint64_t)rank << (64 - RANK_BITS) | random_mix(seed, hash) >> RANK_BITS;
            if (rank >= 0 && is_own(sweep, hash))
                VECTOR_PUSH(&sweep->cases, (struct sweep_pair){outer, inner, order});
        }
        if (sweep->cases.count > MOST_PAIRS)
            break;
    }
    sweep->coverage->pairs = (int64_t)(sweep->cases.count - first);
    qsort(sweep->cases.items + first, sweep->cases.count - first, sizeof *sweep->cases.items,
          compare_pairs);
}

/* Whether the runs agree in what matters, wherever they rest. */
static bool note_varying(struct sweep *sweep, const struct scenario *scenario,
                         const string_list *logs)
{
    bool agree = true;
    JSON_ELEMENTS (rest, json_get(text_of(logs->items[0]), "rests")) {
        snapshot_list rests = run_logs_find_rests(logs, rest.value, 0);
        struct baseline *baseline = run_logs_learn(&rests, rests.count, &scenario->ignored);
        AUTO_FREE char *disagreement = baseline_explain_disagreement(baseline);
        agree &= !disagreement;
        baseline_list_varying(baseline, &sweep->coverage->varying);
        baseline_free(baseline);
        free(rests.items);
    }
    return agree;
}

bool sweep_learn(struct sweep *sweep, struct scenario_run_options options)
{
    struct error error;
    AUTO_PLAN plan = aims_build_plan(sweep->workload, NULL, NULL);
    struct scenario *scenario = plan_to_scenario(&plan, "workload", &error);
    assert(scenario);
    script steps = clean_script_of(scenario, PACE_STEADY, INT64_MAX);
    SCOPED(string_list_free) string_list logs = {0};
    bool ok = clean_runs_obtain(scenario, options, &steps, FIRST_CLEAN_RUNS, &logs);
    AUTO_FREE char *problem = clean_runs_explain_problem(&logs);
    if (ok && !problem && note_varying(sweep, scenario, &logs))
        sweep->aims = aims_find(&logs, count_changes(sweep->workload), sweep->kinds);
    free(steps.items);
    scenario_free(scenario);
    VECTOR_PUSH(&sweep->cases, (struct sweep_pair){0});
    VECTOR_EACH (aim, &sweep->aims)
        if (is_own(sweep, aim_hash(aim)))
            VECTOR_PUSH(&sweep->cases, (struct sweep_pair){.outer = aim});
    sweep->coverage->is_of_sweep = true;
    sweep->coverage->singles = (int64_t)sweep->cases.count - 1;
    add_pairs(sweep, options.run.harness.api.seed);
    return ok;
}

void sweep_free(struct sweep *sweep)
{
    aim_list_free(&sweep->aims);
    free(sweep->cases.items);
}

struct plan sweep_next(struct sweep *sweep, uint64_t *number)
{
    assert(!sweep_is_over(sweep));
    *number = sweep->next;
    sweep->next++;
    const struct sweep_pair *next = &sweep->cases.items[*number];
    return aims_build_plan(sweep->workload, next->outer, next->inner);
}

void sweep_count(struct sweep *sweep, uint64_t number, const struct verdict *verdict)
{
    const struct sweep_pair *done = &sweep->cases.items[number];
    if (done->outer)
        coverage_count(sweep->coverage, done->inner != NULL, verdict);
}
