/* Finds the scenarios that a command line names. */
#pragma once

#include "scenario/scenario.h"

typedef struct {
    struct scenario **items;
    size_t count, capacity;
    const struct preload *preload; /* with which the user's own are read; borrowed */
} scenario_list;
void scenario_list_free(scenario_list *scenarios);

/* `word` is a suite that ships, SUITE/NAME, a file, or a folder of files. NULL stands for every
 * suite. A scenario that is in the list already is not added again. The list owns them. */
bool selection_add(scenario_list *scenarios, const char *word, struct error *error);

/* Appends the names of the suites and scenarios that ship, each with a comma after it. */
void selection_list_shipped(struct buffer *out);

/* Reads a file of scenario names, one a line, with "#" for comments. Those after
 * KNOWN_INCONCLUSIVE go into the second list. */
bool selection_read_names(const char *path, const scenario_list *chosen, string_list *failing,
                          string_list *inconclusive, struct error *error);
