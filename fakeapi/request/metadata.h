/* The values that a server gives to a new object's metadata. */
#pragma once

#include "common/base/text.h"
#include "common/base/times.h"

struct fakeapi;

/* A UID that depends on the seed, the store's revision and `salt`. */
struct short_string fakeapi_new_uid(const struct fakeapi *api, struct text salt);

/* The present, as objects spell it. */
struct short_string fakeapi_now(const struct fakeapi *api);
