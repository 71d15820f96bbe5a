/* An expression on its way through the compiler, and its tree. */
#pragma once

#include "cel/library/library.h"

enum node_kind { NODE_CONSTANT, NODE_NAME, NODE_SELECT, NODE_CALL, NODE_LIST, NODE_MAP, NODE_LOOP };

/* The children of a loop, which is what a macro such as `all` becomes. The accumulator starts as
 * START. For each member of RANGE, unless CONDITION is false, it becomes STEP. */
enum { LOOP_RANGE, LOOP_START, LOOP_CONDITION, LOOP_STEP, LOOP_RESULT, LOOP_PARTS };

struct node {
    enum node_kind kind;
    size_t offset; /* in the source */
    int height;
    /* A call's arguments, receiver first; a selection's operand; a map's keys and values in turn.
     */
    struct node **children;
    size_t count;
    const char *name;         /* of a variable, field or function; a loop's accumulator */
    const char *variables[2]; /* a loop's; the second may be NULL */
    struct cel_value value;   /* of a constant */
    bool is_method;
    bool is_test;           /* has(a.b) */
    bool is_optional;       /* a.?b */
    bool is_optional_entry; /* [?a], or the value of {?k: a} */

    /* What the checker adds. */
    const struct cel_type *type;
    size_t slot; /* of a variable's value; that of a loop's accumulator, and its variables follow */
    const struct cel_signature **signatures; /* those that the types allow */
    size_t signature_count;
    struct regex *regex; /* a call's constant pattern */
};

struct problem {
    size_t offset, order;
    const char *message;
};

struct unit {
    struct cel_run constants; /* its arena holds the tree too */
    struct text source;
    int minor;
    VECTOR(struct problem) problems;
};

/* Copies the array of children. */
struct node *node_new(struct unit *unit, enum node_kind kind, size_t offset,
                      struct node *const *children, size_t count);
struct node *node_constant(struct unit *unit, size_t offset, struct cel_value value);
struct node *node_name(struct unit *unit, size_t offset, const char *name);

/* The arguments end at the first that is NULL. */
struct node *node_call(struct unit *unit, size_t offset, const char *name, struct node *first,
                       struct node *second, struct node *third);

/* What all of a checked call's signatures have in common. */
static inline const struct cel_overload *node_overload(const struct node *call)
{
    return call->signatures[0]->overload;
}

void unit_complain(struct unit *unit, size_t offset, const char *format, ...) PRINTF(3, 4);

/* As a message names it. */
const char *unit_type_name(struct unit *unit, const struct cel_type *type);

/* Appends each problem with its line of the source, in the order of their places. */
void unit_print_problems(struct unit *unit, struct buffer *out);
