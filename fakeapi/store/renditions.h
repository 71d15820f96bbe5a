/* The other forms in which clients have wanted an object, so that it is encoded or converted once
 * for all of them. The process keeps 32 MiB of these, and lets the oldest go. */
#pragma once

#include "common/base/text.h"

/* An object has a list of them, which starts as NULL and must not move. */
struct rendition;

/* Absent if none is kept. What a `form` means is up to the caller. */
struct text renditions_find(const struct rendition *list, uint64_t form);

/* Keeps a copy, and returns it. The result of either function is valid until the next copy. */
struct text renditions_keep(struct rendition **list, uint64_t form, struct text bytes);

void renditions_drop(struct rendition **list);
