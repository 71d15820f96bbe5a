#include "replay/subject/launcher.h"

#include "common/base/embedded.h"
#include "common/base/map.h"
#include "common/json/yaml.h"
#include "common/os/file.h"
#include "fakeapi/schema/tables.h"
#include "replay/subject/process.h"

#include <unistd.h>

/* For a build that does not say its release. */
enum { NEWEST = 99 };
#define VERSION_TIMEOUT (30 * SECOND)

bool command_mentions(const struct command *command, const char *part)
{
    VECTOR_EACH (word, &command->words)
        if (strstr(*word, part))
            return true;
    if (command->files)
        YAML_EACH (file, command->files)
            if (strstr(buffer_string(&file->scalar), part))
                return true;
    return false;
}

int command_release(const struct command *command)
{
    return command->minor == NEWEST ? ANY_RELEASE : command->minor;
}

static int minor_in(const char *output)
{
    const char *line = strstr(output, "Kubernetes v1.");
    int minor = line ? release_of(text_of(line + strlen("Kubernetes "))) : ANY_RELEASE;
    return minor != ANY_RELEASE && minor < NEWEST ? minor : NEWEST;
}

static bool ask_release(struct command *command, struct error *error)
{
    AUTO_FREE char *folder = folder_create_temporary(error);
    if (!folder)
        return false;
    AUTO_FREE char *log = string_format("%s/version", folder);
    char *arguments[] = {command->words.items[0], "--version", NULL};
    AUTO_BUFFER output = {0};
    /* A wrapper that drops its arguments must not start work on the user's own cluster. */
    struct process_options options = {
        .arguments = arguments, .kubeconfig = "/dev/null", .log = log};
    bool ok = process_run(options, VERSION_TIMEOUT, error) && file_read(log, &output, error);
    command->minor = minor_in(buffer_string(&output));
    folder_remove(folder);
    return ok;
}

static bool check_runnable(const char *program, struct error *error)
{
    if (!strchr(program, '/')) {
        AUTO_FREE char *path = path_find_program(program);
        if (!path)
            return fail(error, "cannot run %s: it is not on PATH", program);
        return true;
    }
    if (file_is_program(program))
        return true;
    return fail(error, "cannot run %s: it is %s", program,
                access(program, F_OK) == 0 ? "not a program" : "not there");
}

bool command_prepare(struct command *command, struct error *error)
{
    if (!command->words.count)
        return true;
    const char *program = command->words.items[0];
    AUTO_FREE char *path = string_format("fixtures/launchers/%s.yaml", path_name(program));
    if (!command_mentions(command, "{kubeconfig}") && !command_mentions(command, "--kubeconfig") &&
        !command_mentions(command, "--config"))
        command->launcher = embedded_find(path);
    return check_runnable(program, error) &&
           (!command->launcher.size || ask_release(command, error));
}

bool command_runs_only_collector(const struct command *command, const char *controllers)
{
    return command->launcher.size && !command_mentions(command, "--controllers") &&
           string_equal(controllers, COLLECTOR_CONTROLLER);
}

static void fill(struct buffer *out, struct text text, const struct placeholders *values)
{
    const struct {
        const char *name, *value;
    } known[] = {{"kubeconfig}", values->kubeconfig},
                 {"port}", values->port},
                 {"folder}", values->folder},
                 {"controllers}", values->controllers},
                 {"extender}", values->extender},
                 {"webhook-certs}", values->webhook_certificates},
                 {"webhook-port}", values->webhook_port}};
    for (buffer_append(out, text_cut(&text, '{')); text.data;
         buffer_append(out, text_cut(&text, '{'))) {
        size_t i = 0;
        while (i < COUNT(known) && !text_skip(&text, known[i].name))
            i++;
        buffer_add(out, i < COUNT(known) ? known[i].value : "{");
    }
}

static void add_argument(string_list *arguments, struct text word,
                         const struct placeholders *values)
{
    struct buffer filled = {0};
    fill(&filled, word, values);
    VECTOR_PUSH(arguments, buffer_take(&filled));
}

static bool applies(const struct yaml *entry, int minor, bool has_extender)
{
    const struct yaml *extender = yaml_get(entry, "extender");
    return releases_include(buffer_text(&yaml_get(entry, "releases")->scalar), minor) &&
           (!extender || text_is(buffer_text(&extender->scalar), "true") == has_extender);
}

/* Adds to the text of each file, by its name. `named` may be NULL. */
static void add_files(struct map *files, const struct yaml *named,
                      const struct placeholders *values)
{
    if (!named)
        return;
    YAML_EACH (file, named) {
        struct map_entry *slot = map_slot(files, text_of(file->key));
        struct buffer longer = {0};
        buffer_add(&longer, slot->value);
        fill(&longer, buffer_text(&file->scalar), values);
        free(slot->value);
        slot->value = buffer_take(&longer);
    }
}

/* A flag that takes a list, as --controllers does, would add the user's value to the launcher's. */
static bool is_overridden(const struct command *command, struct text argument)
{
    struct text flag = text_cut(&argument, '=');
    VECTOR_EACH (word, &command->words) {
        struct text rest = text_of(*word);
        if (text_equal(text_cut(&rest, '='), flag))
            return true;
    }
    return false;
}

static bool follow_launcher(const struct command *command, const struct placeholders *values,
                            string_list *arguments, struct map *files, struct error *error)
{
    SCOPED(yaml_release) struct yaml *documents = yaml_parse("launcher", command->launcher, error);
    if (!documents)
        return false;
    YAML_EACH (entry, documents->children.items[0]) {
        if (!applies(entry, command->minor, values->extender))
            continue;
        if (yaml_get(entry, "args"))
            YAML_EACH (word, yaml_get(entry, "args"))
                if (!is_overridden(command, buffer_text(&word->scalar)))
                    add_argument(arguments, buffer_text(&word->scalar), values);
        add_files(files, yaml_get(entry, "files"), values);
    }
    return true;
}

bool command_expand(const struct command *command, const struct placeholders *values,
                    string_list *arguments, struct error *error)
{
    struct map files = {0};
    VECTOR_PUSH(arguments, string_copy(command->words.items[0]));
    bool ok = !command->launcher.size || follow_launcher(command, values, arguments, &files, error);
    add_files(&files, command->files, values);
    MAP_EACH (file, &files) {
        AUTO_FREE char *path = string_format("%s/%s", values->folder, file->key.data);
        ok = ok && file_write(path, text_of(file->value), 0600, error);
    }
    map_clear(&files, free);
    /* The user's own come last, and so win. */
    for (size_t i = 1; i < command->words.count; i++)
        add_argument(arguments, text_of(command->words.items[i]), values);
    VECTOR_PUSH(arguments, NULL);
    return ok;
}
