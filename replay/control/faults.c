#include "replay/control/faults.h"

static void write_fault(struct buffer *out, const struct fault *fault)
{
    json_write(
        out, "{'id':%d,'fault':%s,'state':%s,'fired':%lld,'waiting':%lld,'outOfContract':%.*s}",
        fault->id, fault->text, fault_state(fault), (long long)fault->fired,
        (long long)fault_backlog(fault), TEXT_ARG(json_truth(fault->kind->is_out_of_contract)));
}

static void write_faults_from(struct call *call, size_t first)
{
    const fault_list *faults = faults_all(fakeapi_faults(call->control->api));
    json_write(call->out, "{'faults':[");
    for (size_t i = first; i < faults->count; i++) {
        if (!faults->items[i]->is_removed) {
            json_comma(call->out);
            write_fault(call->out, faults->items[i]);
        }
    }
    buffer_add(call->out, "]}");
}

enum call_result control_list_faults(struct call *call)
{
    write_faults_from(call, 0);
    return CALL_DONE;
}

/* NULL if the call has been refused. */
static struct fault *named_fault(struct call *call)
{
    const struct faults *faults = fakeapi_faults(call->control->api);
    const fault_list *all = faults_all(faults);
    int64_t id;
    size_t place = text_to_integer(text_of(call->name), &id) ? faults_seek(faults, id) : all->count;
    if (place < all->count && all->items[place]->id == id && !all->items[place]->is_removed)
        return all->items[place];
    call_refuse(call, 404, "no fault has the ID \"%s\"; `kubetape fault list` shows them",
                call->name);
    return NULL;
}

enum call_result control_show_fault(struct call *call)
{
    const struct fault *fault = named_fault(call);
    if (fault)
        write_fault(call->out, fault);
    return CALL_DONE;
}

static void fault_list_free(fault_list *list)
{
    VECTOR_EACH (fault, list)
        fault_free(*fault);
    free(list->items);
}

static bool parse_one(const struct call *call, struct text json, fault_list *list,
                      struct error *error)
{
    AUTO_BUFFER text = {0};
    json_unquote(&text, json);
    if (json_kind(json) != JSON_STRING || strlen(buffer_string(&text)) != text.size)
        return fail(error, "a fault is a string, such as \"hold resource=pods\"");
    struct fault *fault =
        harness_parse_fault(call->control->parts.harness, buffer_string(&text), error);
    if (fault)
        VECTOR_PUSH(list, fault);
    return fault;
}

static bool parse_all(const struct call *call, fault_list *list, struct error *error)
{
    struct text one = json_get(call->body, "fault"), many = json_get(call->body, "faults");
    if (one.size ? many.size : json_kind(many) != JSON_ARRAY || json_is_empty(many))
        return fail(error, "the body needs either \"fault\", a string, or \"faults\", a list");
    JSON_ELEMENTS (element, many)
        if (!parse_one(call, element.value, list, error))
            return false;
    return !one.size || parse_one(call, one, list, error);
}

/* A replay moves the faults' clock only at an event, and sleeps until the next thing it knows of.
 */
static void rouse_player(struct player *player)
{
    if (player)
        player_set_pace(player, player_state(player).speed, player_state(player).is_paused);
}

/* All or none. */
enum call_result control_add_faults(struct call *call)
{
    struct fakeapi *api = call->control->api;
    SCOPED(fault_list_free) fault_list list = {0};
    struct error error;
    if (!parse_all(call, &list, &error))
        return call_refuse(call, 400, "%s", error.message);
    bool is_prepared = true;
    VECTOR_EACH (fault, &list)
        is_prepared &= fakeapi_prepare_fault(api, *fault);
    if (!is_prepared)
        return CALL_AGAIN;
    VECTOR_EACH (fault, &list)
        if (!(*fault)->is_optional && !fault_check_resources(*fault, fakeapi_catalog(api), &error))
            return call_refuse(call, 400, "fault '%s': %s", (*fault)->text, error.message);
    faults_sum_up_removed(fakeapi_faults(api));
    size_t first = faults_all(fakeapi_faults(api))->count;
    rouse_player(call->control->parts.player);
    VECTOR_EACH (fault, &list) {
        (*fault)->is_disposable = true;
        faults_add_now(fakeapi_faults(api), *fault);
    }
    list.count = 0;
    call->request->answer.code = 201;
    if (json_get(call->body, "fault").size)
        write_fault(call->out, faults_all(fakeapi_faults(api))->items[first]);
    else
        write_faults_from(call, first);
    return CALL_DONE;
}

enum call_result control_remove_fault(struct call *call)
{
    struct fault *fault = named_fault(call);
    if (fault) {
        fault_remove(fault);
        write_fault(call->out, fault);
    }
    return CALL_DONE;
}

int control_remove_all_faults(struct control *control)
{
    const fault_list *faults = faults_all(fakeapi_faults(control->api));
    int count = 0;
    /* Newest first, or what one lets go of would meet those after it. */
    for (size_t i = faults->count; i--;) {
        if (!faults->items[i]->is_removed) {
            fault_remove(faults->items[i]);
            count++;
        }
    }
    return count;
}

enum call_result control_clear_faults(struct call *call)
{
    json_write(call->out, "{'removed':%d}", control_remove_all_faults(call->control));
    return CALL_DONE;
}

enum call_result control_step_fault(struct call *call)
{
    struct fault *fault = named_fault(call);
    int64_t count;
    if (!fault || !call_count(call, &count))
        return CALL_DONE;
    if (!fault->kind->holds)
        return call_refuse(call, 409, "only hold, gap and pause can be stepped, and fault %d is %s",
                           fault->id, fault->kind->name);
    json_write(call->out, "{'released':[");
    for (char *target; count-- && (target = fault_step(fault)); free(target)) {
        json_comma(call->out);
        json_write(call->out, "%s", target);
    }
    json_write(call->out, "],'waiting':%lld}", (long long)fault_backlog(fault));
    return CALL_DONE;
}
