#include "explore/sweep/workload_file.h"

#include "common/kube/names.h"
#include "common/os/file.h"
#include "explore/sweep/manifests.h"

#include <unistd.h>

/* The keys of a scenario that a plan does not take over as they are. */
#define OWN_KEYS "about,source,symptom,role,tags,lenient,deadline,given,steps"
#define TRUTH_KEYS "gone,unschedulable,block,controller,missing,poke,extender"
/* In a step that changes an object, the one key that is none of these names it. */
#define STEP_KEYS                                                                                  \
    "labels,annotations,finalizers,owners,with,where,owner,matches,count,propagation,grace"

struct reader {
    const char *path;
    struct plan *plan;
    int segment;
    struct error *error;
};

bool workload_is_file(const char *path)
{
    return file_is_folder(path) || document_extension(text_of(path));
}

/* Lines */

/* The `about` of a line that gives, makes or changes this. The caller frees it. */
static char *describe_target(struct text json)
{
    struct text word = json_get_word(json, "kind"), name = json_get_word(json, "metadata.name");
    JSON_MEMBERS (member, word.size ? NO_TEXT : json) {
        if (word.size || text_in_list(member.key, STEP_KEYS))
            continue;
        word = member.key;
        name = json_word(member.value).size ? json_word(member.value)
                                            : json_get_word(member.value, "name");
    }
    struct text kind = text_cut(&word, '.'), rest = name;
    text_cut(&rest, '/');
    return string_lower(string_format("%.*s%s %.*s", TEXT_ARG(kind),
                                      text_ends(kind, "s") ? "" : "s",
                                      TEXT_ARG(rest.size ? rest : name)));
}

static void add_line(struct reader *self, enum section section, struct text json,
                     struct text target)
{
    AUTO_FREE char *about = target.size ? describe_target(target) : NULL;
    struct line like = {.section = section, .segment = self->segment, .about = about};
    plan_insert(self->plan, self->plan->lines.count, &like, json);
}

static void add_step(struct reader *self, const char *verb, struct text value, bool changes)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{%s:%.*s}", verb, TEXT_ARG(value));
    self->segment += changes;
    add_line(self, SECTION_STEPS, buffer_text(&json), changes ? value : NO_TEXT);
}

/* One step for several manifests. */
static void add_together(struct reader *self, const char *verb, const struct manifest *first,
                         size_t count)
{
    AUTO_BUFFER list = {0};
    json_write(&list, "{'apiVersion':'v1','kind':'List','items':[");
    for (size_t i = 0; i < count; i++) {
        json_comma(&list);
        buffer_add(&list, first[i].json);
    }
    buffer_add(&list, "]}");
    add_step(self, verb, count == 1 ? text_of(first->json) : buffer_text(&list), true);
}

/* The caller frees it. */
static char *identity_of(const struct manifest *manifest)
{
    struct text json = text_of(manifest->json);
    struct text namespace = json_get_word(json, "metadata.namespace");
    return string_format("%.*s.%.*s %.*s/%.*s", TEXT_ARG(json_get_word(json, "kind")),
                         TEXT_ARG(name_group(json_get_word(json, "apiVersion"))),
                         TEXT_ARG(namespace.size ? namespace : TEXT("default")),
                         TEXT_ARG(json_get_word(json, "metadata.name")));
}

/* As `--load` does: in any order, and the last of two versions stands. */
static void give_all(struct reader *self, const manifest_list *manifests)
{
    struct map last = {0};
    VECTOR_EACH (manifest, manifests) {
        AUTO_FREE char *identity = identity_of(manifest);
        map_put(&last, text_of(identity), manifest);
    }
    for (int is_foundation = 1; is_foundation >= 0; is_foundation--) {
        VECTOR_EACH (manifest, manifests) {
            AUTO_FREE char *identity = identity_of(manifest);
            bool stands =
                map_get(&last, text_of(identity)) == manifest || text_ends(text_of(identity), "/");
            if (stands && manifest_is_foundation(manifest) == is_foundation)
                add_line(self, SECTION_GIVEN, text_of(manifest->json), text_of(manifest->json));
        }
    }
    map_clear(&last, NULL);
}

/* From manifests */

static void add_deletion(struct reader *self, const struct manifest *manifest, struct fakeapi *api)
{
    struct text json = text_of(manifest->json);
    const struct resource *resource = catalog_find_kind(
        fakeapi_catalog(api), json_get_word(json, "apiVersion"), json_get_word(json, "kind"));
    AUTO_FREE char *namespace = json_get_string(json, "metadata.namespace");
    AUTO_FREE char *name = json_get_string(json, "metadata.name");
    AUTO_FREE char *key = name_key(resource->is_namespaced ? namespace : "", name);
    bool is_plain =
        catalog_find_word(fakeapi_catalog(api), text_of(resource->singular)) == resource;
    AUTO_BUFFER target = {0};
    json_write(&target, "{%s:%s}", is_plain ? resource->singular : resource->full_name, key);
    add_step(self, "delete", buffer_text(&target), true);
}

