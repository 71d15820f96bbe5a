/* What an audit log could not tell, by resource. */
#pragma once

#include "tape/commands/import/importer.h"

enum loss {
    LOSS_MISSING,  /* a write that is not on the tape */
    LOSS_GUESSED,  /* one that is, but whose result may have been another */
    LOSS_IN_DOUBT, /* one that failed or has no end, and may have taken effect */
    LOSS_EXPIRED,  /* an Event that was taken to expire */
    LOSS_UNREADABLE,
    LOSS_KINDS,
};

/* The `storage` of a loss that could be any resource's. */
#define ANY_RESOURCE TEXT("the audit log")

/* All zeros has none. */
struct audit_losses {
    struct map resources;
    string_list streams; /* the resource of each, by its number */
};

void audit_losses_free(struct audit_losses *losses);
void audit_losses_count(struct audit_losses *losses, struct text storage, enum loss loss,
                        nanoseconds time);

/* Says that the tape's stream holds objects of that resource. */
void audit_losses_add_stream(struct audit_losses *losses, struct text storage, uint32_t stream);

/* Names each on standard error and as a problem on the tape. Each stream that may lack something
 * gets a gap, from its first loss to the end, since no list sets its state right. */
void audit_losses_write(const struct audit_losses *losses, struct importer *importer);
