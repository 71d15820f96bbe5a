#include "scenario/scenario.h"

#include "checks/conclusion.h"
#include "common/os/file.h"
#include "fakeapi/load.h"
#include "replay/player/player.h"
#include "replay/roles/roles.h"
#include "scenario/objects.h"

#define KEYS                                                                                       \
    "about,source,symptom,role,tags,needs," SURROUNDINGS_KEYS                                      \
    ",ready,poke,lenient,deadline,given,faults,invariants,ignore,steps"

/* {tape: FILE, at: TIME}: the recorded cluster at one moment. */
static bool give_tape(const struct reading *reading, const struct yaml *node)
{
    const char *file = NULL;
    struct player_options options = {.from_option = "\"at\""};
    if (!reading_mapping(reading, node, "tape,at") ||
        !reading_string(reading, yaml_get(node, "tape"), &file) ||
        !reading_string(reading, yaml_get(node, "at"), &options.from))
        return false;
    AUTO_FREE char *path = path_beside(reading->path, file);
    struct player *player = player_new(reading->api, path, options, reading->error);
    player_free(player);
    return player || reading_blame(reading, node);
}

static bool give_file(const struct reading *reading, const struct yaml *node)
{
    const char *file = NULL;
    if (!reading_mapping(reading, node, "file") ||
        !reading_string(reading, yaml_get(node, "file"), &file))
        return false;
    SCOPED(string_list_free) string_list paths = {0};
    VECTOR_PUSH(&paths, path_beside(reading->path, file));
    return load_paths(reading->api, &paths, reading->error) || reading_blame(reading, node);
}

static bool give(const struct reading *reading, const struct yaml *item, const char *scheduler_name)
{
    if (yaml_get(item, "tape"))
        return give_tape(reading, item);
    if (yaml_get(item, "file"))
        return give_file(reading, item);
    return objects_create(reading, item, scheduler_name, STORE_NEW);
}

static bool set_up(const struct reading *reading, const struct scenario *scenario,
                   const struct preload *preload, const char *scheduler_name, bool is_lenient)
{
    load_bootstrap(reading->api);
    if (!load_preload(reading->api, preload, reading->error))
        return false;
    if (!scenario->given)
        return true;
    YAML_EACH (item, scenario->given)
        if (!give(reading, item, scheduler_name) && !is_lenient)
            return false;
    return true;
}

bool scenario_set_up(const struct scenario *scenario, struct fakeapi *api,
                     const struct preload *preload, const char *scheduler_name, struct error *error)
{
    struct reading reading = {.path = scenario->path, .api = api, .error = error};
    /* Each object was right when it was read, but this server's release may lack a field. */
    return set_up(&reading, scenario, preload, scheduler_name, scenario->is_lenient);
}

static bool read_tags(const struct reading *reading, const struct yaml *tags,
                      struct scenario *scenario)
{
    if (!reading_list(reading, tags))
        return false;
    YAML_EACH (node, tags) {
        const char *tag = NULL;
        if (!reading_choice(reading, node, "slow,advisory", &tag))
            return false;
        if (string_equal(tag, "slow"))
            scenario->is_slow = true;
        else
            scenario->is_advisory = true;
    }
    return true;
}

static bool read_needs(const struct reading *reading, const struct yaml *needs,
                       struct scenario *scenario)
{
    const struct yaml *lists = yaml_get(needs, "lists");
    const char *release = NULL;
    AUTO_BUFFER checks = {0};
    judge_list_checks(scenario->role->checks, true, &checks);
    if (!reading_mapping(reading, needs, "extender,lists,release,check") ||
        !reading_choice(reading, yaml_get(needs, "check"), checks.data, &scenario->needs_check) ||
        !reading_string(reading, yaml_get(needs, "release"), &release) ||
        !reading_bool(reading, yaml_get(needs, "extender"), &scenario->needs_extender) ||
        (lists && !reading_list(reading, lists)))
        return false;
    struct text minor = text_of(release);
    if (release && !(text_skip(&minor, "1.") && text_to_integer(minor, &scenario->needs_minor)))
        return reading_fail(reading, yaml_get(needs, "release"),
                            "\"%s\" is not a release such as 1.27", release);
    AUTO_BUFFER plurals = {0};
    catalog_list_plurals(fakeapi_catalog(reading->api), &plurals);
    if (lists)
        YAML_EACH (node, lists) {
            const char *plural = NULL;
            if (!reading_choice(reading, node, plurals.data, &plural))
                return false;
            VECTOR_PUSH(&scenario->needs_lists, string_copy(plural));
        }
    return true;
}

