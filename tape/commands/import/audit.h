/* An audit log has requests and their answers, and no events. This keeps each object as the log
 * last showed it, unredacted, and works out what each write did to it. */
#pragma once

#include "tape/commands/import/audit_log.h"
#include "tape/commands/import/importer.h"

/* It borrows the importer, and copies what it keeps of objects. */
struct audit *audit_new(struct importer *importer);
void audit_free(struct audit *audit);

/* The object is in the starting state. */
void audit_know(struct audit *audit, struct text object, uint32_t stream);

/* Where its entries are to be added. It is the audit's. */
struct audit_log *audit_log_of(struct audit *audit);

/* Writes the events, and says on standard error and on the tape what it could not use. */
bool audit_finish(struct audit *audit, struct error *error);
