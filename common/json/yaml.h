/* YAML as Kubernetes reads it (1.1 scalars, anchors, merge keys), with the line of each node. */
#pragma once

#include "common/json/write.h"

enum yaml_kind { YAML_SCALAR, YAML_SEQUENCE, YAML_MAPPING };

struct yaml {
    enum yaml_kind kind;
    int line;
    char *key; /* of a member of a mapping; `line` is then the key's */
    struct buffer scalar;
    bool is_plain; /* unquoted, so it may be a number, a boolean or null */
    VECTOR(struct yaml *) children;
};

#define YAML_EACH(child, parent)                                                                   \
    for (struct yaml *const *child##_at = (parent)->children.items, *child;                        \
         child##_at && child##_at < (parent)->children.items + (parent)->children.count &&         \
         (child = *child##_at);                                                                    \
         child##_at++)

/* Returns a sequence of the documents that are not empty or null, which the caller frees; or NULL,
 * with an error that starts "NAME:LINE". Repeated keys are errors. */
struct yaml *yaml_parse(const char *name, struct text source, struct error *error);
void yaml_free(struct yaml *node);

static inline void yaml_release(struct yaml **variable)
{
    yaml_free(*variable);
}

/* NULL if `mapping` is NULL, is no mapping, or lacks the key. The mapping owns it. */
const struct yaml *yaml_get(const struct yaml *mapping, const char *key);

/* Whether the word is one of YAML 1.1's for true or false, such as "Yes" and "off". */
bool yaml_truth(struct text word, bool *truth);

void yaml_to_json(struct buffer *out, const struct yaml *node);

/* Calls `visit` with each document of a YAML or JSON text, as compact JSON, until one call fails.
 * Errors, those of `visit` too, start "NAME:LINE". `json` is valid during the call, and keeps the
 * keys that are repeated: see json/repeats.h. */
typedef bool document_visitor(void *context, struct text json, struct error *error);
bool yaml_each_document(const char *name, struct text source, document_visitor *visit,
                        void *context, struct error *error);
