/* What a replay keeps from a controller. Nothing tells which recorded writes were its
 * predecessor's, so that is only the locks of the recorded leaders, which it would wait for in
 * vain. */
#pragma once

#include "replay/engine/role.h"

struct withholder *controller_withholder_new(struct fakeapi *api,
                                             struct withholding_options options);
