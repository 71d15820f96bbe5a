/* What runs without faults agree on at one point of a workload, and how another run differs.
 *
 * Only what is the same in all of them is compared:
 *
 * 1. A group must have between the fewest and the most members that it had. Its fields are compared
 *    if it always had the same number.
 * 2. A column must have the values that it always had; or, if those vary, as many values.
 * 3. A field that none had is a difference, unless it is a time, its neighbours have random keys,
 * or it belongs to a condition that is False. */
#pragma once

#include "checks/controller/profile.h"
#include "checks/verdict/verdict.h"

typedef VECTOR(struct text) snapshot_list;

struct baseline;

/* There must be a snapshot. `ignored` is as in `struct profile_options`, and is borrowed. */
struct baseline *baseline_learn(const snapshot_list *snapshots, const string_list *ignored);
void baseline_free(struct baseline *baseline);

/* Missing and extra objects come first. The caller frees the list. */
difference_list baseline_compare(const struct baseline *baseline, struct text snapshot);

/* Whether they are about the same kinds and fields, and the same numbers of objects. */
bool differences_are_alike(const difference_list *one, const difference_list *other);

/* A clause that says how the runs disagree in which objects there are, or in a phase or a
 * condition; or NULL. The caller frees it. */
char *baseline_explain_disagreement(const struct baseline *baseline);

/* Adds "KIND FIELD" to the set for each field whose values vary. */
void baseline_list_varying(const struct baseline *baseline, struct map *set);
