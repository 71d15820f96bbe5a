/* Withholds what the recorded collector may have done. An event names no author, so that is every
 * deletion of an object that has owners, and every removal of the collector's finalizers.
 * With `only_orphans`, a deletion is withheld only if no owner of the object is there to stay. */
#pragma once

#include "replay/engine/role.h"

struct withholder *gc_withholder_new(struct fakeapi *api, struct withholding_options options);
