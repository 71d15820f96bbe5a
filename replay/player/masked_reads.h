/* Says on standard error when the subject reads a ConfigMap whose values the tape has masked, since
 * it may then behave otherwise than in the cluster. */
#pragma once

#include "fakeapi/fakeapi.h"

struct masked_reads;

/* `api` must outlive it. */
struct masked_reads *masked_reads_new(struct fakeapi *api);

/* Accepts NULL. */
void masked_reads_free(struct masked_reads *reads);
