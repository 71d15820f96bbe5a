/* The `tape` commands. Results go to standard output. */
#pragma once

#include "tape/filter.h"
#include "tape/redact.h"
#include "tape/timeline.h"

/* Which part of a tape. */
struct tape_choice {
    struct timeline_span span;
    struct object_filter filter;
    const char *name; /* a pattern for the names of objects, or NULL */
    bool salvages;    /* only what comes before any damage */
};

bool tape_print_info(const char *path, bool as_json, struct error *error);

/* Reads every record, and says how many. */
bool tape_verify(const char *path, struct error *error);

/* One line an event, gap or problem. */
bool tape_print_log(const char *path, struct tape_choice choice, bool shows_changes,
                    struct error *error);

/* One JSON object a line: {"time", "type", "object"}. The starting state comes first, as ADDED
 * events that all have the time of the start. A line has "unordered": true if its resourceVersion
 * cannot be compared with others, and "resource" if its plural does not follow from its kind. */
bool tape_export(const char *path, struct tape_choice choice, struct error *error);

/* The objects that exist at `moment`, as YAML documents. */
bool tape_export_state(const char *path, struct tape_choice choice, const char *moment,
                       struct error *error);

bool tape_cut(const char *path, struct tape_choice choice,
              const struct redaction_options *redaction, const char *output, struct error *error);

/* Takes such lines, kubectl's watch events, audit logs and the clouds' exports of them, and plain
 * objects as a starting state. */
bool tape_import(const char *input, const struct redaction_options *redaction, const char *output,
                 struct error *error);
