#include "explore/coverage.h"

#include "common/json/write.h"
#include "common/os/terminal.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_REMARKS = 100, REMARKS_TOLD = 8, FIELDS_TOLD = 6 };

void coverage_free(struct coverage *coverage)
{
    map_clear(&coverage->varying, NULL);
    map_clear(&coverage->remarks, free);
}

/* Remarks that differ only in their numbers and faults are of one sort. */
static void add_remark(struct coverage *coverage, struct text remark)
{
    AUTO_BUFFER sort = {0};
    for (size_t i = 0; i < remark.size && remark.data[i] != '('; i++)
        if (!isdigit((unsigned char)remark.data[i]))
            buffer_put(&sort, remark.data[i]);
    if (coverage->remarks.count < MOST_REMARKS && !map_get(&coverage->remarks, buffer_text(&sort)))
        map_put(&coverage->remarks, buffer_text(&sort), text_copy(remark));
}

void coverage_count(struct coverage *coverage, bool is_pair, const struct verdict *verdict)
{
    AUTO_BUFFER faults = {0};
    bool is_idle = false;
    VECTOR_EACH (fault, &verdict->faults) {
        is_idle |= !fault->fired;
        buffer_separate(&faults, "; ");
        buffer_add(&faults, fault->text);
    }
    coverage->singles_run += !is_pair && verdict->outcome != VERDICT_INCONCLUSIVE;
    coverage->pairs_run += is_pair && verdict->outcome != VERDICT_INCONCLUSIVE;
    coverage->idle += is_idle && verdict->outcome == VERDICT_PASS;
    coverage->incomparable += verdict->outcome == VERDICT_SKIPPED;
    VECTOR_EACH (remark, &verdict->remarks) {
        AUTO_FREE char *whole = string_format("%s (%s)", *remark, buffer_string(&faults));
        if (verdict->outcome == VERDICT_PASS)
            add_remark(coverage, text_of(whole));
    }
}

void coverage_write(const struct coverage *coverage, struct buffer *json)
{
    if (!coverage->is_of_sweep)
        return;
    json_write(json,
               "'sweep':{'singles':%lld,'singlesRun':%lld,'pairs':%lld,'pairsRun':%lld,"
               "'neverFired':%lld,'incomparable':%lld,'varying':[",
               (long long)coverage->singles, (long long)coverage->singles_run,
               (long long)coverage->pairs, (long long)coverage->pairs_run,
               (long long)coverage->idle, (long long)coverage->incomparable);
    MAP_EACH (entry, &coverage->varying) {
        json_comma(json);
        json_quote(json, entry->key);
    }
    json_write(json, "],'remarks':[");
    MAP_EACH (entry, &coverage->remarks) {
        json_comma(json);
        json_quote(json, text_of(entry->value));
    }
    buffer_add(json, "]},");
}

void coverage_merge(struct coverage *coverage, struct text json)
{
    struct text sweep = json_get(json, "sweep");
    coverage->is_of_sweep |= sweep.size > 0;
    coverage->singles += json_get_integer(sweep, "singles", 0);
    coverage->singles_run += json_get_integer(sweep, "singlesRun", 0);
    coverage->pairs += json_get_integer(sweep, "pairs", 0);
    coverage->pairs_run += json_get_integer(sweep, "pairsRun", 0);
    coverage->idle += json_get_integer(sweep, "neverFired", 0);
    coverage->incomparable += json_get_integer(sweep, "incomparable", 0);
    JSON_ELEMENTS (each, json_get(sweep, "varying")) {
        AUTO_FREE char *field = json_get_string(each.value, "");
        map_slot(&coverage->varying, text_of(field));
    }
    JSON_ELEMENTS (each, json_get(sweep, "remarks")) {
        AUTO_FREE char *remark = json_get_string(each.value, "");
        add_remark(coverage, text_of(remark));
    }
}

static void print_varying(const struct map *varying)
{
    AUTO_BUFFER fields = {0};
    size_t told = 0;
    MAP_EACH (entry, varying) {
        if (told == FIELDS_TOLD)
            break;
        told++;
        buffer_separate(&fields, ", ");
        buffer_append(&fields, entry->key);
    }
    if (varying->count > told)
        buffer_printf(&fields, " and %zu more", varying->count - told);
    if (told)
        terminal_print("Not compared, as they vary without faults: %s", fields.data);
}

void coverage_print(const struct coverage *coverage)
{
    if (!coverage->singles)
        return;
    size_t told = 0;
    if (coverage->remarks.count)
        puts("Harm that healed, which is no failure:");
    MAP_EACH (entry, &coverage->remarks) {
        told++;
        if (told <= REMARKS_TOLD)
            terminal_print("  %s", (const char *)entry->value);
    }
    if (told > REMARKS_TOLD)
        printf("  and %zu more, which --json has\n", told - REMARKS_TOLD);
    print_varying(&coverage->varying);
    printf("The sweep covered %lld of %lld single faults, and %lld of %lld pairs.",
           (long long)coverage->singles_run, (long long)coverage->singles,
           (long long)coverage->pairs_run, (long long)coverage->pairs);
    if (coverage->idle)
        printf(" In %lld a fault never fired.", (long long)coverage->idle);
    if (coverage->incomparable)
        printf(" In %lld a step could not do what it does without faults.",
               (long long)coverage->incomparable);
    putchar('\n');
}
