#include "report/compare/comparison.h"

#include <math.h>

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct spread spread_among(const double *values, size_t count)
{
    VECTOR(double) known = {0};
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            VECTOR_PUSH(&known, values[i]);
    if (!known.count)
        return (struct spread){NAN, NAN, NAN};
    VECTOR_SORT(&known, compare_values);
    double median = (known.items[(known.count - 1) / 2] + known.items[known.count / 2]) / 2;
    struct spread spread = {known.items[0], median, known.items[known.count - 1]};
    free(known.items);
    return spread;
}

struct spread spread_of(const struct side *side, const double *values)
{
    return spread_among(values + side->first, side->count);
}

struct side_outcome side_outcome_of(const struct side *side, const struct compared_pod *pod)
{
    struct side_outcome result = {0};
    AUTO_FREE double *waits = memory_resize(NULL, side->count, sizeof(double));
    double longest = -1;
    for (size_t i = 0; i < side->count; i++) {
        const struct pod_outcome *outcome = &pod->outcomes[side->first + i];
        result.fates[outcome->fate]++;
        waits[i] = outcome->fate == FATE_ABSENT ? NAN : outcome->wait;
        double wait = isnan(outcome->wait) ? INFINITY : outcome->wait;
        if (outcome->reason && wait > longest) {
            result.reason = outcome->reason;
            longest = wait;
        }
    }
    result.wait = spread_among(waits, side->count);
    return result;
}

static void free_measures(measure_list *list)
{
    VECTOR_EACH (measure, list) {
        free(measure->key);
        free(measure->label);
        free(measure->values);
    }
    free(list->items);
}

static void free_pod(void *pod)
{
    free(((struct compared_pod *)pod)->key);
    free(pod);
}

void comparison_free(struct comparison *comparison)
{
    VECTOR_EACH (side, &comparison->sides)
        free(side->name);
    VECTOR_EACH (tape, &comparison->tapes) {
        free(tape->path);
        free(tape->verdict);
    }
    free(comparison->sides.items);
    free(comparison->tapes.items);
    free(comparison->differing.items);
    free_measures(&comparison->figures);
    free_measures(&comparison->charts);
    map_clear(&comparison->pods, free_pod);
    map_clear(&comparison->reasons, NULL);
}
