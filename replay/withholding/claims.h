/* The recorded scheduler also decided for its pods' claims: the node on which a volume is
 * provisioned, which free volume is taken, and which devices. This withholds those decisions, and
 * all that followed from them. It also keeps a claim and its volume for as long as a pod of this
 * run uses them.
 *
 * A pod's group counts as a claim too: its status is the scheduler's, and the pod needs it. */
#pragma once

#include "replay/player/player.h"

struct claims;
struct claim;
typedef VECTOR(struct claim *) claim_list;

/* Both arguments must outlive every call but `claims_free`. */
struct claims *claims_new(struct fakeapi *api, struct player *player);
void claims_free(struct claims *claims);

/* Takes each event of the tape's first reading. */
void claims_survey(struct claims *claims, const struct timeline_event *event, nanoseconds time);

/* The pod is a managed one. Adds its claims to `used`, unless they are there. */
void claims_use(struct claims *claims, struct text pod, claim_list *used);

/* The pod has ended. Empties `used`, and may change the store. */
void claims_release(claim_list *used);

/* As the `filter` of a withholder, for anything but a pod. */
bool claims_filter(struct claims *claims, struct play *play);

/* A client has changed something other than a pod. */
void claims_observe(struct claims *claims, const struct change *change);
