#include "tools/kubetape/launcher_file.h"

#include "common/os/file.h"
#include "replay/roles/roles.h"
#include "scenario/reading.h"

#define KEYS                                                                                       \
    "about,command,companions,files,load,objects,simulate,webhooks,scheduler-name,api-version,"    \
    "unclaimed"

/* Reads one value of the file into the settings. */
typedef bool value_reader(const struct reading *reading, const struct yaml *node,
                          struct settings *settings);

static bool read_words(const struct reading *reading, const struct yaml *node, string_list *words)
{
    if (!reading_list(reading, node))
        return false;
    YAML_EACH (word, node) {
        if (word->kind != YAML_SCALAR)
            return reading_fail(reading, word,
                                "an argument must be text; put it in quotes if it has braces");
        /* A program that is named by a path is found from the file's folder. */
        const char *text = buffer_string(&word->scalar);
        bool is_path = !words->count && strchr(text, '/');
        VECTOR_PUSH(words, is_path ? path_beside(reading->path, text) : string_copy(text));
    }
    return words->count || reading_fail(reading, node, "a command needs a program");
}

static bool read_command(const struct reading *reading, const struct yaml *node,
                         struct settings *settings)
{
    SCOPED(string_list_free) string_list overridden = {0};
    string_list *words = &settings->line.command;
    return read_words(reading, node, words->count ? &overridden : words);
}

static bool read_companion(const struct reading *reading, const struct yaml *node,
                           struct settings *settings)
{
    command_list *companions = &settings->server.run.companions;
    VECTOR_PUSH(companions, (struct command){0});
    return read_words(reading, node, &companions->items[companions->count - 1].words);
}

static bool read_files(const struct reading *reading, const struct yaml *node,
                       struct settings *settings)
{
    if (node->kind != YAML_MAPPING)
        return reading_fail(reading, node, "\"files\" must map each name to a text");
    YAML_EACH (file, node) {
        if (strchr(file->key, '/') || text_in_list(text_of(file->key), ",.,..,kubeconfig"))
            return reading_fail(reading, file, "a file cannot be called \"%s\"", file->key);
        if (file->kind != YAML_SCALAR)
            return reading_fail(reading, file, "a file is text; start it with \"|\"");
    }
    settings->server.run.subject.command.files = node;
    return true;
}

static bool read_load(const struct reading *reading, const struct yaml *node,
                      struct settings *settings)
{
    const char *path = NULL;
    if (!reading_string(reading, node, &path))
        return false;
    VECTOR_PUSH(&settings->server.run.harness.preload.paths, path_beside(reading->path, path));
    return true;
}

static bool read_object(const struct reading *reading, const struct yaml *node,
                        struct settings *settings)
{
    if (!yaml_get(node, "apiVersion") || !yaml_get(node, "kind"))
        return reading_fail(reading, node,
                            "an object is a manifest, with an apiVersion and a kind");
    struct buffer json = {0};
    yaml_to_json(&json, node);
    VECTOR_PUSH(&settings->server.run.harness.preload.objects, buffer_take(&json));
    return true;
}

static bool read_simulator(const struct reading *reading, const struct yaml *node,
                           struct settings *settings)
{
    const char *name = NULL;
    return reading_string(reading, node, &name) &&
           (simulation_parse(name, &settings->server.run.harness.simulators, reading->error) ||
            reading_blame(reading, node));
}

static bool read_webhook(const struct reading *reading, const struct yaml *node,
                         struct settings *settings)
{
    const char *text = NULL;
    webhook_mappings *mappings = &settings->server.run.harness.webhooks;
    if (!reading_string(reading, node, &text))
        return false;
    if (!webhook_mappings_add(mappings, text, reading->error))
        return reading_blame(reading, node);
    /* Those of the command line stay last, and so win. */
    struct webhook_mapping added = mappings->items[mappings->count - 1];
    memmove(mappings->items + 1, mappings->items, (mappings->count - 1) * sizeof added);
    mappings->items[0] = added;
    return true;
}

static bool read_scheduler_name(const struct reading *reading, const struct yaml *node,
                                struct settings *settings)
{
    const char *overridden;
    const char **name = &settings->server.run.judge.scheduler_name;
    return reading_string(reading, node, *name ? &overridden : name);
}

static bool read_release(const struct reading *reading, const struct yaml *node,
                         struct settings *settings)
{
    const char *release = NULL;
    int overridden, *minor = &settings->server.run.harness.api.minor;
    return reading_string(reading, node, &release) &&
           (catalog_parse_release(release, *minor == ANY_RELEASE ? minor : &overridden,
                                  reading->error) ||
            reading_blame(reading, node));
}

static bool read_unclaimed(const struct reading *reading, const struct yaml *node,
                           struct settings *settings)
{
    AUTO_BUFFER known = {0};
    for (const struct role *const *role = all_roles; *role; role++)
        judge_list_checks((*role)->checks, true, &known);
    const char *name = NULL;
    if (!reading_choice(reading, node, known.data, &name))
        return false;
    buffer_printf(&settings->launcher.unclaimed, "%s,", name);
    settings->server.run.judge.unclaimed = settings->launcher.unclaimed.data;
    return true;
}

static const struct key {
    const char *name;
    value_reader *read;
    bool is_list; /* whose elements are read one by one */
} keys[] = {
    {"command", read_command, .is_list = false},
    {"companions", read_companion, .is_list = true},
    {"files", read_files, .is_list = false},
    {"load", read_load, .is_list = true},
    {"objects", read_object, .is_list = true},
    {"simulate", read_simulator, .is_list = true},
    {"webhooks", read_webhook, .is_list = true},
    {"scheduler-name", read_scheduler_name, .is_list = false},
    {"api-version", read_release, .is_list = false},
    {"unclaimed", read_unclaimed, .is_list = true},
};

static bool read_key(const struct reading *reading, const struct key *key, const struct yaml *node,
                     struct settings *settings)
{
    if (!node)
        return true;
    if (!key->is_list)
        return key->read(reading, node, settings);
    if (!reading_list(reading, node))
        return false;
    YAML_EACH (element, node)
        if (!key->read(reading, element, settings))
            return false;
    return true;
}

static bool read_file(const char *path, struct settings *settings, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!file_read_text(path, &text, error))
        return false;
    const struct yaml *documents = settings->launcher.documents =
        yaml_parse(path, buffer_text(&text), error);
    if (!documents)
        return false;
    if (documents->children.count != 1)
        return fail(error, "%s holds %zu YAML documents, and a launcher is one", path,
                    documents->children.count);
    const struct yaml *root = documents->children.items[0];
    struct reading reading = {.path = path, .error = error};
    if (!reading_mapping(&reading, root, KEYS))
        return false;
    ARRAY_EACH (key, keys)
        if (!read_key(&reading, key, yaml_get(root, key->name), settings))
            return false;
    return true;
}

bool launcher_file_apply(struct settings *settings, struct error *error)
{
    struct run_options *run = &settings->server.run;
    if (settings->launcher.path && !read_file(settings->launcher.path, settings, error))
        return false;
    if (!run->judge.scheduler_name)
        run->judge.scheduler_name = JUDGE_DEFAULTS.scheduler_name;
    run->subject.command.words = settings->line.command;
    return true;
}
