/* A scenario as the explorer holds it: a list of lines that can be added, left out and trimmed.
 *
 * A plan expects nothing by itself. It ends with `heal`, whether or not it has that line, and only
 * checks can fail it. So whatever is left out of a plan, a correct subject passes the rest. */
#pragma once

#include "common/base/text.h"

struct preload;
struct role;

/* In the order of the file. */
enum section { SECTION_SETTINGS, SECTION_GIVEN, SECTION_FAULTS, SECTION_STEPS, SECTIONS };

/* It never changes, and plans share it. */
struct line {
    int references;
    enum section section;
    int segment; /* lines that were made for one purpose have one number */
    char *about; /* "RESOURCE KEY" of the object that it concerns, or "" */
    char *json;  /* an element of its section; of the settings, an object with one member */
};

struct plan {
    const struct role *role;
    const struct preload *preload; /* what its runs start with; borrowed, and may be NULL */
    bool is_strict;                /* a step that cannot be done is not passed over */
    VECTOR(struct line *) lines;
};
#define AUTO_PLAN SCOPED(plan_free) struct plan

void plan_free(struct plan *plan);

/* An empty one with the same settings. */
struct plan plan_like(const struct plan *plan);

/* It shares the lines. The caller frees it. */
struct plan plan_copy(const struct plan *plan);

/* Frees `*plan`, and moves `taken` there. */
void plan_replace(struct plan *plan, struct plan *taken);

/* `like` gives all but the JSON, and is only borrowed. */
void plan_insert(struct plan *plan, size_t index, const struct line *like, struct text json);

/* Appends a line of another plan, and holds a reference to it. */
void plan_share(struct plan *plan, struct line *line);

void plan_remove(struct plan *plan, size_t index);

bool plan_ends_with_heal(const struct plan *plan);

/* With `heal`. */
size_t plan_steps(const struct plan *plan);

/* The texts below are borrowed from the line, and are empty where it has no such thing. */

/* Of a step: "create", "fault" and so on. */
struct text line_verb(const struct line *line);

/* The words of the fault that it starts. */
struct text line_fault(const struct line *line);

/* The object that it gives or creates, as a scenario spells one. */
struct text line_new_object(const struct line *line);

/* The plural of the object that it concerns. */
struct text line_resource(const struct line *line);

/* The store's key of that object. */
struct text line_key(const struct line *line);

/* Whether it is a step that changes nothing. */
bool line_only_waits(const struct line *line);
