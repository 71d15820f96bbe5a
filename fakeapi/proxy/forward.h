/* The steps of a relay, from a client's request to the start of its answer. */
#pragma once

#include "fakeapi/request/request.h"

/* The members of `struct upstream`. */
void relay_receive(struct request *request);
void relay_forward(struct request *request);
bool relay_respond(struct request *request);
