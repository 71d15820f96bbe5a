#include "explore/reductions.h"

#include "common/base/map.h"
#include "explore/plan_scenario.h"

#include <assert.h>

/* Without one of these fields an object is another one, or is invalid. */
#define ESSENTIAL                                                                                  \
    "name,namespace,apiVersion,kind,uid,metadata,spec,status,object,missing,containers,image,"     \
    "resources,requests,cpu,pods,node,nodeName,capacity,allocatable,conditions,schedulerName"
/* These make no sense in part. */
#define INDIVISIBLE "conditions,affinity,topologySpreadConstraints,nodeSelector,versions,names"
enum { DETAIL_DEPTH = 3 };

void reductions_free(struct reductions *reductions)
{
    free(reductions->all.items);
}

/* The number of the unit that `units` has under the key. A new key gets the next. */
static size_t unit_of(struct map *units, const char *key)
{
    struct map_entry *slot = map_slot(units, text_of(key));
    if (!slot->value) {
        size_t *unit = NEW(size_t);
        *unit = units->count - 1;
        slot->value = unit;
    }
    return *(size_t *)slot->value;
}

/* `key_of` gives the unit of a line as a string that the caller frees, or NULL if it is to stay. */
static struct reductions group(const struct plan *plan,
                               char *(*key_of)(const struct line *line, size_t index))
{
    struct reductions reductions = {0};
    struct map units = {0};
    for (size_t i = 0; i < plan->lines.count; i++) {
        AUTO_FREE char *key = key_of(plan->lines.items[i], i);
        if (key)
            VECTOR_PUSH(&reductions.all, (struct removal){.line = i, .unit = unit_of(&units, key)});
    }
    reductions.units = units.count;
    map_clear(&units, free);
    return reductions;
}

static char *segment_of(const struct line *line, UNUSED size_t index)
{
    return line->segment ? string_format("%d", line->segment) : NULL;
}

static char *object_of(const struct line *line, UNUSED size_t index)
{
    return *line->about ? string_copy(line->about) : NULL;
}

static char *action_of(const struct line *line, size_t index)
{
    return line_only_waits(line) ? NULL : string_format("%zu", index);
}

static char *given_of(const struct line *line, size_t index)
{
    return line->section == SECTION_GIVEN ? string_format("%zu", index) : NULL;
}

static char *wait_of(const struct line *line, size_t index)
{
    return line_only_waits(line) ? string_format("%zu", index) : NULL;
}

struct reductions reductions_of_segments(const struct plan *plan)
{
    return group(plan, segment_of);
}

struct reductions reductions_of_objects(const struct plan *plan)
{
    return group(plan, object_of);
}

struct reductions reductions_of_actions(const struct plan *plan)
{
    return group(plan, action_of);
}

struct reductions reductions_of_givens(const struct plan *plan)
{
    return group(plan, given_of);
}

struct reductions reductions_of_waits(const struct plan *plan)
{
    return group(plan, wait_of);
}

struct walk {
    struct reductions *reductions;
    struct map units; /* by path, so that one experiment trims a field off every object */
    size_t line;
    const char *start;
    bool wants_details;
};

static void walk_fields(struct walk *walk, struct text value, const char *path, int depth)
{
    size_t index = 0;
    enum json_kind kind = json_kind(value) == JSON_ARRAY ? JSON_ARRAY : JSON_OBJECT;
    for (struct json_cursor field = json_open(value, kind); json_next(&field); index++) {
        AUTO_FREE char *below =
            string_format("%s/%.*s%zu", path, TEXT_ARG(field.key), kind == JSON_ARRAY ? index : 0);
        /* A list goes as a whole, rather than be left empty. */
        struct json_cursor ahead = field;
        bool is_optional = kind == JSON_ARRAY ? index || json_next(&ahead)
                                              : depth && !text_in_list(field.key, ESSENTIAL);
        if (is_optional && (depth >= DETAIL_DEPTH) == walk->wants_details) {
            struct removal removal = {.line = walk->line,
                                      .offset = (size_t)(field.value.data - walk->start),
                                      .unit = unit_of(&walk->units, below)};
            VECTOR_PUSH(&walk->reductions->all, removal);
        } else if (kind == JSON_ARRAY || !text_in_list(field.key, INDIVISIBLE)) {
            walk_fields(walk, field.value, below, depth + 1);
        }
    }
}

