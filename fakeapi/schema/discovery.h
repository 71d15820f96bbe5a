/* The documents through which a client learns what is served. Each is appended as JSON. */
#pragma once

#include "fakeapi/schema/catalog.h"

void discovery_write_version(const struct catalog *catalog, struct buffer *out);
void discovery_write_groups(const struct catalog *catalog, struct buffer *out);

/* False if there is no such thing. */
bool discovery_write_group(const struct catalog *catalog, struct text group, struct buffer *out);
bool discovery_write_resources(const struct catalog *catalog, struct text api_version,
                               struct buffer *out);

/* One resource's APIResource. */
void discovery_write_entry(const struct resource *resource, struct buffer *out);

/* A GroupVersionKind. */
void discovery_write_kind(struct text api_version, const char *kind, struct buffer *out);

/* All of the core group, or all of the others, in one APIGroupDiscoveryList. */
void discovery_write_aggregated(const struct catalog *catalog, bool is_core, struct buffer *out);

/* The advertised versions of the named groups: the built-in in order of preference, then the
 * custom. The caller frees the list. */
string_list discovery_versions(const struct catalog *catalog);
