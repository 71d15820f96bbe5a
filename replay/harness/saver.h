/* Saves a run as a tape: the store's history as events; requests, deliveries and faults as notes;
 * and what a proxy's mirror has missed as gaps and problems. */
#pragma once

#include "fakeapi/fakeapi.h"
#include "tape/redact.h"

struct saver;

/* What the store holds now is the starting state. `redactor` is borrowed, and must not anonymise.
 */
struct saver *saver_new(struct fakeapi *api, const char *path, struct redactor *redactor,
                        struct error *error);

/* Adds an object that has a member "note", by a template as for `json_write`. `saver` may be NULL,
 * for a run that is not saved. */
void saver_note(struct saver *saver, const char *format, ...) PRINTF(2, 3);

/* Frees the saver. */
bool saver_close(struct saver *saver, struct error *error);
