#include "explore/recording.h"

#include "checks/canary.h"
#include "checks/routine.h"
#include "common/json/tree.h"
#include "explore/workloads.h"
#include "fakeapi/load.h"
#include "fakeapi/owner.h"
#include "replay/engine/role.h"
#include "scenario/steps.h"

#include <assert.h>

/* What other objects may need to exist first. */
#define FOUNDATIONS "namespaces," DEFINITIONS ",priorityclasses.scheduling.k8s.io"
enum { MOST_SYNCS = 200 };

/* A step that a fault of the command line asks for. */
struct timed_step {
    nanoseconds time;
    char *json;
};

struct reader {
    struct builder builder;
    const struct workload *workload;
    const struct judge_options *judge;
    struct fakeapi *played;
    struct fakeapi *validator; /* where each object is created once, to see that it can be */
    VECTOR(struct timed_step) timed_steps;
    nanoseconds last;  /* the time of the last step */
    nanoseconds quiet; /* the pause that earns a sync */
    size_t left_out;
    struct error *warning, *error;
    bool has_ended, has_failed;
};

static bool is_noise(const struct reader *self, const struct object *object)
{
    JSON_ELEMENTS (reference, owner_references(object))
        if (self->workload->takes_only_requests && json_get_bool(reference.value, "controller"))
            return true;
    return object_is_routine(object) || canary_is(object->name);
}

static const struct resource *resource_of(struct fakeapi *api, const struct object *object)
{
    return catalog_find_kind(fakeapi_catalog(api), object->api_version,
                             json_get_word(object->json, "kind"));
}

static void give(struct reader *self, const char *resource, const char *key, struct text json)
{
    builder_add(&self->builder, resource, key, "{'create':%.*s}", TEXT_ARG(json));
}

/* A tape need not hold the definitions of its custom resources. */
static void define(struct reader *self, const struct resource *resource)
{
    AUTO_BUFFER json = {0};
    json_write(
        &json,
        "{'apiVersion':'apiextensions.k8s.io/v1','kind':'CustomResourceDefinition',"
        "'metadata':{'name':%s},'spec':{'group':%s,'scope':%s,'names':{'plural':%s,"
        "'kind':%s},'versions':[{'name':%s,'served':true,'storage':true,"
        "'subresources':{'status':{}},'schema':{"
        "'openAPIV3Schema':{'type':'object','x-kubernetes-preserve-unknown-fields':true}}}]}}",
        resource->full_name, resource->group, resource->is_namespaced ? "Namespaced" : "Cluster",
        resource->plural, resource->kind, strrchr(resource->api_version, '/') + 1);
    struct error ignored; /* its objects are then left out, and that is told */
    enum section section = self->builder.section;
    self->builder.section = SECTION_GIVEN;
    if (load_object(self->validator, buffer_text(&json), AUTHOR_SERVER, &ignored))
        give(self, DEFINITIONS, resource->full_name, buffer_text(&json));
    self->builder.section = section;
}

static void add_creation(struct reader *self, const struct object *object)
{
    const char *collection = collection_name(object->collection);
    const struct resource *resource = resource_of(self->played, object);
    struct object *existing = store_find(fakeapi_store(self->validator), collection, object->key);
    if (existing && self->builder.section == SECTION_GIVEN)
        return; /* every cluster has it */
    if (existing)
        store_remove(fakeapi_store(self->validator), existing, NO_TEXT, AUTHOR_SERVER);
    if (resource && *resource->group && !resource_of(self->validator, object))
        define(self, resource);
    AUTO_BUFFER json = {0};
    buffer_append(&json, object->json);
    json_edit(&json, "metadata.managedFields", NO_TEXT);
    json_edit(&json, "metadata.resourceVersion", NO_TEXT);
    /* The server knows a tape's webhooks by their UIDs, which an imported tape may lack. */
    if (!object->uid.size)
        json_edit_string(&json, "metadata.uid", fakeapi_new_uid(self->played, object->json).text);
    if (self->workload->takes_only_requests && !text_in_list(text_of(collection), "pods,nodes")) {
        json_edit(&json, "metadata.finalizers", NO_TEXT);
        json_edit(&json, "status", NO_TEXT);
    }
    struct error error;
    if (load_object(self->validator, buffer_text(&json), AUTHOR_SERVER, &error)) {
        give(self, collection, object->key, buffer_text(&json));
        return;
    }
    if (!self->left_out)
        error_set(self->warning, "%s %s: %s", collection, object->key, error.message);
    self->left_out++;
}

