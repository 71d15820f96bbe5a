/* Makes the tape and its key; or, with --append, learns from those that are there where to go on.
 */
#pragma once

#include "recorder/session.h"

bool opening_make_redactor(struct session *session);

/* Also removes a key that was made for nothing. */
void opening_free_redactor(struct session *session);

/* Does nothing if there is no tape yet. It leaves the file as it is. */
bool opening_reopen_tape(struct session *session);

/* Comes after the first discovery, so that a mistake leaves no file and changes none. */
bool opening_start_tape(struct session *session);
