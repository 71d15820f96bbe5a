/* Validation: a look over an object that gathers everything wrong with it, as the real server does.
 *
 * A check must never be stricter than the real server's. To be safe with objects from other
 * clusters, an update is refused only for what the stored object does not have wrong as well. */
#pragma once

#include "common/json/tree.h"
#include "common/kube/quantity.h"
#include "fakeapi/request/status.h"

struct validator {
    struct request *request;
    tree *old;          /* the stored object that an update replaces, or NULL; borrowed */
    struct buffer path; /* of the value being looked at; "" for the whole object */
    cause_list causes;
};

/* Answers 422 if it has found anything, and frees what it holds. */
bool validator_conclude(struct validator *self, struct status_details details);

/* Frees what it holds, and gives no answer. */
void validator_free(struct validator *self);

/* Moves the path down by a step such as "spec" or "[0]". Leave with what entering returned. */
size_t validator_enter(struct validator *self, const char *step);
size_t validator_enter_element(struct validator *self, size_t index);
void validator_leave(struct validator *self, size_t mark);

/* A path that lasts until the end of the statement: AT("ports[%zu].name", index). */
struct field_path {
    char text[400];
};
struct field_path field_path_format(const char *format, ...) PRINTF(1, 2);
#define AT(...) field_path_format(__VA_ARGS__).text

/* Each notes a problem with `field`, which is a path from the present one, or "". */
void field_error(struct validator *self, enum field_problem problem, const char *field,
                 const char *format, ...) PRINTF(4, 5);
void field_required(struct validator *self, const char *field);
void field_error_with_value(struct validator *self, enum field_problem problem, const char *field,
                            tree *value, const char *why);
void field_invalid(struct validator *self, const char *field, tree *value, const char *why);
/* Unless the string is one of the comma-separated `allowed`. */
void validate_among(struct validator *self, const char *field, tree *value, struct text allowed);

/* Notes a problem at a place, which is a path from the present one. Each '^' before it goes up a
 * step, a '/' starts at the root, and "." stays. `value` is shown unless it is NULL. */
void field_refuse(struct validator *self, enum field_problem problem, const char *place,
                  tree *value, const char *why);
/* Moves the causes from the `first` on to such a place. */
void validator_relocate(struct validator *self, size_t first, const char *place);
/* Whether something is wrong at or under `field`. */
bool validator_has_flaw(struct validator *self, const char *field);
/* Whether the present path, without its indexes, ends with one of the comma-separated `tails`. */
bool validator_is_under(const struct validator *self, struct text tails);
/* The minor release that the server says it is. */
int validator_release(const struct validator *self);

/* Why a word is not of some form, or NULL if it is. */
typedef const char *word_problem(struct text word);
word_problem problem_as_label, problem_as_subdomain, problem_as_key, problem_as_value,
    problem_as_segment, problem_as_file, problem_as_address, problem_as_schedule;
void validate_word(struct validator *self, const char *field, const char *word,
                   word_problem *problem);

/* A row of parts.c. */
typedef void part_check(struct validator *self, const struct type *type, tree *value);

/* The parts of a validation. */
void validate_metadata(struct validator *self, tree *object, tree *old, word_problem *name_problem,
                       bool takes_any_finalizer);
void validate_labels(struct validator *self, const char *field, tree *labels);
void validate_annotations(struct validator *self, const char *field, tree *annotations);
/* Applies validation.txt, and the rules of parts.c, to a value and all within it, but for members
 * named "metadata" or "status". */
void validate_typed(struct validator *self, const struct type *type, tree *value);
/* The same for one member, whatever its name. */
void validate_member(struct validator *self, const struct type *type, tree *parent,
                     const char *name);
/* Against the definition of the request's custom resource. `old` is NULL in a creation. If it is
 * the object itself, only what is to be excused in an update is found. */
void validate_custom(struct validator *self, tree *object, tree *old);

/* 0 for what is no quantity. */
quantity tree_quantity(tree *value);

/* Whether the value at `path` is one of the comma-separated words; and whether it is true. */
bool tree_is_among(tree *root, const char *path, const char *words);
bool tree_is_true(tree *root, const char *path);

/* Equality, under which 1Ki and 1024 are one quantity. */
bool tree_same(tree *a, tree *b);
bool tree_same_at(tree *a, tree *b, const char *path);
/* The same, for values of a field, whose type tells quantities from strings. It may be NULL. */
bool tree_same_in(const struct field *field, tree *a, tree *b);

/* A map as a set of words. `word_set_repeats` adds one, and says whether it was there. */
bool word_set_repeats(struct map *set, const char *word);
void word_set_free(struct map *set);
#define WORD_SET(name) SCOPED(word_set_free) struct map name = {0}
