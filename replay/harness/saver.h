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

/* `json` is an object with a member "note". */
void saver_note(struct saver *saver, struct text json);

/* Frees the saver. */
bool saver_close(struct saver *saver, struct error *error);
