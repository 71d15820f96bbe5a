#include "common/kube/drain.h"
#include "common/os/terminal.h"

/* Within the 30 s that a kubelet allows between SIGTERM and SIGKILL. */
#define LONGEST_WAIT (20 * SECOND)
#define LONGEST_SILENCE (10 * SECOND)
#define EXPLAIN_AFTER (2 * SECOND)

struct drain drain_begin(struct api_client *client)
{
    nanoseconds now = api_client_clock(client)->now;
    return (struct drain){
        .began = now, .last_input = now, .bytes = api_client_counts(client).bytes};
}

bool drain_goes_on(struct drain *drain, struct api_client *client)
{
    nanoseconds now = api_client_clock(client)->now;
    uint64_t bytes = api_client_counts(client).bytes;
    if (bytes != drain->bytes)
        drain->last_input = now;
    drain->bytes = bytes;
    if (!drain->has_explained && now - drain->began >= EXPLAIN_AFTER) {
        terminal_tell("waiting for the cluster's last events; Ctrl-C stops now");
        drain->has_explained = true;
    }
    return now - drain->began < LONGEST_WAIT && now - drain->last_input < LONGEST_SILENCE;
}
