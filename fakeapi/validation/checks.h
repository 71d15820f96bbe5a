/* The checks that fixtures/api/validation.txt names. */
#pragma once

#include "fakeapi/validation/validator.h"

/* A field under a check. The validator's path is that of its parent. */
struct checked {
    const struct type *type; /* of the parent */
    const struct field *field;
    tree *parent, *value;
    const char *name;      /* of the field, or of the element under a check of single values */
    struct text argument;  /* what follows the check's '=' */
    struct text condition; /* the last word that led to the check, for messages */
    bool is_present;       /* it is a pointer that is set, or it is not zero or empty */
    bool is_given;         /* it is checked even if it is not present */
};

bool field_is_present(const struct field *field, tree *value);

/* There must be a check of that name. */
const struct check *check_find(struct text name);

/* Whether it can find fault with a field that is absent. */
bool check_minds_absence(const struct check *check);

/* "required" may clear `is_present`. */
void check_run(struct validator *self, const struct check *check, struct checked *it);
