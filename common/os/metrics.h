/* Writes Prometheus' text format. The owner keeps its own numbers and lists them at each scrape:
 *
 *     metrics_family(out, "kubetape_events_total", METRIC_COUNTER, "Events written.");
 *     metrics_sample(out, "kubetape_events_total", 12, "resource", "pods", NULL);
 */
#pragma once

#include "common/base/buffer.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

enum metric_type { METRIC_COUNTER, METRIC_GAUGE };

/* Comes once, before all the samples of that name. `help` is one line with no backslash. */
void metrics_family(struct buffer *out, const char *name, enum metric_type type, const char *help);

/* The name and the value of each label follow `value`, and then NULL. */
__attribute__((sentinel)) void metrics_sample(struct buffer *out, const char *name, double value,
                                              ...);

/* A family with one sample and no labels. */
void metrics_single(struct buffer *out, const char *name, enum metric_type type, const char *help,
                    double value);

/* The usual process_cpu_seconds_total and process_resident_memory_bytes. */
void metrics_process(struct buffer *out);