/* One check, or a list of them. Without the key, it is what the scenario itself asks for. */
static bool read_symptom(const struct reading *reading, const struct yaml *node,
                         struct scenario *scenario)
{
    if (!node) {
        VECTOR_PUSH(&scenario->symptom, string_copy(EXPECT_CHECK));
        if (scenario->needs_check)
            VECTOR_PUSH(&scenario->symptom, string_copy(scenario->needs_check));
        return true;
    }
    if (node->kind == YAML_SEQUENCE) {
        YAML_EACH (each, node)
            if (!read_symptom(reading, each, scenario))
                return false;
        return true;
    }
    AUTO_BUFFER checks = {0};
    judge_list_checks(scenario->role->checks, true, &checks);
    buffer_add(&checks, EXPECT_CHECK);
    const char *check = NULL;
    if (!reading_choice(reading, node, checks.data, &check))
        return false;
    VECTOR_PUSH(&scenario->symptom, string_copy(check));
    return true;
}

bool scenario_has_symptom(const struct scenario *scenario, const struct verdict *verdict)
{
    VECTOR_EACH (failure, &verdict->failures)
        VECTOR_EACH (check, &scenario->symptom)
            if (string_equal(failure->check, *check))
                return true;
    return false;
}

static bool read_poke(const struct reading *reading, const struct yaml *node,
                      struct scenario *scenario)
{
    const char *word = NULL;
    if (!node || yaml_truth(buffer_text(&node->scalar), &scenario->pokes))
        return true;
    scenario->pokes = false;
    scenario->never_pokes = true;
    return reading_choice(reading, node, "true,false,never", &word);
}

static bool read_settings(const struct reading *reading, const struct yaml *root,
                          struct scenario *scenario)
{
    const char *role = NULL, *ready = "canary";
    const struct yaml *tags = yaml_get(root, "tags");
    AUTO_BUFFER roles = {0};
    roles_list(&roles);
    if (!reading_mapping(reading, root, KEYS) ||
        !reading_string(reading, yaml_get(root, "about"), &scenario->about) ||
        !reading_string(reading, yaml_get(root, "source"), &scenario->source) ||
        !reading_choice(reading, yaml_get(root, "role"), roles.data, &role))
        return false;
    if (!role || !yaml_get(root, "steps"))
        return reading_fail(reading, root, "a scenario needs \"%s\"", role ? "steps" : "role");
    scenario->role = roles_find(text_of(role), reading->error);
    scenario->pokes = scenario->role->pokes;
    scenario->given = yaml_get(root, "given");
    scenario->faults = yaml_get(root, "faults");
    bool ok = reading_choice(reading, yaml_get(root, "ready"), "canary,watching", &ready) &&
              read_poke(reading, yaml_get(root, "poke"), scenario) &&
              reading_bool(reading, yaml_get(root, "lenient"), &scenario->is_lenient) &&
              reading_duration(reading, yaml_get(root, "deadline"), &scenario->deadline) &&
              (!tags || read_tags(reading, tags, scenario)) &&
              (!scenario->given || reading_list(reading, scenario->given)) &&
              (!scenario->faults || reading_list(reading, scenario->faults)) &&
              reading_list(reading, yaml_get(root, "steps"));
    scenario->is_ready_when_watching = string_equal(ready, "watching") || !scenario->role->canary;
    return ok;
}

static bool read_steps(const struct reading *reading, const struct yaml *root,
                       struct scenario *scenario)
{
    SCOPED(parse_state_free)
    struct parse_state state = {
        .reading = reading, .role = scenario->role, .has_extender = scenario->needs_extender};
    if (scenario->faults)
        YAML_EACH (fault, scenario->faults)
            if (!step_check_fault(&state, fault, NULL))
                return false;
    const struct yaml *steps = yaml_get(root, "steps");
    YAML_EACH (node, steps) {
        VECTOR_PUSH(&scenario->steps, (struct step){0});
        if (!step_parse(&state, node, &scenario->steps.items[scenario->steps.count - 1]))
            return false;
    }
    scenario->heals = state.heals;
    scenario->runs_command = state.runs_command;
    return scenario->steps.count ||
           reading_fail(reading, steps, "a scenario needs at least one step");
}

