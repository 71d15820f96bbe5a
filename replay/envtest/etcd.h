/* The stand-in for etcd. It stores nothing: it says that it is healthy, and lets one apiserver have
 * it, since a second would not find the first one's objects. */
#pragma once

#include "common/base/error.h"

/* `words` are etcd's command line. Serves until a signal comes, and returns the exit code. */
int etcd_stand_in(const string_list *words, struct error *error);

/* Fails if the first of the comma-separated `servers` is a stand-in on loopback, and another
 * apiserver has had it with the same `prefix`, which may be NULL. */
bool etcd_claim(const char *servers, const char *prefix, struct error *error);
