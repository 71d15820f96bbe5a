/* Keeps the list of faults short on a server where they are added and removed without end. */
#include "fakeapi/faults/engine.h"
#include "fakeapi/faults/faults.h"

enum { KEPT = 500 };

/* Returns a new entry for the list, or NULL if its kind has one. `sums` is by the kind's name. */
static struct fault *add_to_sum(struct map *sums, const struct fault *fault)
{
    struct map_entry *slot = map_slot(sums, text_of(fault->kind->name));
    struct fault *made = NULL;
    if (!slot->value) {
        made = NEW(struct fault);
        *made = (struct fault){.kind = fault->kind,
                               .api = fault->api,
                               .id = fault->id,
                               .at = NEVER,
                               .is_optional = true,
                               .is_removed = true};
        slot->value = made;
    }
    struct fault *sum = slot->value;
    sum->summed++;
    sum->fired += fault->fired;
    string_replace(&sum->text, string_format("%s (%lld removed earlier)", sum->kind->name,
                                             (long long)sum->summed));
    return made;
}

void faults_sum_up_removed(struct faults *faults)
{
    if (faults->disposed < 2 * (size_t)KEPT)
        return;
    struct map sums = {0};
    VECTOR_EACH (fault, &faults->all)
        if ((*fault)->summed)
            map_put(&sums, text_of((*fault)->kind->name), *fault);
    fault_list left = {0};
    bool has_idle = false;
    VECTOR_EACH (each, &faults->all) {
        struct fault *fault = *each;
        /* The verdict names this one as the reason why the run is inconclusive. */
        bool is_first_idle = !has_idle && fault->is_removed && fault_proves_nothing(fault);
        has_idle |= is_first_idle;

        if (!fault->is_disposable || !fault->is_removed || is_first_idle ||
            faults->disposed <= KEPT) {
            VECTOR_PUSH(&left, fault);
            continue;
        }
        struct fault *sum = add_to_sum(&sums, fault);
        if (sum)
            VECTOR_PUSH(&left, sum);
        fault_free(fault);
        faults->disposed--;
    }
    map_clear(&sums, NULL);
    free(faults->all.items);
    faults->all = left;
}
