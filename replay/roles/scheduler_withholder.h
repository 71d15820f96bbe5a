/* Withholds the recorded scheduler's decisions about the pods that the subject is to place: those
 * of its name that are first seen unbound. */
#pragma once

#include "replay/engine/role.h"

struct withholder *scheduler_withholder_new(struct fakeapi *api,
                                            struct withholding_options options);
