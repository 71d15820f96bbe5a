#include "checks/controller/baseline.h"

#include "checks/controller/fields.h"

#include <assert.h>

enum { MOST_DIFFERENCES = 20, LONGEST_VALUE = 120 };
#define ABSENT "absent"

struct baseline {
    struct map lasting;
    struct profile_options options;
    VECTOR(struct profile) profiles;
    struct map groups; /* a set of the keys of all their groups */
};

struct baseline *baseline_learn(const snapshot_list *snapshots, const string_list *ignored)
{
    assert(snapshots->count);
    struct baseline *baseline = NEW(struct baseline);
    baseline->options = (struct profile_options){&baseline->lasting, ignored};
    VECTOR_EACH (snapshot, snapshots)
        snapshot_count_names(*snapshot, &baseline->lasting);
    MAP_EACH (entry, &baseline->lasting)
        if (*(int64_t *)entry->value < (int64_t)snapshots->count)
            free(map_remove(&baseline->lasting, entry->key));
    VECTOR_EACH (snapshot, snapshots)
        VECTOR_PUSH(&baseline->profiles, profile_of(*snapshot, baseline->options));
    VECTOR_EACH (profile, &baseline->profiles)
        MAP_EACH (entry, &profile->groups)
            map_put(&baseline->groups, entry->key, entry->value);
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    VECTOR_EACH (profile, &baseline->profiles)
        profile_free(profile);
    free(baseline->profiles.items);
    map_clear(&baseline->lasting, free);
    map_clear(&baseline->groups, NULL);
    free(baseline);
}

/* What the runs agree on */

struct range {
    size_t least, most;
};

static size_t size_of(const struct group *group)
{
    return group ? group->names.count : 0;
}

static struct range sizes_of(const struct baseline *baseline, struct text key)
{
    struct range range = {SIZE_MAX, 0};
    VECTOR_EACH (profile, &baseline->profiles) {
        size_t size = size_of(map_get(&profile->groups, key));
        range = (struct range){MIN(range.least, size), MAX(range.most, size)};
    }
    return range;
}

static const string_list *column_of(const struct profile *profile, struct text key,
                                    struct text path)
{
    static const string_list none;
    const struct group *group = map_get(&profile->groups, key);
    const string_list *values = group ? map_get(&group->columns, path) : NULL;
    return values ? values : &none;
}

static bool are_equal(const string_list *one, const string_list *other)
{
    if (one->count != other->count)
        return false;
    for (size_t i = 0; i < one->count; i++)
        if (!string_equal(one->items[i], other->items[i]))
            return false;
    return true;
}

enum agreement { AGREE_ON_NOTHING, AGREE_ON_COUNT, AGREE_ON_VALUES };

static enum agreement agreement_on(const struct baseline *baseline, struct text key,
                                   struct text path)
{
    const string_list *first = column_of(baseline->profiles.items, key, path);
    enum agreement agreement = AGREE_ON_VALUES;
    VECTOR_EACH (profile, &baseline->profiles) {
        const string_list *values = column_of(profile, key, path);
        if (values->count != first->count)
            return AGREE_ON_NOTHING;
        if (!are_equal(values, first))
            agreement = AGREE_ON_COUNT;
    }
    return agreement;
}

/* Adds the paths that any run has in the group to a set. */
static void gather_paths(const struct baseline *baseline, struct text key, struct map *paths)
{
    VECTOR_EACH (profile, &baseline->profiles) {
        struct group *group = map_get(&profile->groups, key);
        if (group)
            MAP_EACH (column, &group->columns)
                map_put(paths, column->key, group);
    }
}

/* How many runs have a field at that path, or below it. */
static size_t count_runs_with(const struct baseline *baseline, struct text key, struct text path)
{
    AUTO_FREE char *prefix = string_format("%.*s%c", TEXT_ARG(path), FIELD_SEPARATOR);
    size_t count = 0;
    VECTOR_EACH (profile, &baseline->profiles) {
        const struct group *group = map_get(&profile->groups, key);
        const struct map_entry *below = map_seek(&group->columns, text_of(prefix));
        count += map_get(&group->columns, path) || (below && text_starts(below->key, prefix));
    }
    return count;
}