/* New: the merge patch from one object to another. */
static tree *merge_patch_between(tree *before, tree *after)
{
    tree *patch = tree_new_object();
    TREE_MEMBERS (old_key, old_value, before)
        if (old_value && !tree_member(after, old_key))
            tree_put(patch, old_key, NULL);
    TREE_MEMBERS (key, value, after) {
        tree *old = tree_member(before, key);
        if (value && !tree_equal(old, value))
            tree_put(patch, key,
                     tree_is_object(old) && tree_is_object(value) ? merge_patch_between(old, value)
                                                                  : tree_retain(value));
    }
    return patch;
}

static void reach(struct reader *self, nanoseconds time)
{
    bool has_paused = time - self->last >= self->quiet;
    if (has_paused && self->builder.position)
        builder_add(&self->builder, NULL, NULL, "{'sync':'subject'}");
    self->last = time;
}

static void take_timed_steps(struct reader *self, nanoseconds time)
{
    while (self->timed_steps.count && self->timed_steps.items[0].time <= time) {
        reach(self, self->timed_steps.items[0].time);
        builder_add(&self->builder, NULL, NULL, "%.*s",
                    TEXT_ARG(text_of(self->timed_steps.items[0].json)));
        free(self->timed_steps.items[0].json);
        VECTOR_REMOVE(&self->timed_steps, 0);
    }
}

static void add_change(struct reader *self, const struct change *change, const char *word)
{
    const struct object *object = change->object;
    AUTO_TREE *before = self->workload->relevant_fields(change->previous->json);
    AUTO_TREE *after = self->workload->relevant_fields(object->json);
    AUTO_TREE *patch = merge_patch_between(before, after);
    if (!tree_member_count(patch))
        return;
    AUTO_BUFFER json = {0};
    tree_print(&json, patch);
    reach(self, change->time);
    builder_add(&self->builder, collection_name(object->collection), object->key,
                "{'amend':{%s:%s,'with':%.*s}}", word, object->key, TEXT_ARG(buffer_text(&json)));
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct reader *self = context;
    const struct object *object = change->object;
    const char *collection = collection_name(object->collection);
    if (is_noise(self, object))
        return;
    take_timed_steps(self, change->time);
    if (change->type == CHANGE_ADDED) {
        reach(self, change->time);
        add_creation(self, object);
        return;
    }
    if (!store_find(fakeapi_store(self->validator), collection, object->key))
        return;
    const char *word = text_in_list(text_of(collection), "pods,nodes")
                           ? resource_of(self->validator, object)->singular
                           : collection;
    bool is_request = self->workload->takes_only_requests;
    if (is_request && object_is_terminating(change->previous))
        return;
    if (change->type == CHANGE_MODIFIED && !(is_request && object_is_terminating(object))) {
        add_change(self, change, word);
        return;
    }
    reach(self, change->time);
    if (!is_request && !json_is_empty(json_get(change->previous->metadata, "finalizers")))
        builder_add(&self->builder, collection, object->key,
                    "{'amend':{%s:%s,'with':{'metadata':{'finalizers':null}}}}", word, object->key);
    builder_add(&self->builder, collection, object->key, "{'delete':{%s:%s}}", word, object->key);
}

static void give_start(struct reader *self)
{
    self->builder.section = SECTION_GIVEN;
    for (int is_foundation = 1; is_foundation >= 0; is_foundation--) {
        STORE_EACH_COLLECTION (collection, fakeapi_store(self->played)) {
            if (text_in_list(text_of(collection_name(collection)), FOUNDATIONS) != is_foundation)
                continue;
            SCOPED(object_list_free) object_list objects = store_list(collection);
            VECTOR_EACH (object, &objects)
                if (!is_noise(self, *object))
                    add_creation(self, *object);
        }
    }
    self->builder.section = SECTION_STEPS;
}

