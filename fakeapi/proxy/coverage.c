#include "fakeapi/proxy/coverage.h"

#include "common/os/terminal.h"

#define CHECKPOINT_PERIOD (30 * SECOND)

static void tell_problem(const struct mirror *mirror, const char *title, const char *problem)
{
    if (mirror->listener)
        mirror->listener->on_problem(mirror->listener_context, title, problem);
}

/* An outage takes every collection with it, and is told of once. */
void coverage_set_trouble(struct mirrored *mirrored, enum mirror_trouble trouble,
                          const char *problem)
{
    struct mirror *mirror = mirrored->mirror;
    const char *name = mirrored->collection->name;
    if (trouble == mirrored->trouble)
        return;
    if (mirrored->trouble == TROUBLE_REFUSED) {
        if (trouble == TROUBLE_NONE && !problem)
            terminal_tell("following %s again", name);
        tell_problem(mirror, name, NULL);
    } else if (mirrored->trouble == TROUBLE_CUT_OFF) {
        mirror->cut_off--;
        if (!mirror->cut_off) {
            terminal_tell("following the cluster again");
            tell_problem(mirror, WHOLE_CLUSTER, NULL);
        }
    }
    mirrored->trouble = trouble;
    string_replace(&mirrored->problem, string_copy(problem));
    if (trouble == TROUBLE_REFUSED) {
        terminal_tell("cannot follow %s, which checks and tapes will lack: %s", name, problem);
        tell_problem(mirror, name, problem);
    } else if (trouble == TROUBLE_CUT_OFF) {
        mirror->cut_off++;
        if (mirror->cut_off == 1) {
            terminal_tell("cannot follow the cluster: %s", problem);
            tell_problem(mirror, WHOLE_CLUSTER, problem);
        }
    }
}

void coverage_update(struct mirrored *mirrored)
{
    if (mirrored->reflector)
        mirrored->whole_until =
            MAX(mirrored->whole_until, reflector_whole_until(mirrored->reflector));
}

void coverage_mark_gap(struct mirrored *mirrored, const char *reason)
{
    const struct mirror *mirror = mirrored->mirror;
    coverage_update(mirrored);
    if (mirror->listener)
        mirror->listener->on_gap(mirror->listener_context, mirrored->resource,
                                 mirror->api->clock->epoch + mirrored->whole_until, reason);
}

void coverage_mend_gap(struct mirrored *mirrored)
{
    const struct mirror *mirror = mirrored->mirror;
    coverage_update(mirrored);
    if (mirror->listener)
        mirror->listener->on_whole(mirror->listener_context, mirrored->resource,
                                   mirror->api->clock->epoch + mirrored->whole_until);
}

static void ask_for_checkpoints(void *context)
{
    struct mirror *mirror = context;
    timer_after(mirror->api->clock, &mirror->checkpoints, CHECKPOINT_PERIOD);
    MAP_EACH (entry, &mirror->collections) {
        struct mirrored *mirrored = entry->value;
        reflector_ask_for_checkpoint(mirrored->reflector);
    }
}

void coverage_listen(struct mirror *mirror, const struct proxy_listener *listener, void *context)
{

    mirror->listener = listener;
    mirror->listener_context = context;
    timer_stop(mirror->api->clock, &mirror->checkpoints);
    if (!listener)
        return;
    mirror->checkpoints = (struct timer){.fire = ask_for_checkpoints, .context = mirror};
    timer_after(mirror->api->clock, &mirror->checkpoints, CHECKPOINT_PERIOD);
    const char *outage = NULL;
    MAP_EACH (entry, &mirror->collections) {
        const struct mirrored *mirrored = entry->value;
        if (mirrored->trouble == TROUBLE_REFUSED)
            tell_problem(mirror, mirrored->collection->name, mirrored->problem);
        else if (mirrored->trouble == TROUBLE_CUT_OFF)
            outage = mirrored->problem;
    }
    if (outage)
        tell_problem(mirror, WHOLE_CLUSTER, outage);
}
