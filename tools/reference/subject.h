/* What the reference subjects share: their command line, and their connection. They are ordinary
 * API clients, and know nothing of the server that they talk to. */
#pragma once

#include "common/base/options.h"
#include "common/kube/reflector.h"

struct bug {
    const char *name, *summary;
};

struct subject {
    const char *kubeconfig_path, *extender;
    string_list bug_names;

    uint64_t bugs; /* a bit for each that is on, by its place in the table */
    struct loop *loop;
    struct clock *clock;
    struct kubeconfig config;
    struct api_client *client;
};

/* `own` are further options, or NULL. `bugs` ends with a row whose name is NULL. Exits if there is
 * nothing to run. */
void subject_start(struct subject *subject, const char *name, const struct option *own,
                   const struct bug *bugs, char **words);

/* Runs until the process is killed. */
_Noreturn void subject_run(struct subject *subject);

static inline bool subject_has(const struct subject *subject, int bug)
{
    return subject->bugs & UINT64_C(1) << bug;
}

/* Sends a template of `json_write`. `on_answer` may be NULL. */
void subject_send(struct api_client *client, const char *method, const char *path,
                  api_on_answer *on_answer, void *context, const char *format, ...) PRINTF(6, 7);

/* Twice as long after each failure, up to `longest`. */
nanoseconds subject_backoff(int failures, nanoseconds first, nanoseconds longest);
