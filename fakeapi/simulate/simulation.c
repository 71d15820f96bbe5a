#include "fakeapi/simulate/simulation.h"

#include "common/kube/names.h"
#include "fakeapi/load.h"
#include "fakeapi/simulate/simulators.h"

/* In the order of SIMULATORS. */
static const struct simulator *const simulators[] = {&kubelet_simulator, &collector_simulator,
                                                     &namespace_simulator, &volume_simulator};
enum { COLLECTOR_BIT = 1 << 1 };

#define EACH_SIMULATOR(self, member, ...)                                                          \
    ARRAY_EACH (simulator, simulators)                                                             \
        if ((self)->chosen & 1U << (simulator - simulators) && (*simulator)->member)               \
    (*simulator)->member(__VA_ARGS__)

bool simulation_parse(const char *names, unsigned *chosen, struct error *error)
{
    TEXT_EACH (name, text_of(names), ',') {
        if (!text_in_list(name, SIMULATORS ",all"))
            return fail_unknown(error, "simulator", name, SIMULATORS ",all");
        unsigned bit = 1;
        TEXT_EACH (known, TEXT(SIMULATORS), ',') {
            *chosen |= text_equal(name, known) || text_is(name, "all") ? bit : 0;
            bit <<= 1;
        }
    }
    return true;
}

/* What the visits cause waits for the next turn of the loop, so that clients are served between. */
static void drain(void *context)
{
    struct simulation *self = context;
    SCOPED(object_list_free) object_list due = self->queue;
    self->queue = (object_list){0};
    map_clear(&self->queued, NULL);
    VECTOR_EACH (once, &due) {
        ARRAY_EACH (simulator, simulators) {
            AUTO_OBJECT *object = object_retain(store_get((*once)->collection, (*once)->key));
            if (object && self->chosen & 1U << (simulator - simulators))
                (*simulator)->visit(self, object);
        }
    }
}

static void tick(void *context)
{
    struct simulation *self = context;
    EACH_SIMULATOR(self, tick, self);
    timer_after(self->api->clock, &self->tick, SECOND);
}

static void note(struct simulation *self, struct object *before, struct object *after)
{
    EACH_SIMULATOR(self, note, self, before, after);
    simulation_visit(self, after);
}

static void on_change(void *context, const struct change *change, const struct request *request)
{
    struct simulation *self = context;
    if (self->only_tidies && change->type == CHANGE_DELETED)
        map_remove(&self->of_clients, change->object->uid);
    else if (self->only_tidies && change->type == CHANGE_ADDED && request && !request->is_internal)
        map_put(&self->of_clients, change->object->uid, self);
    note(context, change->previous, change->type == CHANGE_DELETED ? NULL : change->object);
}

struct simulation *simulation_start(struct fakeapi *api, unsigned chosen)
{
    static const struct observer observer = {.on_change = on_change};
    if (!chosen)
        return NULL;
    struct simulation *self = NEW(struct simulation);
    *self = (struct simulation){.api = api,
                                .chosen = chosen,
                                .drain = {.fire = drain, .context = self},
                                .tick = {.fire = tick, .context = self}};
    self->only_tidies = (chosen & SIMULATE_TIDYING) && !(chosen & COLLECTOR_BIT);
    self->chosen |= self->only_tidies ? COLLECTOR_BIT : 0;
    MAP_EACH (entry, &api->store.collections) {
        SCOPED(object_list_free) object_list objects = store_list(entry->value);
        VECTOR_EACH (object, &objects)
            note(self, NULL, *object);
    }
    fakeapi_observe(api, &observer, self);
    timer_after(api->clock, &self->tick, SECOND);
    return self;
}

void simulation_free(struct simulation *simulation)
{
    if (!simulation)
        return;
    fakeapi_ignore(simulation->api, simulation);
    timer_stop(simulation->api->clock, &simulation->drain);
    timer_stop(simulation->api->clock, &simulation->tick);
    object_list_free(&simulation->queue);
    map_clear(&simulation->queued, NULL);
    map_clear(&simulation->dependents, object_release_value);
    map_clear(&simulation->pods, object_release_value);
    map_clear(&simulation->timed, object_release_value);
    map_clear(&simulation->used, free);
    map_clear(&simulation->residents, free);
    map_clear(&simulation->volumes, object_release_value);
    map_clear(&simulation->of_clients, NULL);
    free(simulation);
}

bool simulation_add_nodes(struct fakeapi *api, int64_t count, struct error *error)
{
    struct short_string now = fakeapi_now(api);
    for (long long number = 1; number <= count; number++) {
        AUTO_FREE char *name = string_format("node-%lld", number);
        AUTO_FREE char *address = string_format("172.%lld.%lld.%lld", 16 + (number >> 16),
                                                number >> 8 & 0xff, number & 0xff);
        AUTO_BUFFER json = {0};
        json_write(&json,
                   "{'apiVersion':'v1','kind':'Node','metadata':{'name':%s,'labels':{'kubernetes."
                   "io/hostname':%s,"
                   "'kubernetes.io/os':'linux','kubernetes.io/"
                   "arch':'amd64'}},'status':{'capacity':{'cpu':'32',"
                   "'memory':'128Gi','ephemeral-storage':'1Ti','pods':'110'},'conditions':[{'type':"
                   "'Ready','status':'True',"
                   "'reason':'KubeletReady','lastHeartbeatTime':%s,'lastTransitionTime':%s}],'"
                   "addresses':[{'type':"
                   "'InternalIP','address':%s},{'type':'Hostname','address':%s}],'nodeInfo':{'"
                   "kubeletVersion':%s,"
                   "'operatingSystem':'linux','architecture':'amd64'}}}",
                   name, name, now.text, now.text, address, name, api->catalog.version);
        if (!load_object(api, buffer_text(&json), AUTHOR_SERVER, error))
            return false;
    }
    return true;
}
