#include "explore/planner.h"

#include "common/base/random.h"
#include "explore/workloads.h"
#include "fakeapi/faults/fault.h"

#include <assert.h>

enum { CANDIDATES = 6, RUNS_WITHOUT_FEEDBACK = 24, LARGEST_CORPUS = 64, REACH = 3 };

void planner_free(struct planner *planner)
{
    map_clear(&planner->pairs, NULL);
    map_clear(&planner->orders, NULL);
    free(planner->corpus.items);
    free(planner->known_causes.items);
}

bool planner_choose_kinds(const char *wanted, struct buffer *out, struct error *error)
{
    AUTO_BUFFER known = {0};
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        buffer_printf(&known, "%s,", kind->name);
        if (text_in_list(text_of(kind->name), wanted) ||
            (!kind->is_out_of_contract && text_in_list(TEXT("legal"), wanted)))
            buffer_printf(out, "%s,", kind->name);
    }
    buffer_add(&known, "legal,none");
    TEXT_EACH (word, text_of(wanted), ',')
        if (!text_in_list(word, known.data))
            return fail_unknown(error, "kind of fault", word, known.data);
    if (!*wanted)
        return fail(error, "name kinds of fault, or \"none\"");
    return true;
}

bool planner_check_kinds(const char *wanted, bool is_sweep, struct error *error)
{
    if (text_in_list(TEXT("unchanged"), wanted))
        return fail(error, "no plan has the fault \"unchanged\"");
    if (!is_sweep && text_in_list(TEXT("conflict"), wanted))
        return fail(error, "only a sweep plans the fault \"conflict\"");
    return true;
}

static struct plan_seed fresh_seed(uint64_t *random)
{
    struct plan_seed seed = {.start = random_next(random)};
    seed.count = 2 + random_next(random) % (MOST_SEGMENTS - 2);
    for (size_t i = 0; i < seed.count; i++)
        seed.segments[i] = random_next(random);
    return seed;
}

/* One parent, with a segment that is new or is another's. */
static struct plan_seed mutate(const struct planner *planner, uint64_t *random)
{
    const struct plan_seed *parents = planner->corpus.items;
    struct plan_seed child = parents[random_next(random) % planner->corpus.count];
    const struct plan_seed *other = &parents[random_next(random) % planner->corpus.count];
    size_t place = random_next(random) % MIN(child.count + 1, MOST_SEGMENTS);
    uint64_t bits = random_next(random);
    child.segments[place] = bits & 1 ? bits : other->segments[(bits >> 1) % other->count];
    child.count = MAX(child.count, place + 1);
    return child;
}

static struct plan build_plan(const struct planner *planner, const struct plan_seed *seed)
{
    struct plan plan =
        planner->recording ? plan_copy(planner->recording) : (struct plan){.role = planner->role};
    struct builder builder = {.plan = &plan, .kinds = planner->kinds};
    const struct workload *workload = workloads_find(planner->role);
    assert(workload);
    if (planner->recording)
        builder_add_faults(&builder, workload, seed);
    else
        builder_compose(&builder, workload, seed);
    return plan;
}

/* What a line does, and to what sort of thing, but not to which. */
static uint64_t shape_of(const struct line *line)
{
    struct text verb = line_verb(line);
    uint64_t shape = random_mix_text(random_mix_text(line->section, verb), line_resource(line));
    TEXT_EACH (word, line_fault(line), ' ') {
        bool is_telling = text_starts(word, "resource=") || text_starts(word, "verb=");
        shape = random_mix_text(shape, is_telling ? word : text_cut(&word, '='));
    }
    return random_mix_text(shape, json_get_word(text_of(line->json), "end"));
}

/* Gives the share of its pairs that are new. With `notes`, they are not new afterwards. */
static double weigh_pairs(struct planner *planner, const struct plan *plan, bool notes)
{
    size_t fresh = 0, total = 1;
    struct line *const *lines = plan->lines.items;
    for (size_t i = 0; i < plan->lines.count; i++) {
        /* The first segment is the start, or a whole recording. */
        for (size_t j = i + 1; lines[i]->segment && j <= i + REACH && j < plan->lines.count; j++) {
            bool is_one_object = *lines[i]->about && string_equal(lines[i]->about, lines[j]->about);
            uint64_t pair = random_mix(shape_of(lines[i]) + is_one_object, shape_of(lines[j]));
            AUTO_FREE char *key = string_format("%llx", (unsigned long long)pair);
            fresh += !map_get(&planner->pairs, text_of(key));
            total++;
            if (notes)
                map_put(&planner->pairs, text_of(key), planner);
        }
    }
    return (double)fresh / (double)total;
}

static bool invites_known_failure(const struct planner *planner, const struct plan *plan)
{
    unsigned causes = planner->known_causes.count ? signature_causes(plan) : 0;
    VECTOR_EACH (known, &planner->known_causes)
        if (!(*known & ~causes))
            return true;
    return false;
}

struct plan planner_next(struct planner *planner, uint64_t number, struct plan_seed *seed)
{
    assert(number >= 1);
    *seed = (struct plan_seed){0};
    if (planner->sweep)
        return sweep_next(planner->sweep, &seed->start);
    if (planner->recording && number == 1)
        return plan_copy(planner->recording);
    uint64_t random = random_mix(planner->seed, number);
    bool heeds_feedback = planner->planned >= RUNS_WITHOUT_FEEDBACK;
    planner->planned++;
    bool mutates = heeds_feedback && planner->corpus.count && random_next(&random) % 3 == 0;
    /* Not always: one cause may have several effects. */
    bool avoids = heeds_feedback && random_next(&random) % 2 == 0;
    struct plan best = {0};
    double best_score = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        struct plan_seed candidate = mutates ? mutate(planner, &random) : fresh_seed(&random);
        AUTO_PLAN plan = build_plan(planner, &candidate);
        double score =
            weigh_pairs(planner, &plan, false) - (avoids && invites_known_failure(planner, &plan));
        if (!i || score > best_score) {
            best_score = score;
            *seed = candidate;
            plan_replace(&best, &plan);
        }
    }
    weigh_pairs(planner, &best, true);
    return best;
}

bool planner_is_exhausted(const struct planner *planner)
{
    return planner->sweep && sweep_is_over(planner->sweep);
}

void planner_learn(struct planner *planner, const struct plan_seed *seed,
                   const struct verdict *verdict)
{
    size_t before = planner->orders.count;
    if (planner->sweep)
        sweep_count(planner->sweep, seed->start, verdict);
    VECTOR_EACH (order, &verdict->orders)
        map_put(&planner->orders, text_of(*order), planner);
    /* The children of a failure would mostly fail in the same way. */
    if (planner->orders.count == before || !seed->count || verdict->outcome != VERDICT_PASS)
        return;
    if (planner->corpus.count == LARGEST_CORPUS)
        VECTOR_REMOVE(&planner->corpus, 0);
    VECTOR_PUSH(&planner->corpus, *seed);
}

void planner_avoid(struct planner *planner, const struct signature *signature)
{
    if (signature->causes)
        VECTOR_PUSH(&planner->known_causes, signature->causes);
}
