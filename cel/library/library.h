/* All functions, by name. */
#pragma once

#include "cel/library/overload.h"

/* One overload, with its types. A and B are the parameters 0 and 1. */
struct cel_signature {
    const struct cel_overload *overload;
    const struct cel_type *arguments[CEL_MOST_ARGUMENTS], *result;
    size_t count;
    bool is_method;
    const struct cel_signature *next; /* of the same name */
};

/* The first, or NULL. They last as long as the process. */
const struct cel_signature *cel_find_function(const char *name);
