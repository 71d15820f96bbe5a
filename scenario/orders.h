/* The orders in which a subject met things, for telling a run that was new from one that was not.
 *
 * Each object has a trail of what the subject was shown of it and did to it, without names or
 * times. What happens to a pod is also on its node's trail, and a dependent's on its owners'. An
 * order is the hash of three successive marks on one trail. */
#pragma once

#include "fakeapi/fakeapi.h"

struct orders;

/* It observes `api`, which must last until it is stopped. */
struct orders *orders_new(struct fakeapi *api);

/* Both accept NULL. The first ends the listening, and keeps what was heard. */
void orders_stop(struct orders *orders);
void orders_free(struct orders *orders);

/* Appends them as a JSON array of strings. */
void orders_list(const struct orders *orders, string_list *list);
