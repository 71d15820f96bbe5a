#include "explore/sweep/aims.h"

#include "common/base/map.h"
#include "common/base/random.h"
#include "common/json/write.h"

#include <assert.h>

enum {
    MOST_ALIKE = 20, /* writes of one verb and resource after one change */
    FAULT_SEGMENT = 1000000,
};

enum target {
    AT_WRITE,
    AT_VERSIONED_WRITE, /* which a newer resourceVersion would spoil */
    AT_FIRST_WRITE,     /* after a change */
    AT_EVENTS,          /* of one resource */
    AT_ALL_EVENTS,
    AT_LIST, /* the events of a resource that is listed at resourceVersion 0 */
    AT_REST,
};

struct pattern {
    const char *kinds; /* of the faults that it needs, the first of which it starts */
    const char *words; /* that follow the match keys */
    enum target target;
    int shortest, longest; /* in changes */
    bool restarts;         /* when the changes are done */
};

/* Within a rank they are tried in this order. */
static const struct pattern patterns[] = {
    {"restart", "", AT_WRITE, 1, 1, false},
    {"status", " code=504 commit=yes", AT_WRITE, 1, 1, false},
    {"status", " code=500", AT_WRITE, 1, 1, false},
    {"conflict", "", AT_VERSIONED_WRITE, 1, 1, false},
    {"gap", "", AT_EVENTS, 1, 4, false},
    {"hold", "", AT_EVENTS, 1, 4, false},
    {"gap", "", AT_ALL_EVENTS, 1, 3, false},
    {"status", " code=500 count=6", AT_WRITE, 1, 1, false},
    {"restart", " commit=no", AT_FIRST_WRITE, 1, 1, false},
    {"restart", "", AT_REST, 1, 1, true},
    {"pause", "", AT_WRITE, 2, 3, false},
    {"pause", " commit=yes", AT_WRITE, 2, 3, false},
    {"stale-list,hold,restart", "", AT_LIST, 1, 3, true},
};

void aim_list_free(aim_list *aims)
{
    VECTOR_EACH (aim, aims) {
        free(aim->verb);
        free(aim->resource);
    }
    free(aims->items);
    *aims = (aim_list){0};
}

/* Finding */

struct finder {
    aim_list aims;
    int changes;
    const char *kinds;
    struct map known; /* a set of the places, since the logs mostly agree */
};

static bool is_allowed(const struct finder *self, const struct pattern *pattern)
{
    TEXT_EACH (kind, text_of(pattern->kinds), ',')
        if (!text_in_list(kind, self->kinds))
            return false;
    return true;
}

static char *copy_or_null(struct text text)
{
    return text.size ? text_copy(text) : NULL;
}

static void add_aims(struct finder *self, enum target target, int first, struct text verb,
                     struct text resource, int nth)
{
    AUTO_FREE char *key = string_format("%d %d %.*s %.*s %d", (int)target, first, TEXT_ARG(verb),
                                        TEXT_ARG(resource), nth);
    if (map_put(&self->known, text_of(key), self))
        return;
    ARRAY_EACH (pattern, patterns) {
        if (pattern->target != target || !is_allowed(self, pattern))
            continue;
        int longest = MIN(pattern->longest, self->changes - first + 1);
        for (int span = pattern->shortest; span <= longest; span++)
            VECTOR_PUSH(&self->aims,
                        (struct aim){pattern, first, first + span - 1, copy_or_null(verb),
                                     copy_or_null(resource), nth, MAX(nth - 1, 0) + span - 1});
    }
}

