/* One step of a scenario, and what reading it and taking it need. */
#pragma once

#include "replay/engine/healing.h"
#include "scenario/condition.h"
#include "scenario/end_state.h"
#include "scenario/own_check.h"

/* A fault that says so is not optional, even in a lenient scenario. */
#define MUST_FIRE " optional=no"

struct step {
    const struct step_kind *kind;
    const struct yaml *node; /* the member that names its kind */
    const char *word; /* a fault, a fault's name, a node, a command, or a propagation policy */
    const char *name; /* given to a fault */
    struct target target;
    nanoseconds span;
    bool is_excused;      /* in a run without faults it may wait in vain, as it follows a fault */
    enum clean_move move; /* of a step that stands in no file */
    struct condition condition;
};

/* The steps of one run. It borrows them. */
typedef VECTOR(struct step *) script;

/* What reading a step needs to know of the ones before it. */
struct parse_state {
    const struct reading *reading;
    const struct role *role;
    bool has_extender, heals, runs_command;
    struct buffer fault_names; /* comma-separated */
};

/* What running a step needs. It borrows all that it points to, the faults included. */
struct step_context {
    struct reading reading;
    struct run *run;
    struct map faults;       /* by name, or by kind for those that have none */
    double patience;         /* the factor on deadlines */
    nanoseconds began;       /* when the step did */
    nanoseconds held_before; /* the judge's `held_by_probes` then */
    /* When a step that waits gets its next turn, unless the server has an event first. It starts as
     * a moment from now, and the step may put it off. */
    nanoseconds waits_until;
    struct healing healing;
    struct end_state end_state; /* if the role has no canary */
    struct own_check check;
    struct own_queue *writes; /* of the step, which may wait for webhooks */
    bool is_lenient, is_first_turn;
    bool
        is_in_doubt; /* an `await` was in vain, and a canary asks whether the subject still works */
};

struct step_kind {
    const char *name;
    bool acts;   /* it changes something, so that conditions count afresh after it */
    bool writes; /* through the API: it is taken once, and is over when its writes are */
    bool heals;  /* it is never passed over, and ends what `explore` takes note of */
    /* What it is to a run without faults. */
    bool changes;     /* objects, as part of the workload */
    bool disturbs;    /* it starts, steers or ends a fault */
    bool rests;       /* it waits for the subject to catch up */
    bool only_judges; /* it neither changes anything nor waits */
    bool (*parse)(struct parse_state *state, struct step *step);
    /* Called again and again while it gives STEP_WAITING. */
    enum step_result (*run)(struct step_context *steps, struct step *step);
};

static inline enum step_result done_if(bool ok)
{
    return ok ? STEP_DONE : STEP_STUCK;
}
