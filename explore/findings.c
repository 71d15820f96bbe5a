#include "explore/findings.h"

#include <assert.h>

void findings_free(struct findings *findings)
{
    VECTOR_EACH (finding, &findings->all)
        verdict_free(&finding->verdict);
    free(findings->all.items);
    free(findings->inconclusive_reason);
    coverage_free(&findings->coverage);
}

struct finding *findings_match(const struct findings *findings, const struct signature *signature)
{
    VECTOR_EACH (finding, &findings->all)
        if (finding->status != FINDING_UNCONFIRMED &&
            signature_covers(&finding->signature, signature))
            return finding;
    return NULL;
}

char *finding_name(const struct finding *finding)
{
    return signature_name(&finding->signature, finding->has_full_name);
}

char *finding_title(const struct finding *finding)
{
    return finding->status == FINDING_UNCONFIRMED ? string_copy(finding->signature.symptom.text)
                                                  : finding_name(finding);
}

/* Whether `kept` makes it needless to report `other`. */
static bool stands_for(const struct finding *kept, const struct finding *other)
{
    if (kept->status == FINDING_UNCONFIRMED)
        return other->status == FINDING_UNCONFIRMED &&
               string_equal(kept->signature.symptom.text, other->signature.symptom.text);
    if (!signature_covers(&kept->signature, &other->signature) ||
        (kept->status == FINDING_HEALED && other->status == FINDING_CONFIRMED))
        return false;
    /* Of two that are the same, the surer is kept, and then the shorter. */
    if (!signature_covers(&other->signature, &kept->signature) || kept->status != other->status)
        return true;
    return kept->failed != other->failed ? kept->failed > other->failed
                                         : kept->steps <= other->steps;
}

static void count_with(struct finding *kept, struct finding *other)
{
    if (other->occurrences && (!kept->occurrences || other->found < kept->found)) {
        kept->found = other->found;
        kept->run = other->run;
    }
    kept->occurrences += other->occurrences;
    kept->retries += other->retries;
    kept->remainders += other->remainders;
    verdict_free(&other->verdict);
}

struct finding *findings_add(struct findings *findings, struct finding *finding)
{
    assert(*finding->signature.symptom.text);
    VECTOR_EACH (kept, &findings->all) {
        if (stands_for(kept, finding)) {
            count_with(kept, finding);
            return NULL;
        }
    }
    for (size_t i = findings->all.count; i--;) {
        struct finding *old = &findings->all.items[i];
        if (old->status == FINDING_KNOWN || !stands_for(finding, old))
            continue;
        if (findings->on_replace)
            findings->on_replace(findings, old);
        count_with(finding, old);
        VECTOR_REMOVE(&findings->all, i);
    }
    finding->has_full_name = finding->status == FINDING_KNOWN;
    VECTOR_EACH (kept, &findings->all)
        if (finding->status == FINDING_CONFIRMED && kept->status != FINDING_UNCONFIRMED &&
            signature_shares_name(&kept->signature, &finding->signature))
            finding->has_full_name = true;
    VECTOR_PUSH(&findings->all, *finding);
    finding->verdict = (struct verdict){0};
    return &findings->all.items[findings->all.count - 1];
}

int64_t findings_count(const struct findings *findings, enum finding_status status)
{
    int64_t total = 0;
    VECTOR_EACH (finding, &findings->all)
        total += finding->status == status && finding->occurrences;
    return total;
}

int64_t findings_runs(const struct findings *findings)
{
    return findings->passed + findings->failed + findings->inconclusive;
}

const char *findings_why_inconclusive(const struct findings *findings)
{
    enum { ONE_IN = 10 }; /* so few runs may prove nothing */
    int64_t runs = findings_runs(findings);
    if (findings->is_cut_short)
        return "the search was cut short";
    if (findings_count(findings, FINDING_UNCONFIRMED))
        return "a run failed, and the failure did not come again";
    if (!runs)
        return "no run ended";
    return findings->inconclusive * ONE_IN > runs ? "more than a tenth of the runs proved nothing"
                                                  : NULL;
}

enum outcome findings_outcome(const struct findings *findings)
{
    if (findings_count(findings, FINDING_CONFIRMED))
        return OUTCOME_FAILED;
    return findings_why_inconclusive(findings) ? OUTCOME_INCONCLUSIVE : OUTCOME_PASSED;
}

char *finding_healing(const struct finding *finding)
{
    nanoseconds unit = finding->healed_after < 3 * MINUTE ? SECOND : MINUTE;
    if (finding->healed_after)
        return string_format(
            "Given more time, the subject gets over it after about %s.",
            duration_format((finding->healed_after + unit / 2) / unit * unit).text);
    if (finding->unhealed_after)
        return string_format("Given %s, the subject does not get over it.",
                             duration_format(finding->unhealed_after).text);
    return NULL;
}