static void add_writes(struct finder *self, struct text log)
{
    struct map counts = {0};
    int previous = -1;
    JSON_ELEMENTS (write, json_get(log, "writes")) {
        int after = (int)json_get_integer(write.value, "after", 0);
        struct text verb = json_get_word(write.value, "verb");
        struct text resource = json_get_word(write.value, "resource");
        AUTO_FREE char *key =
            string_format("%d %.*s %.*s", after, TEXT_ARG(verb), TEXT_ARG(resource));
        int nth = (int)++*map_counter(&counts, text_of(key));
        if (nth <= MOST_ALIKE)
            add_aims(self, AT_WRITE, after, verb, resource, nth);
        if (nth <= MOST_ALIKE && json_get_bool(write.value, "versioned"))
            add_aims(self, AT_VERSIONED_WRITE, after, verb, resource, nth);
        if (after != previous)
            add_aims(self, AT_FIRST_WRITE, after, verb, resource, 1);
        previous = after;
    }
    map_clear(&counts, free);
}

static void add_watches(struct finder *self, struct text log)
{
    JSON_ELEMENTS (event, json_get(log, "events")) {
        int after = (int)json_get_integer(event.value, "after", 0);
        AUTO_FREE char *resource = json_get_string(event.value, "resource");
        add_aims(self, AT_EVENTS, after, NO_TEXT, text_of(resource), 0);
        if (!after)
            continue;
        add_aims(self, AT_ALL_EVENTS, after, NO_TEXT, NO_TEXT, 0);
        if (json_has_string(json_get(log, "lists"), resource))
            add_aims(self, AT_LIST, after, NO_TEXT, text_of(resource), 0);
    }
}

static int compare_aims(const void *left, const void *right)
{
    const struct aim *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    if (a->pattern != b->pattern)
        return (int)(a->pattern - b->pattern);
    if (a->first != b->first)
        return a->first - b->first;
    return (aim_hash(a) > aim_hash(b)) - (aim_hash(a) < aim_hash(b));
}

aim_list aims_find(const string_list *logs, int changes, const char *kinds)
{
    struct finder self = {.changes = changes, .kinds = kinds};
    VECTOR_EACH (log, logs) {
        add_writes(&self, text_of(*log));
        add_watches(&self, text_of(*log));
    }
    for (int after = 0; after <= changes; after++)
        add_aims(&self, AT_REST, after, NO_TEXT, NO_TEXT, 0);
    map_clear(&self.known, NULL);
    VECTOR_SORT(&self.aims, compare_aims);
    return self.aims;
}

uint64_t aim_hash(const struct aim *aim)
{
    AUTO_FREE char *words =
        string_format("%td %d %d %s %s %d", aim->pattern - patterns, aim->first, aim->last,
                      aim->verb ? aim->verb : "", aim->resource ? aim->resource : "", aim->nth);
    return random_mix_text(0, text_of(words));
}

int aims_rank_pair(const struct aim *outer, const struct aim *inner)
{
    if (inner->first < outer->first || inner->last > outer->last || outer->pattern->restarts ||
        inner->pattern->target == AT_LIST)
        return -1;
    bool is_same_span = inner->first == outer->first && inner->last == outer->last;
    if (!outer->verb && !inner->verb && !inner->pattern->restarts) {
        /* One cache is behind while another catches up. */
        bool are_two =
            outer->resource && inner->resource && !string_equal(outer->resource, inner->resource);
        return are_two ? 0 : -1;
    }
    if (!outer->verb)
        return 1;
    bool is_same_write = outer->nth == inner->nth && string_equal(outer->verb, inner->verb) &&
                         string_equal(outer->resource, inner->resource);
    bool is_repeat = is_same_span && (!inner->verb || inner <= outer || is_same_write);
    return is_repeat ? -1 : 2;
}

/* Building */

struct maker {
    struct plan plan;
    const struct aim *aims[2]; /* the outer one first; each may be NULL */
    int change;
};

static void add_line(struct maker *self, enum section section, int segment, struct text json)
{
    plan_insert(&self->plan, self->plan.lines.count,
                &(struct line){.section = section, .segment = segment}, json);
}

static void add_step(struct maker *self, int segment, const char *verb, const char *value)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{%s:%s}", verb, value);
    add_line(self, SECTION_STEPS, segment, buffer_text(&json));
}

