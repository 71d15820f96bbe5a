/* Finds audit events in what EKS, GKE and AKS export, and in lines that are not JSON. */
#pragma once

#include "tape/commands/import/audit_log.h"

/* Whether a value is an audit event, or an export that wraps some. */
bool audit_is_export(struct text value);

/* Adds the events of such a value, which is compact JSON. */
bool audit_read_export(struct audit_log *log, struct text value, struct error *error);

/* Adds the event that follows a prefix such as a timestamp, or what is left of one that was cut
 * short. Any other line is counted as foreign. */
bool audit_read_line(struct audit_log *log, struct text line, struct error *error);

/* Whether a line that is not JSON may be a part of an audit log's, and not of another object. */
bool audit_may_own_line(struct text line);
