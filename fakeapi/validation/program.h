/* The words of fixtures/api/validation.txt, read once for each field and type that a write meets.
 */
#pragma once

#include "fakeapi/validation/checks.h"
#include "fakeapi/validation/parts.h"

enum word_meaning {
    /* Conditions. */
    WORD_IF,
    WORD_UNLESS,
    WORD_SINCE,
    WORD_UNTIL,
    WORD_UNDER,
    WORD_KIND,
    WORD_ON,
    WORD_FLAWED,
    WORD_UNFLAWED,
    WORD_FILLED,
    /* Settings. */
    WORD_GIVEN,
    WORD_AS,
    WORD_AT,
    WORD_STEP,
    WORD_SKIP,
    WORD_CHECK,
};

struct word {
    enum word_meaning meaning;
    struct text whole, argument;
    int64_t number;            /* the argument, if it is one */
    const struct check *check; /* of WORD_CHECK */
    bool starts_line;
};

struct field_program {
    char name[96];
    bool minds_absence;
    size_t count;
    struct word words[];
};

/* One member to validate, or a rule of parts.c for the type or for an inline part of it. */
struct type_step {
    int position; /* among the type's members; -1 for a rule */
    bool minds_absence;
    const struct part *part;
    const struct type *part_type;
};

struct type_program {
    size_t count;
    struct type_step steps[];
};

/* The field or the type keeps what these return. */
const struct field_program *program_of_field(const struct field *field);
const struct type_program *program_of_type(const struct type *type);