/* The caller frees it. */
static char *kind_of(const struct aim *aim)
{
    struct text kinds = text_of(aim->pattern->kinds);
    return text_copy(text_cut(&kinds, ','));
}

/* What `end` calls the fault. The caller frees it. */
static char *name_of(const struct maker *self, size_t which)
{
    assert(self->aims[0]);
    AUTO_FREE char *outer = kind_of(self->aims[0]);
    char *kind = kind_of(self->aims[which]);
    if (which && string_equal(kind, outer))
        string_replace(&kind, string_copy("second"));
    return kind;
}

static void start_fault(struct maker *self, size_t which)
{
    const struct aim *aim = self->aims[which];
    AUTO_FREE char *kind = kind_of(aim);
    AUTO_FREE char *name = name_of(self, which);
    AUTO_BUFFER words = {0};
    buffer_add(&words, kind);
    if (aim->verb)
        buffer_printf(&words, " verb=%s", aim->verb);
    if (aim->resource)
        buffer_printf(&words, " resource=%s", aim->resource);
    if (aim->nth)
        buffer_printf(&words, " nth=%d", aim->nth);
    buffer_add(&words, aim->pattern->words);
    AUTO_BUFFER json = {0};
    if (!self->change)
        json_write(&json, "%s", words.data);
    else if (string_equal(name, kind))
        json_write(&json, "{'fault':%s}", words.data);
    else
        json_write(&json, "{'fault':%s,'as':%s}", words.data, name);
    add_line(self, self->change ? SECTION_STEPS : SECTION_FAULTS, FAULT_SEGMENT + (int)which,
             buffer_text(&json));
}

/* From an old list the subject goes through the past again, an event at a time. */
static void add_restart(struct maker *self, size_t which)
{
    enum { SINGLE_EVENTS = 2 };
    const struct aim *aim = self->aims[which];
    int segment = FAULT_SEGMENT + (int)which;
    AUTO_FREE char *hold = aim->resource ? string_format("hold resource=%s", aim->resource) : NULL;
    if (hold)
        add_step(self, segment, "fault", hold);
    add_step(self, segment, "restart", "subject");
    add_step(self, segment, "sync", "subject");
    for (int i = 1; hold && i <= SINGLE_EVENTS; i++) {
        add_step(self, segment + 2 * i, "deliver", "hold");
        add_step(self, segment + 2 * i, "sync", "subject");
    }
}

/* The outer fault is left for `heal` to end. */
static void add_rest(struct maker *self)
{
    const struct aim *outer = self->aims[0], *inner = self->aims[1];
    bool is_over = !outer || self->change > outer->last;
    if (!is_over)
        add_step(self, self->change, "sync", "subject");
    if (inner && inner->last == self->change && inner->pattern->restarts) {
        add_restart(self, 1);
    } else if (inner && inner->last == self->change && inner->first) {
        AUTO_FREE char *name = name_of(self, 1);
        add_step(self, FAULT_SEGMENT + 1, "end", name);
        add_step(self, FAULT_SEGMENT + 1, "sync", "subject");
    }
    if (outer && outer->last == self->change && outer->pattern->restarts)
        add_restart(self, 0);
    if (is_over || outer->last == self->change)
        add_step(self, self->change, "heal", "subject");
}

static void start_faults(struct maker *self)
{
    for (size_t which = 0; which < COUNT(self->aims); which++) {
        const struct aim *aim = self->aims[which];
        if (aim && aim->first == self->change && aim->pattern->target != AT_REST)
            start_fault(self, which);
    }
}

struct plan aims_build_plan(const struct plan *workload, const struct aim *outer,
                            const struct aim *inner)
{
    struct maker self = {.plan = plan_like(workload), .aims = {outer, inner}};
    start_faults(&self);
    VECTOR_EACH (line, &workload->lines) {
        if ((*line)->segment > self.change) {
            add_rest(&self);
            self.change = (*line)->segment;
            start_faults(&self);
        }
        plan_share(&self.plan, *line);
    }
    add_rest(&self);
    return self.plan;
}
