/* Keeps account of what the mirror has missed, and tells the user and the listener. */
#pragma once

#include "fakeapi/proxy/listener.h"
#include "fakeapi/proxy/mirrored.h"

/* As `proxy_listen`. */
void coverage_listen(struct mirror *mirror, const struct proxy_listener *listener, void *context);

/* `problem` is NULL if the trouble has ended with a list. */
void coverage_set_trouble(struct mirrored *mirrored, enum mirror_trouble trouble,
                          const char *problem);

/* Takes over from the reflector up to what time the collection is whole. */
void coverage_update(struct mirrored *mirrored);

/* Tells the listener that the collection may lack what has happened since then. */
void coverage_mark_gap(struct mirrored *mirrored, const char *reason);

/* Tells the listener that a list has found what was lacking. */
void coverage_mend_gap(struct mirrored *mirrored);
