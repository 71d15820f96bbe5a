/* Objects that a fault has changed in the mirror alone, which only the subject is shown. */
#pragma once

#include "fakeapi/proxy/mirrored.h"

struct overlay_entry {
    char *uid;     /* of the real object */
    int64_t since; /* the revision */
};

/* Makes the store's revisions carry the cluster's versions, and notices what enters the overlay. */
void overlay_start(struct mirror *mirror);
void overlay_clear(struct mirrored *mirrored);

/* Returns true if a real change has been dealt with, as its name is in the overlay. */
bool overlay_absorb(struct mirrored *mirrored, const struct object *real, bool is_deletion);

/* Removes the entry, and what stands in it: the real object has gone. */
void overlay_lift(struct mirrored *mirrored, const char *key);