/* The newest goes first. */
static void delete_all(struct reader *self, const manifest_list *work, struct fakeapi *api)
{
    struct map first = {0};
    for (size_t i = work->count; i--;) {
        AUTO_FREE char *identity = identity_of(&work->items[i]);
        map_put(&first, text_of(identity), &work->items[i]);
    }
    for (size_t i = work->count; i--;) {
        AUTO_FREE char *identity = identity_of(&work->items[i]);
        if (map_get(&first, text_of(identity)) == &work->items[i])
            add_deletion(self, &work->items[i], api);
    }
    map_clear(&first, NULL);
}

/* A step for each file, and another where a file has a later version of one of its own objects. */
static void apply_all(struct reader *self, const manifest_list *work)
{
    struct map together = {0};
    size_t start = 0;
    for (size_t i = 0; i <= work->count; i++) {
        AUTO_FREE char *identity = i < work->count ? identity_of(&work->items[i]) : NULL;
        if (!identity || work->items[i].file != work->items[start].file ||
            map_get(&together, text_of(identity))) {
            add_together(self, "apply", &work->items[start], i - start);
            map_clear(&together, NULL);
            start = i;
        }
        if (identity)
            map_put(&together, text_of(identity), self);
    }
}

static bool add_manifests(struct reader *self, const manifest_list *all, struct fakeapi *api)
{
    manifest_list settings = {0}, work = {0}; /* they borrow */
    VECTOR_EACH (manifest, all) {
        manifest_list *list = manifest_is_setting(manifest) ? &settings : &work;
        VECTOR_PUSH(list, *manifest);
    }
    bool ok = true;
    VECTOR_EACH (manifest, &work)
        if (ok && !json_get_word(text_of(manifest->json), "metadata.name").size)
            ok = fail(self->error, "%s has a %.*s without a name, which could not be deleted again",
                      self->path, TEXT_ARG(json_get_word(text_of(manifest->json), "kind")));
    if (!work.count)
        ok = fail(self->error, "%s only sets a cluster up, and has no work for a controller",
                  self->path);
    if (ok) {
        add_line(self, SECTION_SETTINGS, TEXT("{\"simulate\":[\"gc\"]}"), NO_TEXT);
        give_all(self, &settings);
        apply_all(self, &work);
        delete_all(self, &work, api);
    }
    free(settings.items);
    free(work.items);
    return ok;
}

/* They are loaded once, so that a mistake is told with its file and line. */
static bool read_manifests(struct reader *self)
{
    struct clock clock = {.epoch = time_wall()};
    struct fakeapi *api = fakeapi_new(&clock, (struct fakeapi_options){.history = 1});
    SCOPED(string_list_free) string_list paths = {0};
    SCOPED(manifest_list_free) manifest_list all = {0};
    VECTOR_PUSH(&paths, string_copy(self->path));
    load_bootstrap(api);
    bool ok = load_preload(api, self->plan->preload, self->error) &&
              load_paths(api, &paths, self->error) &&
              manifests_read(self->path, &all, self->error) && add_manifests(self, &all, api);
    fakeapi_free(api);
    clock_free(&clock);
    return ok;
}

/* From a scenario */

/* A scenario takes a word as it is spelled, so `name: no` and `api-version: 1.30` stay words.
 * Within a manifest YAML's own rules hold. */
static void write_node(struct buffer *json, const struct yaml *node)
{
    struct text key = text_of(node->key);
    if (yaml_get(node, "apiVersion") || text_in_list(key, "with,matches," TRUTH_KEYS)) {
        yaml_to_json(json, node);
    } else if (node->kind == YAML_SCALAR) {
        AUTO_BUFFER value = {0};
        yaml_to_json(&value, node);
        if (text_equal(buffer_text(&value), buffer_text(&node->scalar)) ||
            json_kind(buffer_text(&value)) == JSON_NULL)
            buffer_append(json, buffer_text(&value));
        else
            json_quote(json, buffer_text(&node->scalar));
    } else {
        buffer_put(json, node->kind == YAML_MAPPING ? '{' : '[');
        YAML_EACH (child, node) {
            json_comma(json);
            if (node->kind == YAML_MAPPING)
                json_write(json, "%s:", child->key);
            write_node(json, child);
        }
        buffer_put(json, node->kind == YAML_MAPPING ? '}' : ']');
    }
}

/* The caller frees it. */
static char *absolute_path(const struct reader *self, const struct yaml *node)
{
    AUTO_FREE char *path = path_beside(self->path, buffer_string(&node->scalar));
    AUTO_FREE char *folder = get_current_dir_name();
    return *path == '/' || !folder ? string_copy(path) : string_format("%s/%s", folder, path);
}

static void write_companions(const struct reader *self, struct buffer *json,
                             const struct yaml *commands)
{
    buffer_put(json, '[');
    YAML_EACH (command, commands) {
        json_comma(json);
        buffer_put(json, '[');
        YAML_EACH (word, command) {
            bool is_path = word == command->children.items[0] && strchr(word->scalar.data, '/');
            AUTO_FREE char *path = is_path ? absolute_path(self, word) : NULL;
            json_comma(json);
            json_quote(json, path ? text_of(path) : buffer_text(&word->scalar));
        }
        buffer_put(json, ']');
    }
    buffer_put(json, ']');
}

