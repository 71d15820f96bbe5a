#include "report/compare/chart.h"

#include "report/compare/markup.h"
#include "report/compare/wording.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 200, LEFT = 48, RIGHT = 456, TOP = 10, BOTTOM = 176, TICKS = 4 };

/* The top of the axis: a round number whose quarters are round too. */
static double top_of(const struct comparison *comparison, const struct measure *chart)
{
    double most = 0;
    for (size_t i = 0; i < chart->points * comparison->tapes.count; i++)
        most = fmax(most, chart->values[i]);
    if (chart->unit == UNIT_SHARE)
        return most <= 0.2 ? 0.2 : fmax(ceil(most - 1e-6), 1);
    double step = fmax(most / TICKS - 1e-6, 1), power = pow(10, floor(log10(step)));
    return ceil(step / power) * power * TICKS;
}

static void write_axes(const struct comparison *comparison, const struct measure *chart, double top,
                       struct buffer *out)
{
    for (int tick = 0; tick <= TICKS; tick++) {
        int x = LEFT + (RIGHT - LEFT) * tick / TICKS, y = BOTTOM - (BOTTOM - TOP) * tick / TICKS;
        double seconds = time_seconds(comparison->length) * tick / TICKS;
        buffer_printf(out, "<path class=\"rule\" d=\"M%d %dH%d\"/>", LEFT, y, RIGHT);
        buffer_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", LEFT - 6, y + 4,
                      value_format(top * tick / TICKS, chart->unit).text);
        buffer_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", x,
                      HEIGHT - 6, tick ? value_format(seconds, UNIT_SECONDS).text : "0");
    }
}

/* A point's value holds for its whole part of the time. */
static void write_step(struct buffer *out, char command, size_t from, size_t to, double height)
{
    double part = (double)(RIGHT - LEFT) / SERIES_POINTS;
    buffer_printf(out, "%c%.1f %.1fH%.1f", command, LEFT + part * (double)from,
                  BOTTOM - (BOTTOM - TOP) * height, LEFT + part * (double)to);
}

/* Draws the points from `first` to before `end`, which all have values. */
static void write_stretch(const struct spread *spreads, size_t first, size_t end, double top,
                          struct buffer *out)
{
    buffer_add(out, "<path class=\"band\" d=\"");
    for (size_t i = first; i < end; i++)
        write_step(out, i == first ? 'M' : 'L', i, i + 1, spreads[i].most / top);
    for (size_t i = end; i-- > first;)
        write_step(out, 'L', i + 1, i, spreads[i].least / top);
    buffer_add(out, "Z\"/><path class=\"line\" d=\"");
    for (size_t i = first; i < end; i++)
        write_step(out, i == first ? 'M' : 'L', i, i + 1, spreads[i].median / top);
    buffer_add(out, "\"/>\n");
}

static void write_side(const struct comparison *comparison, const struct measure *chart,
                       const struct side *side, double top, struct buffer *out)
{
    struct spread spreads[SERIES_POINTS];
    for (size_t point = 0; point < SERIES_POINTS; point++)
        spreads[point] = spread_of(side, chart->values + point * comparison->tapes.count);
    buffer_printf(out, "<g class=\"side-%td\">", side - comparison->sides.items);
    markup_write(out, "<title>%s</title>", side->name);
    for (size_t first = 0, end = 0; first < SERIES_POINTS; first = end + 1) {
        for (end = first; end < SERIES_POINTS && !isnan(spreads[end].median);)
            end++;
        if (end > first)
            write_stretch(spreads, first, end, top, out);
    }
    buffer_add(out, "</g>\n");
}

void chart_write(const struct comparison *comparison, const struct measure *chart,
                 struct buffer *out)
{
    double top = top_of(comparison, chart);
    markup_write(out, "<figure><figcaption>%s</figcaption>\n", chart->label);
    buffer_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" ", WIDTH, HEIGHT);
    markup_write(out, "aria-label=\"%s, over time\">\n", chart->label);
    write_axes(comparison, chart, top, out);
    VECTOR_EACH (side, &comparison->sides)
        write_side(comparison, chart, side, top, out);
    buffer_add(out, "</svg></figure>\n");
}
