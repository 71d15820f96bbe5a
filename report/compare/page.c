/* A comparison as a page. */
#include "common/base/embedded.h"
#include "report/compare/chart.h"
#include "report/compare/forms.h"
#include "report/compare/markup.h"
#include "report/compare/wording.h"

#define TITLE "<title>kubetape comparison</title>"
enum { PODS_SHOWN = 1000 };

static bool is_comparison(UNUSED const char *path, struct text head)
{
    return text_starts(head, "<!DOCTYPE html>") && text_contains(head, TITLE);
}

/* Private, as it has the names of pods. */
const struct outfile_kind comparison_file = {"a comparison that kubetape wrote", 0600,
                                             is_comparison};

/* The side's name, after a sample of its line. */
static void write_key(const struct comparison *comparison, const struct side *side,
                      struct buffer *out)
{
    AUTO_FREE char *name = side_describe(side);
    buffer_printf(out,
                  "<svg class=\"key side-%td\" viewBox=\"0 0 24 8\" aria-hidden=\"true\">"
                  "<path class=\"line\" d=\"M0 4H24\"/></svg>",
                  side - comparison->sides.items);
    markup_write(out, "%s", name);
}

static void open_table(const struct comparison *comparison, const char *id, struct buffer *out)
{
    markup_write(out, "<div class=\"wide\"><table id=\"%s\">\n<tr><td></td>", id);
    VECTOR_EACH (side, &comparison->sides) {
        buffer_add(out, "<th scope=\"col\">");
        write_key(comparison, side, out);
        buffer_add(out, "</th>");
    }
    buffer_add(out, "</tr>\n");
}

static void write_figures(const struct comparison *comparison, struct buffer *out)
{
    open_table(comparison, "figures", out);
    VECTOR_EACH (figure, &comparison->figures) {
        if (!measure_is_shown(comparison, figure))
            continue;
        markup_write(out, "<tr><th scope=\"row\">%s</th>", figure->label);
        VECTOR_EACH (side, &comparison->sides) {
            AUTO_FREE char *cell = spread_describe(spread_of(side, figure->values), figure->unit);
            markup_write(out, "<td>%s</td>", cell);
        }
        buffer_add(out, "</tr>\n");
    }
    buffer_add(out, "</table></div>\n");
}

static void write_charts(const struct comparison *comparison, struct buffer *out)
{
    buffer_add(out, "<h2>Over time</h2>\n<p id=\"legend\">");
    VECTOR_EACH (side, &comparison->sides) {
        buffer_add(out, "<span>");
        write_key(comparison, side, out);
        buffer_add(out, "</span> ");
    }
    buffer_add(out, "</p>\n<div id=\"charts\">\n");
    VECTOR_EACH (chart, &comparison->charts)
        if (measure_is_shown(comparison, chart))
            chart_write(comparison, chart, out);
    buffer_add(out, "</div>\n");
}

static void write_pod(const struct comparison *comparison, const struct compared_pod *pod,
                      struct buffer *out)
{
    markup_write(out, "<tr><th scope=\"row\">%s<small>%s</small></th>", pod->key,
                 pod->is_chance ? "in some runs" : "");
    VECTOR_EACH (side, &comparison->sides) {
        struct side_outcome outcome = side_outcome_of(side, pod);
        AUTO_FREE char *words = side_outcome_describe(side, &outcome);
        markup_write(out, "<td>%s<small>%s</small></td>", words,
                     outcome.reason ? outcome.reason : "");
    }
    buffer_add(out, "</tr>\n");
}

static void write_pods(const struct comparison *comparison, struct buffer *out)
{
    size_t count = comparison->differing.count;
    AUTO_FREE char *heading = comparison_describe_differing(comparison);
    markup_write(out, "<h2>%s</h2>\n", heading);
    if (!count)
        return;
    open_table(comparison, "pods", out);
    for (size_t i = 0; i < MIN(count, PODS_SHOWN); i++)
        write_pod(comparison, comparison->differing.items[i], out);
    buffer_add(out, "</table></div>\n");
    if (count > PODS_SHOWN)
        buffer_printf(out, "<p>And %zu more, which <code>--json</code> has.</p>\n",
                      count - PODS_SHOWN);
}

void comparison_write_page(const struct comparison *comparison, struct buffer *out)
{
    AUTO_FREE char *span = comparison_describe_span(comparison);
    markup_begin_page(out, TITLE, embedded_find("report/page/comparison.css"));
    markup_write(out, "<h1>Comparison <small>%s</small></h1>\n", span);
    write_figures(comparison, out);
    SCOPED(string_list_free) string_list remarks = comparison_remarks(comparison);
    VECTOR_EACH (remark, &remarks)
        markup_write(out, "<p class=\"remark\">%s</p>\n", *remark);
    write_charts(comparison, out);
    write_pods(comparison, out);
    buffer_add(out, "</body>\n</html>\n");
}
