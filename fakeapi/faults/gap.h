/* The end of a gap: its watches get 410, and cannot resume until their client has listed again. */
#pragma once

#include "fakeapi/faults/fault.h"

/* Expires the watches that the fault matches. */
void gap_end(struct fault *fault);

/* Whether a new watch would resume from before a gap. */
bool gap_expires_watch(const struct request *request);

/* The request's client has listed its collection, and so lacks nothing. */
void gap_note_list(const struct request *request);
