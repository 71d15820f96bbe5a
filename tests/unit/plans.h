/* Plans for the tests of explore/, written a line at a time, with ' for ". */
#pragma once

#include "explore/plan.h"
#include "replay/roles/roles.h"
#include "tests/unit/unit.h"

static inline struct plan empty_plan(void)
{
    return (struct plan){.role = &scheduler_role};
}

static inline void add_line(struct plan *plan, struct line like, const char *template)
{
    AUTO_FREE char *json = string_copy(template);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    plan_insert(plan, plan->lines.count, &like, text_of(json));
}

static inline void add_given(struct plan *plan, char *about, const char *template)
{
    add_line(plan, (struct line){.section = SECTION_GIVEN, .about = about}, template);
}

static inline void add_step(struct plan *plan, int segment, char *about, const char *template)
{
    struct line like = {.section = SECTION_STEPS, .segment = segment, .about = about};
    add_line(plan, like, template);
}

static inline bool has_line_with(const struct plan *plan, const char *part)
{
    VECTOR_EACH (line, &plan->lines)
        if (strstr((*line)->json, part))
            return true;
    return false;
}

/* The lines' JSON with ' for ", and a newline after each. */
static inline void assert_lines(const struct plan *plan, const char *expected)
{
    AUTO_BUFFER lines = {0};
    VECTOR_EACH (line, &plan->lines)
        buffer_printf(&lines, "%s\n", (*line)->json);
    for (size_t i = 0; i < lines.size; i++)
        if (lines.data[i] == '"')
            lines.data[i] = '\'';
    assert_string_equal(buffer_string(&lines), expected);
}
