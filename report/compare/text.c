/* A comparison for the terminal. */
#include "common/base/printable.h"
#include "report/compare/forms.h"
#include "report/compare/sides.h"
#include "report/compare/wording.h"

enum { PODS_TOLD = 20, GUTTER = 3 };

static void add_cell(string_list *cells, char *taken)
{
    AUTO_FREE char *words = taken;
    struct buffer cell = {0};
    printable_append(&cell, text_of(words));
    VECTOR_PUSH(cells, buffer_take(&cell));
}

/* In characters. */
static int width_of(const char *cell)
{
    int width = 0;
    for (; *cell; cell++)
        width += (*cell & 0xc0) != 0x80;
    return width;
}

static void write_table(const struct comparison *comparison, struct buffer *out)
{
    SCOPED(string_list_free) string_list cells = {0};
    add_cell(&cells, comparison_describe_span(comparison));
    VECTOR_EACH (side, &comparison->sides)
        add_cell(&cells, side_describe(side));
    VECTOR_EACH (figure, &comparison->figures) {
        if (!measure_is_shown(comparison, figure))
            continue;
        add_cell(&cells, string_copy(figure->label));
        VECTOR_EACH (side, &comparison->sides)
            add_cell(&cells, spread_describe(spread_of(side, figure->values), figure->unit));
    }
    size_t columns = comparison->sides.count + 1;
    int widths[MOST_SIDES + 1] = {0};
    for (size_t i = 0; i < cells.count; i++)
        widths[i % columns] = MAX(widths[i % columns], width_of(cells.items[i]));
    for (size_t i = 0; i < cells.count; i++) {
        const char *cell = cells.items[i];
        if (i % columns == columns - 1)
            buffer_printf(out, "%s\n", cell);
        else
            buffer_printf(out, "%s%*s", cell, widths[i % columns] - width_of(cell) + GUTTER, "");
    }
}

static void write_pod(const struct comparison *comparison, const struct compared_pod *pod,
                      struct buffer *out)
{
    int width = 0;
    VECTOR_EACH (side, &comparison->sides)
        width = MAX(width, width_of(side->name));
    printable_line(out, "  %s%s", pod->key, pod->is_chance ? " (in some runs)" : "");
    VECTOR_EACH (side, &comparison->sides) {
        struct side_outcome outcome = side_outcome_of(side, pod);
        AUTO_FREE char *words = side_outcome_describe(side, &outcome);
        printable_line(out, "    %s%*s%s%s%s", side->name, width - width_of(side->name) + GUTTER,
                       "", words, outcome.reason ? ": " : "", outcome.reason ? outcome.reason : "");
    }
}

void comparison_write_text(const struct comparison *comparison, struct buffer *out)
{
    write_table(comparison, out);
    size_t count = comparison->differing.count;
    AUTO_FREE char *heading = comparison_describe_differing(comparison);
    buffer_printf(out, "\n%s%s\n", heading, count ? ":" : ".");
    for (size_t i = 0; i < MIN(count, PODS_TOLD); i++)
        write_pod(comparison, comparison->differing.items[i], out);
    if (count > PODS_TOLD)
        buffer_printf(out, "  and %zu more; --json has all\n", count - PODS_TOLD);
    SCOPED(string_list_free) string_list remarks = comparison_remarks(comparison);
    if (remarks.count)
        buffer_put(out, '\n');
    VECTOR_EACH (remark, &remarks)
        printable_line(out, "%s", *remark);
}
