/* Withholds the recorded scheduler's decisions and what followed from them. This reads the tape
 * ahead and hands each event to replay/withholding/, where the work is done. */
#pragma once

#include "replay/engine/role.h"

struct withholder *scheduler_withholder_new(struct fakeapi *api,
                                            struct withholding_options options);