static void add_setting(struct reader *self, const struct yaml *member)
{
    AUTO_BUFFER json = {0};
    json_write(&json, "{%s:", member->key);
    if (string_equal(member->key, "companions"))
        write_companions(self, &json, member);
    else
        write_node(&json, member);
    buffer_put(&json, '}');
    add_line(self, SECTION_SETTINGS, buffer_text(&json), NO_TEXT);
}

/* Leaves the list empty unless the node is {file: PATH}. */
static bool take_in(const struct reader *self, const struct yaml *node, manifest_list *manifests)
{
    const struct yaml *file = yaml_get(node, "kind") ? NULL : yaml_get(node, "file");
    AUTO_FREE char *path = file ? path_beside(self->path, buffer_string(&file->scalar)) : NULL;
    return !path || manifests_read(path, manifests, self->error);
}

static bool add_given(struct reader *self, const struct yaml *item)
{
    SCOPED(manifest_list_free) manifest_list manifests = {0};
    if (!take_in(self, item, &manifests))
        return false;
    if (manifests.count) {
        give_all(self, &manifests);
        return true;
    }
    AUTO_BUFFER json = {0};
    write_node(&json, item);
    AUTO_FREE char *tape =
        yaml_get(item, "tape") ? absolute_path(self, yaml_get(item, "tape")) : NULL;
    if (tape)
        json_edit_string(&json, "tape", tape);
    add_line(self, SECTION_GIVEN, buffer_text(&json), buffer_text(&json));
    return true;
}

/* Under faults an expectation may be met late, so it only waits, and the end state decides. */
static bool add_scenario_step(struct reader *self, const struct step *step)
{
    const struct step_kind *kind = step->kind;
    if (kind->disturbs || kind->only_judges)
        return fail(self->error, "%s:%d: a workload has no \"%s\" step; %s", self->path,
                    step->node->line, kind->name,
                    kind->disturbs ? "explore adds the faults" : "say that in an invariant");
    if (kind->rests)
        return true;
    SCOPED(manifest_list_free) manifest_list manifests = {0};
    if (!take_in(self, step->node, &manifests))
        return false;
    AUTO_BUFFER json = {0};
    write_node(&json, step->node);
    if (manifests.count)
        add_together(self, kind->name, manifests.items, manifests.count);
    else
        add_step(self, string_equal(kind->name, "expect") ? "await" : kind->name,
                 buffer_text(&json), kind->changes);
    return true;
}

static bool add_scenario(struct reader *self, const struct scenario *scenario)
{
    if (scenario->role != self->plan->role)
        return fail(self->error, "%s has the role %s, and only a controller's workload is swept",
                    self->path, scenario->role->name);
    if (scenario->faults)
        return fail(self->error, "%s:%d: a workload has no \"faults\"; explore adds them",
                    self->path, scenario->faults->line);
    YAML_EACH (member, scenario->root)
        if (!text_in_list(text_of(member->key), OWN_KEYS))
            add_setting(self, member);
    if (scenario->given)
        YAML_EACH (item, scenario->given)
            if (!add_given(self, item))
                return false;
    VECTOR_EACH (step, &scenario->steps)
        if (!add_scenario_step(self, step))
            return false;
    return true;
}

/* Manifests have a kind. What cannot be read is taken for a scenario, which then says why. */
static bool holds_manifests(const char *path, struct text source)
{
    struct error ignored;
    SCOPED(yaml_release) struct yaml *documents = yaml_parse(path, source, &ignored);
    return documents && documents->children.count && yaml_get(documents->children.items[0], "kind");
}

bool workload_read(const char *path, struct plan *plan, nanoseconds *deadline, struct error *error)
{
    struct reader self = {.path = path, .plan = plan, .error = error};
    AUTO_BUFFER source = {0};
    if (!file_is_folder(path) && !file_read_text(path, &source, error))
        return false;
    if (file_is_folder(path) || holds_manifests(path, buffer_text(&source)))
        return read_manifests(&self);
    struct scenario *scenario =
        scenario_read(path, path, buffer_text(&source), plan->preload, error);
    bool ok = scenario && add_scenario(&self, scenario);
    if (ok && scenario->deadline)
        *deadline = scenario->deadline;
    scenario_free(scenario);
    return ok;
}

void workload_adapt(struct plan *plan)
{
    struct plan workload = plan_like(plan);
    struct reader self = {.plan = &workload};
    add_line(&self, SECTION_SETTINGS, TEXT("{\"simulate\":[\"gc\"]}"), NO_TEXT);
    VECTOR_EACH (each, &plan->lines) {
        struct line like = **each;
        self.segment += like.section == SECTION_STEPS && !line_only_waits(&like);
        like.segment = self.segment;
        if (!line_only_waits(&like))
            plan_insert(&workload, workload.lines.count, &like, text_of(like.json));
    }
    plan_replace(plan, &workload);
}