/* The path up to the end of the part that starts at `offset`. */
static struct text up_to_part(struct text path, size_t offset)
{
    struct text rest = text_from(path, offset);
    return (struct text){path.data, offset + text_cut(&rest, FIELD_SEPARATOR).size};
}

/* Whether the path leaves the known ones in a mapping of which some key came in just one run. */
static bool is_among_random_keys(const struct baseline *baseline, struct text key,
                                 const struct map *paths, struct text path)
{
    size_t offset = 0;
    while (offset < path.size && count_runs_with(baseline, key, up_to_part(path, offset)))
        offset = up_to_part(path, offset).size + 1;
    if (offset >= path.size)
        return false;
    AUTO_FREE char *parent = text_copy((struct text){path.data, offset});
    MAP_EACH_UNDER (known, paths, parent) {
        if (count_runs_with(baseline, key, up_to_part(known->key, offset)) == 1)
            return true;
    }
    return false;
}

/* The path of the status of the condition that `path` lies in; or NULL. The caller frees it. */
static char *status_of_condition(struct text path)
{
    static const char start[] = "conditions\t[";
    const char *found = memmem(path.data, path.size, start, strlen(start));
    if (!found)
        return NULL;
    struct text condition = up_to_part(path, (size_t)(found - path.data) + strlen(start));
    return string_format("%.*s%cstatus", TEXT_ARG(condition), FIELD_SEPARATOR);
}

/* Comparing */

struct comparison {
    const struct baseline *baseline;
    struct profile actual;
    difference_list differences;
};

/* A controller may leave a condition such as Degraded, set to False, once it has had trouble. */
static bool is_of_new_false_condition(const struct comparison *self, struct text key,
                                      struct text path)
{
    AUTO_FREE char *status = status_of_condition(path);
    if (!status || count_runs_with(self->baseline, key, text_of(status)))
        return false;
    const string_list *values = column_of(&self->actual, key, text_of(status));
    VECTOR_EACH (value, values)
        if (!string_equal(*value, "\"False\""))
            return false;
    return values->count;
}

/* The caller frees it. */
static char *describe_values(const string_list *values, bool is_secret)
{
    if (!values->count)
        return string_copy(ABSENT);
    if (is_secret)
        return string_copy("(hidden)");
    struct buffer words = {0};
    VECTOR_EACH (value, values) {
        buffer_separate(&words, ", ");
        buffer_add(&words, *value);
    }
    if (words.size > LONGEST_VALUE) {
        size_t size = LONGEST_VALUE;
        while (((unsigned char)words.data[size] & 0xc0) == 0x80) /* inside a character */
            size--;
        buffer_truncate(&words, size);
        buffer_add(&words, "...");
    }
    return buffer_take(&words);
}

/* Takes all but the object. */
static void add(struct comparison *self, const char *object, char *field, char *clean, char *actual)
{
    VECTOR_PUSH(&self->differences, (struct difference){string_copy(object), field, clean, actual});
}

static bool is_full(const struct comparison *self)
{
    return self->differences.count >= MOST_DIFFERENCES;
}

static char *describe_size(size_t size, bool is_single)
{
    if (!size)
        return string_copy(ABSENT);
    return is_single ? string_copy("present") : string_format("%zu", size);
}

static void compare_size(struct comparison *self, struct text key, const struct group *any)
{
    const struct group *group = map_get(&self->actual.groups, key);
    struct range range = sizes_of(self->baseline, key);
    size_t size = size_of(group);
    if (is_full(self) || (size >= range.least && size <= range.most))
        return;
    size_t wanted = size < range.least ? range.least : range.most;
    if (!wanted) {
        VECTOR_EACH (name, &group->names)
            if (!is_full(self))
                add(self, *name, string_copy(""), string_copy(ABSENT), describe_size(1, true));
        return;
    }
    bool is_single = size + wanted == 1;
    add(self, any->title, string_copy(""), describe_size(wanted, is_single),
        describe_size(size, is_single));
}

static bool differs(const struct comparison *self, struct text key, const struct map *paths,
                    struct text path)
{
    const struct baseline *baseline = self->baseline;
    if (!map_get(paths, path))
        return !string_equal(column_of(&self->actual, key, path)->items[0], SOME_TIME) &&
               !is_among_random_keys(baseline, key, paths, path) &&
               !is_of_new_false_condition(self, key, path);
    const string_list *clean = column_of(baseline->profiles.items, key, path);
    const string_list *actual = column_of(&self->actual, key, path);
    enum agreement agreement = agreement_on(baseline, key, path);
    if (agreement == AGREE_ON_VALUES)
        return !are_equal(clean, actual);
    return agreement == AGREE_ON_COUNT && clean->count != actual->count;
}

