/* What kubetape knows of one sort of subject. The roles themselves are in replay/roles/, and no
 * other code asks which one it has. */
#pragma once

#include "checks/canary.h"
#include "checks/check.h"
#include "replay/harness/activity.h"
#include "replay/player/player.h"

/* How far one step of a scenario, or one phase of `heal`, has got. */
enum step_result {
    STEP_DONE,
    STEP_WAITING,
    STEP_FAILED, /* the judge has been told */
    STEP_STUCK,  /* the run cannot go on, and an error says why */
};

struct healing;

/* Called again and again while it gives STEP_WAITING. */
typedef enum step_result healing_phase(struct healing *healing, bool is_first_turn);

struct withholding_options {
    const char *scheduler_name;
    const char *taken_over; /* comma-separated schedulers, whose pods it gets too; or NULL */
    bool only_orphans;
    bool has_no_subject; /* so nothing may wait for one of its decisions */
};

struct role {
    const char *name;
    const struct check_set *checks;

    /* How the subject is started and gets ready. */
    const char *controllers; /* that a launcher starts; NULL for all */
    struct needed_watches watches;
    const struct canary_kind *canary; /* NULL if there is no way to ask how far it has got. `sync`
                                         then waits for quiet, and `heal` compares end states. */
    bool is_slow_to_start;            /* it watches long before it works, so a replay asks */

    /* In a scenario. */
    bool pokes;                        /* unless the scenario says otherwise; also under --poke */
    unsigned simulators;               /* that run beside those that the user chooses */
    const char *sync_words;            /* what `sync` may name, comma-separated */
    healing_phase *const *heal_phases; /* with a canary: ends with NULL */

    /* In a replay. The caller frees the result by its `free`, after the player. Arguments must
     * outlive it. */
    struct withholder *(*withhold)(struct fakeapi *api, struct withholding_options options);
    bool takes_only_orphans, takes_over;

    /* Through the proxy. */
    const char *mirrored; /* the collections that its checks need; NULL for all that are used */
    bool deletes_orphans; /* so an owner must be read from the cluster before a deletion leaves */
};
