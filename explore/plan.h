/* A scenario as the explorer holds it: a list of lines that can be added, left out and trimmed.
 *
 * A plan expects nothing by itself. It ends with `heal`, and only checks can fail it. So whatever
 * is left out of a plan, a correct subject passes the rest. */
#pragma once

#include "replay/roles/roles.h"
#include "scenario/scenario.h"

enum section { SECTION_SETTINGS, SECTION_GIVEN, SECTION_FAULTS, SECTION_STEPS };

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
    bool is_strict; /* a step that cannot be done is not passed over */
    VECTOR(struct line *) lines;
};
#define AUTO_PLAN SCOPED(plan_free) struct plan

void plan_free(struct plan *plan);

/* It shares the lines. The caller frees it. */
struct plan plan_copy(const struct plan *plan);

/* Frees `*plan`, and moves `taken` there. */
void plan_replace(struct plan *plan, struct plan *taken);

/* `like` gives all but the JSON, and is only borrowed. */
void plan_insert(struct plan *plan, size_t index, const struct line *like, struct text json);

/* Appends a line of another plan, and holds a reference to it. */
void plan_share(struct plan *plan, struct line *line);

/* With `heal`. */
size_t plan_steps(const struct plan *plan);

/* "create", "fault" and so on for a step; nothing for any other line. This and the next borrow from
 * the line. */
struct text line_verb(const struct line *line);

/* The words of the fault that it starts, or nothing. */
struct text line_fault(const struct line *line);

/* The scenario, from `role` on. */
void plan_write(const struct plan *plan, struct buffer *yaml);

/* The caller frees it. Gives NULL if it is no valid scenario. */
struct scenario *plan_read(const struct plan *plan, const char *name, struct error *error);

/* Leaves out the lines that make no sense without others that are gone, such as the end of a fault
 * that never starts. Fails if there are many. */
bool plan_repair(struct plan *plan);
