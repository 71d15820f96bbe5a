/* The end of a proxy's run: the mirror catches up with the cluster, for the listener's sake. */
#include "common/kube/drain.h"
#include "fakeapi/faults/engine.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/proxy/coverage.h"
#include "fakeapi/proxy/mirror.h"
#include "fakeapi/proxy/proxy.h"
#include "fakeapi/proxy/state.h"

#define POLL_PERIOD (10 * MILLISECOND)
enum { MOST_FAILURES_WHILE_FINISHING = 3 };

/* One that is not served lacks nothing, and one that was always refused has a problem to say so. */
static bool lacks_events(struct mirrored *mirrored)
{
    coverage_update(mirrored);
    bool is_out_of_play = !mirrored->has_loaded && mirrored->state == MIRROR_LOST &&
                          mirrored->trouble != TROUBLE_CUT_OFF;
    return !is_out_of_play && mirrored->whole_until < mirrored->mirror->goal;
}

struct finishing {
    struct proxy *proxy;
    struct drain drain;
    struct timer poll;
};

static void poll_finished(void *context)
{
    struct finishing *finishing = context;
    struct proxy *proxy = finishing->proxy;
    bool has_hope = false;
    MAP_EACH (entry, &proxy->mirror->collections) {
        struct mirrored *mirrored = entry->value;
        has_hope |= lacks_events(mirrored) && mirrored->failures < MOST_FAILURES_WHILE_FINISHING;
    }
    if (has_hope && drain_goes_on(&finishing->drain, proxy->client))
        timer_after(proxy->api->clock, &finishing->poll, POLL_PERIOD);
    else
        loop_stop(proxy->loop);
}

void proxy_finish(struct proxy *proxy)
{
    if (!proxy || !proxy->mirror->listener)
        return;
    struct mirror *mirror = proxy->mirror;
    VECTOR_EACH (fault, &proxy->api->faults->all)
        fault_stop(*fault);
    loop_refresh(proxy->loop);
    struct finishing finishing = {.proxy = proxy,
                                  .drain = drain_begin(proxy->client),
                                  .poll = {.fire = poll_finished, .context = &finishing}};
    mirror->listener->on_finish(mirror->listener_context);
    mirror->goal = finishing.drain.began;
    MAP_EACH (entry, &mirror->collections)
        mirrored_finish(entry->value);
    timer_after(proxy->api->clock, &finishing.poll, 0);
    loop_run(proxy->loop);
    timer_stop(proxy->api->clock, &finishing.poll);
    bool has_heard = finishing.drain.last_input > finishing.drain.began;
    MAP_EACH (entry, &mirror->collections) {
        struct mirrored *mirrored = entry->value;
        if (lacks_events(mirrored))
            coverage_mark_gap(mirrored, has_heard && mirrored->trouble == TROUBLE_NONE
                                            ? GAP_BEHIND_AT_STOP
                                            : GAP_UNREACHED_AT_STOP);
    }
}
