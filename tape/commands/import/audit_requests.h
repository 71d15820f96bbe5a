/* What a request did to an object, for when its answer is not logged or is not the object.
 *
 * Objects are compact JSON. What is made here keeps the resourceVersion and the managedFields that
 * the object had, as only the server knows the new ones. */
#pragma once

#include "tape/commands/import/audit_log.h"

enum certainty {
    CERTAIN,
    GUESSED, /* the log leaves something open, and the likeliest was taken */
    UNKNOWN, /* there is no result */
};

/* Appends `before` as the entry's write left it. A deletion only marks it; see `audit_lingers`. */
enum certainty audit_apply(const struct catalog *catalog, const struct audit_entry *entry,
                           struct text before, struct buffer *after);

/* Appends the object that an update has sent, as the server stores it. */
void audit_write_updated(const struct audit_entry *entry, struct buffer *out);

/* Whether finalizers or a grace period keep an object that is being deleted. */
bool audit_lingers(struct text object);

/* The UID that the object must have had for the request to be about it; or absent. */
struct text audit_target_uid(const struct audit_entry *entry);

/* Whether the selectors of a deletecollection choose the object. It may lower `*certainty`. */
bool audit_selects(const struct audit_entry *entry, struct text object, enum certainty *certainty);

bool audit_is_by_namespace_controller(const struct audit_entry *entry);