/* Each is "RESOURCE" or "RESOURCE FIELD". */
static bool read_ignored(const struct reading *reading, const struct yaml *list,
                         string_list *ignored)
{
    if (!list || !reading_list(reading, list))
        return !list;
    YAML_EACH (node, list) {
        const char *words = "";
        if (!reading_string(reading, node, &words))
            return false;
        struct text field = text_trim(text_of(words)), word = text_cut(&field, ' ');
        const struct resource *resource = catalog_find_word(fakeapi_catalog(reading->api), word);
        if (!resource)
            return reading_fail(reading, node,
                                "\"%.*s\" is no resource; write one such as \"pods\", or \"pods "
                                "status.podIP\"",
                                TEXT_ARG(word));
        VECTOR_PUSH(ignored,
                    string_format("%s %.*s", resource->storage, TEXT_ARG(text_trim(field))));
    }
    return true;
}

/* A rule about a kind that a step defines does not compile yet, and is tested only in the run. */
static bool check_given(const struct reading *reading, const struct yaml *list)
{
    SCOPED(invariants_free) invariant_list invariants = {0};
    struct error later;
    struct reading trial = {.path = reading->path, .api = reading->api, .error = &later};
    SCOPED(invariants_stop)
    struct invariant_watch watch = {.invariants = &invariants, .api = reading->api};
    return !invariants_read(&trial, list, &invariants) || invariants_start(&watch, reading);
}

/* The objects are made once on a server of our own, which finds what is wrong with them. */
static bool read_root(struct scenario *scenario, const struct preload *preload, int *blamed_line,
                      struct error *error)
{
    const struct yaml *root = scenario->root;
    struct clock clock = {.epoch = time_wall()};
    struct map awaited = {0};
    struct reading reading = {scenario->path, NULL, error, blamed_line, &awaited};
    if (!read_settings(&reading, root, scenario) ||
        !surroundings_read(&reading, root, &scenario->surroundings))
        return false;
    struct fakeapi *api = fakeapi_new(
        &clock, (struct fakeapi_options){.minor = scenario->surroundings.minor, .history = 1});
    reading.api = api;
    fakeapi_gather_warnings(api, &scenario->warnings);
    const struct yaml *needs = yaml_get(root, "needs");
    bool ok = set_up(&reading, scenario, preload, "default-scheduler", false) &&
              (!needs || read_needs(&reading, needs, scenario)) &&
              read_symptom(&reading, yaml_get(root, "symptom"), scenario) &&
              check_given(&reading, yaml_get(root, "invariants")) &&
              read_steps(&reading, root, scenario) &&
              read_ignored(&reading, yaml_get(root, "ignore"), &scenario->ignored) &&
              invariants_read(&reading, yaml_get(root, "invariants"), &scenario->invariants);
    map_clear(&awaited, NULL);
    fakeapi_free(api);
    clock_free(&clock);
    return ok;
}

struct scenario *scenario_from_nodes(const char *name, const char *path, struct yaml *root,
                                     const struct preload *preload, int *blamed_line,
                                     struct error *error)
{
    struct scenario *scenario = NEW(struct scenario);
    *scenario = (struct scenario){
        .name = string_copy(name), .path = string_copy(path), .root = root, .about = ""};
    *blamed_line = 0;
    if (read_root(scenario, preload, blamed_line, error))
        return scenario;
    scenario_free(scenario);
    return NULL;
}

struct scenario *scenario_read(const char *name, const char *path, struct text source,
                               const struct preload *preload, struct error *error)
{
    SCOPED(yaml_release) struct yaml *documents = yaml_parse(path, source, error);
    if (!documents)
        return NULL;
    if (documents->children.count != 1) {
        error_set(error, "%s holds %zu YAML documents, and a scenario is one", path,
                  documents->children.count);
        return NULL;
    }
    struct yaml *root = documents->children.items[0];
    VECTOR_REMOVE(&documents->children, 0);
    int blamed_line;
    return scenario_from_nodes(name, path, root, preload, &blamed_line, error);
}

void scenario_free(struct scenario *scenario)
{
    if (!scenario)
        return;
    VECTOR_EACH (step, &scenario->steps)
        step_free(step);
    free(scenario->steps.items);
    invariants_free(&scenario->invariants);
    string_list_free(&scenario->symptom);
    string_list_free(&scenario->needs_lists);
    string_list_free(&scenario->ignored);
    string_list_free(&scenario->warnings);
    yaml_free(scenario->root);
    free(scenario->name);
    free(scenario->path);
    free(scenario);
}
