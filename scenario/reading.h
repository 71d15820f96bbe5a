/* Reads values out of a scenario's YAML. An error starts with the file and line. */
#pragma once

#include "common/json/yaml.h"
#include "fakeapi/fakeapi.h"

struct reading {
    const char *path;
    struct fakeapi *api; /* whose catalog says which words name resources */
    struct error *error;
    int *blamed_line; /* unless it is NULL, it gets the line that the error starts with */
    /* While the steps are only checked: the objects that conditions have named so far, as a set of
     * "STORAGE/KEY". The subject may have created those. Otherwise NULL. */
    struct map *awaited;
};

/* Puts the node's place in front of the error that is set. Gives false. */
bool reading_blame(const struct reading *reading, const struct yaml *node);
#define reading_fail(reading, node, ...)                                                           \
    (error_set((reading)->error, __VA_ARGS__), reading_blame(reading, node))

/* Checks that it is a mapping with no keys but the comma-separated `keys`. */
bool reading_mapping(const struct reading *reading, const struct yaml *node, const char *keys);

/* As above, but one key may also be the name of a resource. That member is given, or NULL. */
bool reading_mapping_with_resource(const struct reading *reading, const struct yaml *node,
                                   const char *keys, const struct yaml **member);

bool reading_list(const struct reading *reading, const struct yaml *node);

/* Each of these leaves `*value` alone if `node` is NULL. A string is borrowed from the node. */
bool reading_string(const struct reading *reading, const struct yaml *node, const char **value);
bool reading_choice(const struct reading *reading, const struct yaml *node, const char *choices,
                    const char **value);
bool reading_bool(const struct reading *reading, const struct yaml *node, bool *value);
bool reading_count(const struct reading *reading, const struct yaml *node, int64_t *value);
bool reading_number(const struct reading *reading, const struct yaml *node,
                    int64_t *value); /* or 0 */
bool reading_duration(const struct reading *reading, const struct yaml *node, nanoseconds *value);
