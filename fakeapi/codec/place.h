/* Where a walk over an object is, for messages. Each step lives on the walker's stack. */
#pragma once

#include "common/base/buffer.h"

/* NULL is the object itself. */
struct place {
    const struct place *parent;
    struct text key; /* absent in a list */
    size_t index;
};

/* "spec.containers[0].name". The caller frees it. */
char *place_path(const struct place *place);

/* Adds the field's path to `fields` unless that is NULL or has it: "spec.containers.name". */
void place_note_field(const struct place *place, string_list *fields);
