/* Rules in CEL that the stored objects must keep for a whole run. Each resource is a variable, by
 * its plural, and is the list of all its objects. */
#pragma once

#include "common/json/tree.h"
#include "scenario/reading.h"

struct invariant {
    const struct yaml *node;
    const char *rule, *message; /* the second may be NULL */
    struct cel_program *program;
    string_list collections; /* one for each variable of the program; "" for one it does not use */
};
typedef VECTOR(struct invariant) invariant_list;

/* `list` may be NULL. `invariants` starts as zeros, and borrows from it. Free them even after a
 * failure. */
bool invariants_read(const struct reading *reading, const struct yaml *list,
                     invariant_list *invariants);
void invariants_free(invariant_list *invariants);

/* What they are tested on in one run. Set the first two members, and leave the rest as zeros. */
struct invariant_watch {
    const invariant_list *invariants;
    struct fakeapi *api;
    struct map trees; /* by collection, to a map by key of the objects that it has */
    bool was_tested;  /* by a change of the subject's */
};

struct breach {
    const struct invariant *invariant; /* NULL if all hold */
    char *problem; /* why it could not be evaluated, which the caller frees; or NULL */
};

/* Fails unless all of them hold for the store as it is. */
bool invariants_start(struct invariant_watch *watch, const struct reading *reading);

/* Tests those that the change concerns. */
struct breach invariants_see(struct invariant_watch *watch, const struct change *change);

void invariants_stop(struct invariant_watch *watch);
