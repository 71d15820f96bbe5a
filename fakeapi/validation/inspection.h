/* Validation: a look over an object that gathers everything wrong with it, as the real server does.
 *
 * A check must never be stricter than the real server's. To be safe with objects from other
 * clusters, an update is refused only for what the stored object does not have wrong as well. */
#pragma once

#include "common/json/tree.h"
#include "common/kube/quantity.h"
#include "fakeapi/request/status.h"

struct inspection {
    struct request *request;
    struct buffer path; /* of the value being looked at; "" for the whole object */
    cause_list causes;
};

/* Each ends an inspection, and frees what it holds. The first answers 422 if it found anything. */
bool inspection_conclude(struct inspection *self, struct culprit culprit);
void inspection_free(struct inspection *self);

/* Moves the path down by a step such as "spec" or "[0]". Leave with what entering returned. */
size_t inspection_enter(struct inspection *self, const char *step);
size_t inspection_enter_element(struct inspection *self, size_t index);
void inspection_leave(struct inspection *self, size_t mark);

/* A path that lasts until the end of the statement: AT("ports[%zu].name", index). */
struct spot {
    char text[400];
};
struct spot spot_format(const char *format, ...) PRINTF(1, 2);
#define AT(...) spot_format(__VA_ARGS__).text

/* Each notes a problem with `field`, which is a path from the present one, or "". */
void flag(struct inspection *self, enum field_problem problem, const char *field,
          const char *format, ...) PRINTF(4, 5);
void flag_required(struct inspection *self, const char *field);
void flag_value(struct inspection *self, enum field_problem problem, const char *field, tree *value,
                const char *why);
void flag_invalid(struct inspection *self, const char *field, tree *value, const char *why);
/* Unless the string is one of the comma-separated `allowed`. */
void flag_unless_among(struct inspection *self, const char *field, tree *value,
                       struct text allowed);

/* Why a word is not of some form, or NULL if it is. */
typedef const char *word_problem(struct text word);
word_problem problem_as_label, problem_as_subdomain, problem_as_key, problem_as_value,
    problem_as_segment, problem_as_file, problem_as_address, problem_as_schedule;
void flag_word(struct inspection *self, const char *field, const char *word, word_problem *problem);

/* The parts of an inspection. */
void inspect_metadata(struct inspection *self, tree *object, tree *old, word_problem *name_problem,
                      bool takes_any_finalizer);
void inspect_access_modes(struct inspection *self, tree *spec);
void inspect_labels(struct inspection *self, const char *field, tree *labels);
void inspect_annotations(struct inspection *self, const char *field, tree *annotations);
/* Applies validation.txt, and the rules of pod_parts.c, to a value and all within it. */
void inspect_typed(struct inspection *self, const struct type *type, tree *value);
void inspect_pod_part(struct inspection *self, const struct type *type, tree *value);
/* Against the schema of a custom resource. */
void inspect_custom(struct inspection *self, tree *schema, tree *value);
/* Whether a regular expression can be compiled. */
bool pattern_is_valid(const char *pattern);

/* 0 for what is no quantity. */
quantity tree_quantity(tree *value);
