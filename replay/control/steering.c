#include "replay/control/steering.h"

#include "common/kube/names.h"
#include "fakeapi/store/snapshot.h"
#include "replay/control/faults.h"

/* NULL if the call has been refused. */
static struct player *player_of(struct call *call)
{
    if (!call->control->parts.player)
        call_refuse(call, 409, "this server plays no tape; `kubetape replay` does");
    return call->control->parts.player;
}

enum call_result control_show_replay(struct call *call)
{
    const struct player *player = player_of(call);
    if (!player)
        return CALL_DONE;
    struct player_state state = player_state(player);
    json_write(call->out,
               "{'state':%s,'positionSeconds':%f,'lengthSeconds':%f,'events':%lld,'speed':",
               state.has_ended      ? "ended"
               : !state.has_started ? "waiting"
               : state.is_paused    ? "paused"
                                    : "playing",
               time_seconds(state.position), time_seconds(player_length(player)),
               (long long)player_events(player));
    if (state.speed > 0)
        buffer_printf(call->out, "%.15g}", state.speed);
    else
        json_write(call->out, "'max'}");
    return CALL_DONE;
}

static enum call_result set_paused(struct call *call, bool is_paused)
{
    struct player *player = player_of(call);
    if (player)
        player_set_pace(player, player_state(player).speed, is_paused);
    return control_show_replay(call);
}

enum call_result control_pause(struct call *call)
{
    return set_paused(call, true);
}

enum call_result control_resume(struct call *call)
{
    return set_paused(call, false);
}

enum call_result control_step_replay(struct call *call)
{
    struct player *player = player_of(call);
    int64_t count;
    if (!player || !call_count(call, &count))
        return CALL_DONE;
    if (!player_state(player).has_started)
        return call_refuse(call, 409, "the tape waits until the subject is watching");
    player_set_pace(player, player_state(player).speed, true);
    while (count && player_step(player))
        count--;
    return control_show_replay(call);
}

enum call_result control_set_speed(struct call *call)
{
    struct player *player = player_of(call);
    if (!player)
        return CALL_DONE;
    struct text given = json_get(call->body, "speed");
    double speed = json_kind(given) == JSON_NUMBER ? strtod(given.data, NULL) : 0;
    if (!text_is(json_word(given), "max") && !(speed >= 0.001 && speed <= 1e6))
        return call_refuse(call, 400, "speed must be \"max\" or a number from 0.001 to 1000000");
    player_set_pace(player, speed, player_state(player).is_paused);
    return control_show_replay(call);
}

const char *control_why_no_snapshots(const struct control *control)
{
    if (fakeapi_is_proxy(control->api))
        return "the objects are a real cluster's, which kubetape does not change";
    if (control->parts.judge)
        return "a reset to a snapshot brings back deleted objects, as no cluster does, so the "
               "checks of --as could blame the subject wrongly; start a new server instead";
    return NULL;
}

static bool keeps_snapshots(struct call *call)
{
    const char *reason = control_why_no_snapshots(call->control);
    if (reason)
        call_refuse(call, 409, "%s", reason);
    return !reason;
}

static void write_snapshot(struct buffer *out, const char *name, const struct snapshot *snapshot)
{
    json_write(out, "{'name':%s,'revision':%lld,'objects':%lld}", name,
               (long long)snapshot_revision(snapshot), (long long)snapshot_count(snapshot));
}

enum call_result control_list_snapshots(struct call *call)
{
    if (!keeps_snapshots(call))
        return CALL_DONE;
    json_write(call->out, "{'snapshots':[");
    MAP_EACH (entry, &call->control->snapshots) {
        json_comma(call->out);
        write_snapshot(call->out, entry->key.data, entry->value);
    }
    buffer_add(call->out, "]}");
    return CALL_DONE;
}

enum call_result control_save_snapshot(struct call *call)
{
    if (!keeps_snapshots(call))
        return CALL_DONE;
    if (!name_is_label_value(text_of(call->name)))
        return call_refuse(
            call, 400, "a snapshot's name has at most 63 letters, digits, \"-\", \"_\" and \".\"");
    struct snapshot *snapshot = snapshot_take(fakeapi_store(call->control->api));
    snapshot_free(map_put(&call->control->snapshots, text_of(call->name), snapshot));
    write_snapshot(call->out, call->name, snapshot);
    return CALL_DONE;
}

/* NULL if the call has been refused. */
static const struct snapshot *find_snapshot(struct call *call, struct text name)
{
    const struct snapshot *snapshot = map_get(&call->control->snapshots, name);
    if (!keeps_snapshots(call) || snapshot)
        return snapshot;
    AUTO_BUFFER known = {0};
    MAP_EACH (entry, &call->control->snapshots)
        buffer_printf(&known, "%s,", entry->key.data);
    struct error error;
    error_unknown(&error, "snapshot", name, buffer_string(&known));
    call_refuse(call, 404, "%s", error.message);
    return NULL;
}

enum call_result control_remove_snapshot(struct call *call)
{
    const struct snapshot *snapshot = find_snapshot(call, text_of(call->name));
    if (snapshot) {
        write_snapshot(call->out, call->name, snapshot);
        snapshot_free(map_remove(&call->control->snapshots, text_of(call->name)));
    }
    return CALL_DONE;
}

enum call_result control_reset(struct call *call)
{
    struct control *control = call->control;
    struct text given = json_get(call->body, "snapshot");
    if (given.size && json_kind(given) != JSON_STRING)
        return call_refuse(call, 400, "snapshot must be a string");
    const struct snapshot *snapshot =
        find_snapshot(call, given.size ? json_word(given) : TEXT("start"));
    if (!snapshot)
        return CALL_DONE;
    int faults = control_remove_all_faults(control);
    int64_t changes = snapshot_restore(snapshot, fakeapi_store(control->api));
    control->traffic.forgotten = fakeapi_counts(control->api).requests;
    json_write(call->out, "{'changes':%lld,'faultsRemoved':%d,'revision':%lld}", (long long)changes,
               faults, (long long)store_revision(fakeapi_store(control->api)));
    return CALL_DONE;
}
