#include "fakeapi/printers/cell.h"

#include "common/json/scan.h"

bool has_true_condition(struct text object, const char *type)
{
    struct text condition = json_find(json_get(object, "status.conditions"), "type", type);
    return text_is(json_get_word(condition, "status"), "True");
}

void cell_span(struct cell cell, struct text start, struct text end)
{
    enum { HOUR = 3600, DAY = 24 * HOUR, YEAR = 365 * DAY };
    static const struct {
        int64_t below, unit, part;
        char letter, part_letter;
    } scales[] = {
        {120, 1, 0, 's', 0},          {600, 60, 1, 'm', 's'},
        {3LL * HOUR, 60, 0, 'm', 0},  {8LL * HOUR, HOUR, 60, 'h', 'm'},
        {2LL * DAY, HOUR, 0, 'h', 0}, {8LL * DAY, DAY, HOUR, 'd', 'h'},
        {2LL * YEAR, DAY, 0, 'd', 0}, {8LL * YEAR, YEAR, DAY, 'y', 'd'},
        {INT64_MAX, YEAR, 0, 'y', 0},
    };
    struct timestamp from, to = {cell.now / SECOND, 0};
    if (!timestamp_parse(json_word(start), &from) ||
        (end.size && !timestamp_parse(json_word(end), &to)))
        return;
    int64_t seconds = to.seconds - from.seconds;
    if (seconds < 0) {
        buffer_add(cell.out, seconds < -1 ? "<invalid>" : "0s");
        return;
    }
    __typeof__(scales + 0) scale = scales;
    while (seconds >= scale->below)
        scale++;
    buffer_printf(cell.out, "%lld%c", (long long)(seconds / scale->unit), scale->letter);
    long long rest = scale->part ? seconds % scale->unit / scale->part : 0;
    if (rest)
        buffer_printf(cell.out, "%lld%c", rest, scale->part_letter);
}
