/* Sends a request to its verb, or to the code of its endpoint. */
#pragma once

#include "fakeapi/request/request.h"

/* Has the store answer a request that has been understood. */
void fakeapi_execute(struct request *request);
