/* Tells of problems and of their ends, on standard error and in notes on the tape.
 *
 * A problem is told once, and again only after a recovery from it has been told. */
#pragma once

#include "recorder/session.h"

void problem_report(struct session *session, const char *title, const char *problem);

/* Returns whether there was such a problem. */
bool problem_resolve(struct session *session, const char *title);

/* Learns of a problem, or of its end, from a note that an earlier run wrote. */
void problem_recall(struct session *session, struct text note);