static void compare_fields(struct comparison *self, struct text key, const struct group *group)
{
    struct range range = sizes_of(self->baseline, key);
    if (range.least != range.most || range.least != size_of(group))
        return;
    struct map known = {0}, all = {0};
    gather_paths(self->baseline, key, &known);
    gather_paths(self->baseline, key, &all);
    MAP_EACH (column, &group->columns)
        map_slot(&all, column->key);
    MAP_EACH (path, &all)
        if (!is_full(self) && differs(self, key, &known, path->key))
            add(self, size_of(group) == 1 ? group->names.items[0] : group->title,
                fields_describe(path->key),
                describe_values(column_of(self->baseline->profiles.items, key, path->key),
                                group->is_secret),
                describe_values(column_of(&self->actual, key, path->key), group->is_secret));
    map_clear(&known, NULL);
    map_clear(&all, NULL);
}

difference_list baseline_compare(const struct baseline *baseline, struct text snapshot)
{
    struct comparison self = {baseline, profile_of(snapshot, baseline->options), {0}};
    MAP_EACH (entry, &baseline->groups)
        compare_size(&self, entry->key, entry->value);
    MAP_EACH (entry, &self.actual.groups)
        if (!map_get(&baseline->groups, entry->key))
            compare_size(&self, entry->key, entry->value);
    MAP_EACH (entry, &self.actual.groups)
        compare_fields(&self, entry->key, entry->value);
    profile_free(&self.actual);
    return self.differences;
}

bool differences_are_alike(const difference_list *one, const difference_list *other)
{
    if (one->count != other->count)
        return false;
    for (size_t i = 0; i < one->count; i++) {
        const struct difference *a = &one->items[i], *b = &other->items[i];
        struct text a_object = text_of(a->object), b_object = text_of(b->object);
        if (!text_equal(text_cut(&a_object, ' '), text_cut(&b_object, ' ')) ||
            !string_equal(a->field, b->field) ||
            (!*a->field && !string_equal(a->actual, b->actual)))
            return false;
    }
    return true;
}

/* What varies */

static bool tells_outcome(struct text path)
{
    AUTO_FREE char *status = status_of_condition(path);
    return text_is(path, status ? status : "status\tphase") ||
           text_is(path, "metadata\tdeletionTimestamp");
}

/* Adds the paths of the group whose values vary to a set. */
static void gather_varying(const struct baseline *baseline, struct text key, struct map *paths)
{
    gather_paths(baseline, key, paths);
    MAP_EACH (path, paths)
        if (agreement_on(baseline, key, path->key) == AGREE_ON_VALUES)
            map_remove(paths, path->key);
}

char *baseline_explain_disagreement(const struct baseline *baseline)
{
    char *clause = NULL;
    MAP_EACH (entry, &baseline->groups) {
        const struct group *group = entry->value;
        struct range range = sizes_of(baseline, entry->key);
        if (!clause && range.least != range.most)
            clause = string_format("one has %zu of %s, and another %zu", range.least, group->title,
                                   range.most);
        struct map paths = {0};
        gather_varying(baseline, entry->key, &paths);
        MAP_EACH (path, &paths) {
            AUTO_FREE char *field = fields_describe(path->key);
            if (!clause && tells_outcome(path->key))
                clause = string_format("%s of %s varies", field, group->title);
        }
        map_clear(&paths, NULL);
    }
    return clause;
}

void baseline_list_varying(const struct baseline *baseline, struct map *set)
{
    MAP_EACH (entry, &baseline->groups) {
        struct text title = entry->key, kind = text_cut(&title, ' ');
        struct map paths = {0};
        gather_varying(baseline, entry->key, &paths);
        MAP_EACH (path, &paths) {
            AUTO_FREE char *field = fields_describe(path->key);
            AUTO_FREE char *words = string_format("%.*s %s", TEXT_ARG(kind), field);
            if (agreement_on(baseline, entry->key, path->key) == AGREE_ON_COUNT)
                map_slot(set, text_of(words));
        }
        map_clear(&paths, NULL);
    }
}
