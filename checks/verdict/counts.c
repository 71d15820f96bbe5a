#include "checks/verdict/counts.h"

/* A reason may quote a name from the cluster, which can have any number of them. */
enum { MOST_REASONS = 32 };

void counts_free(struct counts *counts)
{
    map_clear(&counts->passed_over, free);
}

int64_t *counts_slot(struct counts *counts, struct text reason)
{
    if (counts->passed_over.count >= MOST_REASONS && !map_get(&counts->passed_over, reason))
        reason = TEXT("there are further reasons");
    return map_counter(&counts->passed_over, reason);
}

void counts_pass_over(struct counts *counts, const char *reason)
{
    *counts_slot(counts, text_of(reason)) += 1;
}

void counts_add(struct counts *sum, const struct counts *more)
{
    sum->judged += more->judged;
    MAP_EACH (entry, &more->passed_over)
        *counts_slot(sum, entry->key) += *(const int64_t *)entry->value;
}
