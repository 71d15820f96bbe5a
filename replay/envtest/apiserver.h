/* The stand-in for kube-apiserver: a run with no subject, set up by that program's flags. */
#pragma once

#include "replay/engine/run.h"

struct stand_in_options {
    struct harness_options *harness; /* the flags and the environment add to it */
    string_list ignored;             /* flags, feature gates and plugins to pass over */
    bool logs_requests;
};

/* Adds the faults of $KUBETAPE_FAULTS, and takes the seed of $KUBETAPE_SEED. */
bool stand_in_read_environment(struct harness_options *options, struct error *error);

/* `words` are kube-apiserver's command line. Serves until a signal comes, and returns the exit
 * code. */
int apiserver_stand_in(const struct stand_in_options *options, const string_list *words,
                       struct error *error);
