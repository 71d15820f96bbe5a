/* CEL's values, and the run in which they are made.
 *
 * A value is passed by copy and never changes. It borrows from its run, from the program that gave
 * it and from the JSON that it was read from. An error is a value too, as `a || b` may discard it.
 */
#pragma once

#include "cel/values/spelling.h"
#include "cel/values/type.h"

/* What an expression asks of the authorizer. What it has not named is absent. */
struct cel_access {
    struct text account_namespace, account; /* a service account to ask for, instead of the user */
    struct text verb, path;
    struct text group, resource, subresource, namespace, name, field_selector, label_selector;
};

struct cel_decision {
    bool is_allowed;
    const char *reason, *error; /* NULL, or lasting as long as the run */
};

/* One or more evaluations, with what they allocate. All zeros is a new run. */
struct cel_run {
    struct cel_arena arena;
    /* Needed only if a variable holds `cel_authorizer`. */
    struct cel_decision (*authorize)(struct cel_run *run, const struct cel_access *access);
    void *context;

    /* Kubernetes' cost leaves some long jobs at 1, so the real work has a limit too. */
    uint64_t work;
    int depth;
    bool is_exhausted;
};

struct cel_value {
    enum cel_kind kind;
    bool is_json; /* a list or a map that is read from `json` as needed */
    union {
        bool truth;
        int64_t integer; /* also a duration, in nanoseconds */
        uint64_t natural;
        double real;
        struct text text; /* a string, bytes, or an error's message, which ends in a NUL */
        struct cel_time time;
        enum cel_kind named;           /* a type */
        const struct cel_value *inner; /* an optional; NULL for none */
        const void *opaque;            /* the libraries' own kinds */
        struct {
            struct cel_items *items; /* longer lists may share them */
            size_t count;
        };
        struct cel_table *table; /* a map */
        struct {
            tree *json;
            const struct cel_type *type; /* NULL if it has no schema */
        };
        struct { /* a map's value that is computed when it is first read */
            struct cel_value (*compute)(struct cel_run *run, void *context);
            void *context;
        };
    };
};

/* Counts `steps` of work, each about that of reading a byte. False once the run is exhausted. */
bool cel_work(struct cel_run *run, uint64_t steps);

uint64_t cel_work_left(const struct cel_run *run);

/* Whether there is room for `bytes` more. If not, the run is exhausted. */
bool cel_may_hold(struct cel_run *run, uint64_t bytes);

/* Counts the work of a look into a nested value. If it is true, `cel_ascend` must follow. */
bool cel_descend(struct cel_run *run);

static inline void cel_ascend(struct cel_run *run)
{
    run->depth--;
}

#define CEL_VALUE(of_kind, ...) ((struct cel_value){.kind = of_kind, __VA_ARGS__})
#define CEL_NONE CEL_VALUE(CEL_OPTIONAL, .inner = NULL)
#define CEL_EXHAUSTED                                                                              \
    CEL_VALUE(CEL_ERROR, .text = TEXT("operation cancelled: actual cost limit exceeded"))
#define CEL_NO_OVERLOAD CEL_VALUE(CEL_ERROR, .text = TEXT("no such overload"))

static inline struct cel_value cel_bool(bool truth)
{
    return CEL_VALUE(CEL_BOOL, .truth = truth);
}

static inline struct cel_value cel_int(int64_t integer)
{
    return CEL_VALUE(CEL_INT, .integer = integer);
}

/* Borrows the text. */
static inline struct cel_value cel_string(struct text text)
{
    return CEL_VALUE(CEL_STRING, .text = text.data ? text : TEXT(""));
}

/* Whether it is exactly this bool. */
static inline bool cel_is(struct cel_value value, bool truth)
{
    return value.kind == CEL_BOOL && value.truth == truth;
}

/* Takes the contents of `buffer`. */
struct cel_value cel_take_string(struct cel_run *run, struct buffer *buffer);
struct cel_value cel_error(struct cel_run *run, const char *format, ...) PRINTF(2, 3);
struct cel_value cel_optional(struct cel_run *run, struct cel_value inner);

/* A value of one of the libraries' kinds, with a copy of `size` bytes. */
struct cel_value cel_opaque(struct cel_run *run, enum cel_kind kind, const void *data, size_t size);

/* Borrows `json`. With a `type` from a schema, strings become times and so on. It may be NULL. */
struct cel_value cel_from_json(struct cel_run *run, tree *json, const struct cel_type *type);

/* A string in double quotes, for a message. */
const char *cel_quoted(struct cel_run *run, struct text string);