static struct reductions list_fields(const struct plan *plan, bool wants_details)
{
    enum { FEW_LINES = 30 };
    struct reductions reductions = {0};
    struct walk walk = {&reductions, .wants_details = wants_details};
    for (; walk.line < plan->lines.count; walk.line++) {
        const struct line *line = plan->lines.items[walk.line];
        walk.start = line->json;
        struct text json = text_of(line->json), verb = line_verb(line);
        struct text object = line_new_object(line);
        AUTO_FREE char *own = string_format("%zu", plan->lines.count <= FEW_LINES ? walk.line : 0);
        if (object.size)
            walk_fields(&walk, object, own, 0);
        else if (verb.size && text_in_list(verb, "amend,patch"))
            walk_fields(&walk, json_get(json_member(json, verb), "with"), own, 0);
    }
    reductions.units = walk.units.count;
    map_clear(&walk.units, free);
    return reductions;
}

struct reductions reductions_of_fields(const struct plan *plan)
{
    return list_fields(plan, false);
}

struct reductions reductions_of_details(const struct plan *plan)
{
    return list_fields(plan, true);
}

struct trimming {
    const char *start;
    const struct removal *first, *end; /* those of the line */
    const bool *is_removed;
};

static bool is_trimmed(const struct trimming *trimming, struct text value)
{
    for (const struct removal *removal = trimming->first; removal < trimming->end; removal++)
        if (trimming->is_removed[removal->unit] && trimming->start + removal->offset == value.data)
            return true;
    return false;
}

static void write_trimmed(struct buffer *out, struct text value, const struct trimming *trimming)
{
    enum json_kind kind = json_kind(value);
    if (kind != JSON_OBJECT && kind != JSON_ARRAY) {
        buffer_append(out, value);
        return;
    }
    buffer_put(out, kind == JSON_OBJECT ? '{' : '[');
    for (struct json_cursor field = json_open(value, kind); json_next(&field);) {
        if (is_trimmed(trimming, field.value))
            continue;
        if (kind == JSON_OBJECT)
            json_key(out, field.key);
        else
            json_comma(out);
        write_trimmed(out, field.value, trimming);
    }
    buffer_put(out, kind == JSON_OBJECT ? '}' : ']');
}

bool reductions_apply(const struct plan *plan, const struct reductions *reductions,
                      const bool *is_removed, struct plan *result)
{
    *result = plan_like(plan);
    size_t next = 0;
    for (size_t i = 0; i < plan->lines.count; i++) {
        struct line *line = plan->lines.items[i];
        size_t first = next;
        bool is_touched = false;
        for (; next < reductions->all.count && reductions->all.items[next].line == i; next++)
            is_touched |= is_removed[reductions->all.items[next].unit];
        if (!is_touched) {
            /* The second of two syncs in a row adds nothing. */
            size_t count = result->lines.count;
            if (!count || !text_is(line_verb(line), "sync") ||
                !string_equal(result->lines.items[count - 1]->json, line->json))
                plan_share(result, line);
        } else if (reductions->all.items[first].offset) {
            struct trimming trimming = {line->json, reductions->all.items + first,
                                        reductions->all.items + next, is_removed};
            AUTO_BUFFER json = {0};
            write_trimmed(&json, text_of(line->json), &trimming);
            plan_insert(result, result->lines.count, line, buffer_text(&json));
        }
    }
    assert(next == reductions->all.count); /* they are this plan's, and in order */
    return plan_repair(result);
}