static void add_timed_step(struct reader *self, nanoseconds time, const char *verb,
                           const char *value)
{
    struct buffer json = {0};
    json_write(&json, "{%s:%s}", verb, value);
    VECTOR_PUSH(&self->timed_steps, (struct timed_step){time, buffer_take(&json)});
    for (struct timed_step *step = &self->timed_steps.items[self->timed_steps.count - 1];
         step > self->timed_steps.items && step[-1].time > time; step--) {
        struct timed_step later = step[-1];
        step[-1] = *step;
        *step = later;
    }
}

/* at= and for= are on the tape's clock, which the plan does not have. */
static bool add_fault(struct reader *self, const char *text)
{
    struct fault *fault = fault_parse(text, self->error);
    if (!fault)
        return fail_within(self->error, "fault '%s'", text);
    bool has_end = fault->lasts && !fault->every;
    AUTO_BUFFER words = {0};
    bool is_quoted = false;
    TEXT_EACH (word, text_of(text), ' ') {
        if (is_quoted || !(text_starts(word, "at=") || (has_end && text_starts(word, "for=")))) {
            buffer_separate(&words, " ");
            buffer_append(&words, word);
        }
        for (size_t i = 0; i < word.size; i++)
            is_quoted ^= word.data[i] == '"' || word.data[i] == '\'';
    }
    if (!fault->is_optional && !text_contains(buffer_text(&words), MUST_FIRE))
        buffer_add(&words, MUST_FIRE);
    add_timed_step(self, MAX(fault->at, 0), "fault", words.data);
    if (has_end)
        add_timed_step(self, MAX(fault->at, 0) + fault->lasts, "end", fault->kind->name);
    fault_free(fault);
    return true;
}

static void on_end(void *context, const char *problem)
{
    struct reader *self = context;
    self->has_ended = true;
    self->has_failed = problem != NULL;
    if (problem)
        error_set(self->error, "%s", problem);
}

static bool play_through(struct reader *self, struct player *player, const string_list *faults)
{
    static const struct observer observer = {.on_change = on_change};
    struct clock *clock = fakeapi_clock(self->played);
    VECTOR_EACH (fault, faults)
        if (!add_fault(self, *fault))
            return false;
    self->quiet = MAX(self->judge->grace, player_length(player) / MOST_SYNCS);
    give_start(self);
    fakeapi_observe(self->played, &observer, self);
    player_start(player, on_end, self);
    while (!self->has_ended)
        clock_advance(clock, MAX(clock_next(clock), clock->now));
    fakeapi_ignore(self->played, self);
    take_timed_steps(self, NEVER);
    if (self->left_out)
        error_prefix(self->warning, "left out %zu object%s that cannot be created, such as",
                     self->left_out, noun_ending((long long)self->left_out));
    return !self->has_failed;
}

bool recording_read(const struct recording_options *options, const struct judge_options *judge,
                    struct plan *plan, struct error *warning, struct error *error)
{
    struct clock clock = {.epoch = time_wall()};
    struct fakeapi_options api = {.history = 1000};
    struct reader self = {.builder = {.plan = plan},
                          .workload = workloads_find(plan->role),
                          .judge = judge,
                          .played = fakeapi_new(&clock, api),
                          .validator = fakeapi_new(&clock, api),
                          .warning = warning,
                          .error = error};
    assert(self.workload);
    load_bootstrap(self.validator);
    struct player_options playing = options->player;
    playing.speed = 1;
    playing.withholder = plan->role->withhold(
        self.played, (struct withholding_options){judge->scheduler_name, options->taken_over,
                                                  options->only_orphans, .has_no_subject = true});
    struct player *player = player_new(self.played, options->tape, playing, error);
    bool ok = player && play_through(&self, player, &options->faults);
    player_free(player);
    playing.withholder->free(playing.withholder);
    fakeapi_free(self.played);
    fakeapi_free(self.validator);
    clock_free(&clock);
    VECTOR_EACH (step, &self.timed_steps)
        free(step->json);
    free(self.timed_steps.items);
    return ok;
}
