/* A list of a mirrored collection on its way to a client.
 *
 * A small one is read whole, and is answered once the mirror has all that it tells. A large one
 * passes in pieces as the client reads, each once the mirror has what that piece tells. Observers
 * hear of it before its last piece leaves. */
#pragma once

#include "fakeapi/proxy/relay.h"

/* Reads a piece of the answer into the request's listing, and raises the relay's `newest`. */
void listing_read(struct relay *relay, struct text bytes);

/* Once the mirror has caught up: puts the stored objects in place of those that have been read. */
void listing_identify(struct relay *relay);

/* After the last piece has been identified. Returns whether observers can be told of the list. */
bool listing_complete(struct relay *relay);

/* Takes the request, and passes on its answer in pieces. */
void listing_pass_on(struct relay *relay);
