/* Who a client's request comes from. */
#pragma once

#include "fakeapi/request/request.h"

/* Gives the request its user, by its client certificate or else its bearer token, and its
 * `own_token`. Returns false, with no answer, if it proves nobody and may not be anonymous. A proxy
 * takes only its own tokens, since it lends a real cluster's rights. */
bool auth_authenticate(struct request *request);

/* Makes the user the one that the request's Impersonate- headers name, if it has any, and if the
 * present user may act as that one. */
bool auth_impersonate(struct request *request);
