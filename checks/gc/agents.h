/* Tells a collector from the other controllers of its program, which delete objects by right.
 *
 * Such a program gives each controller a User-Agent of its own, all with the same product before
 * the first slash. The collector is the one that deletes a canary whose owner does not exist. What
 * the agents are called plays no part. A client of another product is not of that program, and is
 * judged like any subject. */
#pragma once

#include "checks/judge.h"

enum agent_kind { AGENT_COLLECTOR, AGENT_OTHER, AGENT_UNKNOWN };

/* These three are members of a `struct check_set`. The last speaks if it never came out whom to
 * blame for a deletion. */
void *agents_start(struct judge *judge);
void agents_stop(void *shared);
char *agents_explain_blindness(const void *shared);

static inline struct agents *agents_of(const struct judge *judge)
{
    return judge->shared;
}

/* `request` is the subject's. */
enum agent_kind agents_identify(const struct agents *agents, const struct request *request);

/* As `judge_fail`, if the request is the collector's or once it proves to be. Takes the story and
 * the message. */
void agents_blame(struct agents *agents, const struct request *request, const struct check *check,
                  story *lines, char *message);
