/* The IPv4 addresses that Services get. */
#pragma once

#include "common/base/times.h"

struct fakeapi;

/* The address at that place in the range, or "" past the last that can be given. The one at 1 is
 * the apiserver's own. */
struct short_string service_range_address(const struct fakeapi *api, uint32_t place);

bool service_range_has(const struct fakeapi *api, const char *address);
