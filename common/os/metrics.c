#include "common/os/metrics.h"

#include "common/base/printable.h"
#include "common/os/file.h"

#include <time.h>
#include <unistd.h>

void metrics_family(struct buffer *out, const char *name, enum metric_type type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                  type == METRIC_COUNTER ? "counter" : "gauge");
}

/* Prometheus drops a whole scrape for one byte that is not UTF-8. */
static void add_label_value(struct buffer *out, const char *raw)
{
    AUTO_BUFFER printable = {0};
    printable_append_lines(&printable, text_of(raw));
    for (const char *value = buffer_string(&printable); *value; value++) {
        if (strchr("\\\"\n", *value))
            buffer_put(out, '\\');
        buffer_put(out, (char)(*value == '\n' ? 'n' : *value));
    }
}

void metrics_sample(struct buffer *out, const char *name, double value, ...)
{
    buffer_add(out, name);
    va_list labels;
    va_start(labels, value);
    size_t count = 0;
    for (const char *label; (label = va_arg(labels, const char *)); count++) {
        buffer_printf(out, "%c%s=\"", count ? ',' : '{', label);
        add_label_value(out, va_arg(labels, const char *));
        buffer_put(out, '"');
    }
    va_end(labels);
    buffer_printf(out, "%s %.15g\n", count ? "}" : "", value);
}

void metrics_single(struct buffer *out, const char *name, enum metric_type type, const char *help,
                    double value)
{
    metrics_family(out, name, type, help);
    metrics_sample(out, name, value, NULL);
}

void metrics_process(struct buffer *out)
{
    struct timespec used;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0)
        metrics_single(out, "process_cpu_seconds_total", METRIC_COUNTER,
                       "User and system CPU time.",
                       (double)used.tv_sec + (double)used.tv_nsec / 1e9);
    AUTO_BUFFER sizes = {0};
    struct error ignored;
    if (!file_read("/proc/self/statm", &sizes, &ignored))
        return;
    struct text rest = buffer_text(&sizes);
    text_cut(&rest, ' ');
    int64_t pages;
    if (text_to_integer(text_cut(&rest, ' '), &pages))
        metrics_single(out, "process_resident_memory_bytes", METRIC_GAUGE, "Resident memory.",
                       (double)(pages * sysconf(_SC_PAGESIZE)));
}
