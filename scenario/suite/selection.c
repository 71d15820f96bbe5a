#include "scenario/suite/selection.h"

#include "common/base/embedded.h"
#include "common/os/file.h"
#include "scenario/suite/results.h"

#include <unistd.h>

void scenario_list_free(scenario_list *scenarios)
{
    VECTOR_EACH (scenario, scenarios)
        scenario_free(*scenario);
    free(scenarios->items);
}

static const struct scenario *find(const scenario_list *scenarios, struct text name)
{
    VECTOR_EACH (scenario, scenarios)
        if (text_is(name, (*scenario)->name))
            return *scenario;
    return NULL;
}

static bool add(scenario_list *scenarios, struct text name, const char *path, struct text source,
                struct error *error)
{
    const struct scenario *namesake = find(scenarios, name);
    if (namesake)
        return string_equal(namesake->path, path) ||
               fail(error, "%s and %s would both be called %s; rename one", namesake->path, path,
                    namesake->name);
    AUTO_FREE char *copy = text_copy(name);
    struct scenario *scenario = scenario_read(copy, path, source, scenarios->preload, error);
    if (scenario)
        VECTOR_PUSH(scenarios, scenario);
    return scenario;
}

static struct text without_extension(struct text path)
{
    path.size -= path.size ? document_extension(path) : 0;
    return path;
}

/* "scheduler/node-recreated", or nothing if the file is not a scenario. */
static struct text shipped_name(const struct embedded_file *file)
{
    struct text name = text_of(file->path);
    return text_skip(&name, "suites/") && text_ends(name, ".yaml") ? without_extension(name)
                                                                   : NO_TEXT;
}

void selection_list_shipped(struct buffer *out)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        struct text name = shipped_name(file), rest = name, suite = text_cut(&rest, '/');
        if (name.size && !text_in_list(suite, buffer_string(out)))
            buffer_printf(out, "%.*s,", TEXT_ARG(suite));
        if (name.size)
            buffer_printf(out, "%.*s,", TEXT_ARG(name));
    }
}

/* A scenario of the user's is named by its path inside the folder that was given. */
static bool add_file(scenario_list *scenarios, const char *path, const char *name,
                     struct error *error)
{
    AUTO_BUFFER source = {0};
    return file_read_text(path, &source, error) &&
           add(scenarios, without_extension(text_of(name)), path, buffer_text(&source), error);
}

static bool add_folder(scenario_list *scenarios, const char *folder, struct error *error)
{
    SCOPED(string_list_free) string_list files = {0};
    size_t before = scenarios->count;
    if (!folder_list_documents(folder, &files, error))
        return false;
    VECTOR_EACH (file, &files) {
        const char *inside = *file + strlen(folder);
        if (!text_ends(text_of(inside), ".json") &&
            !add_file(scenarios, *file, inside + (*inside == '/'), error))
            return false;
    }
    return scenarios->count > before || fail(error, "%s holds no .yaml scenario", folder);
}

bool selection_add(scenario_list *scenarios, const char *word, struct error *error)
{
    struct text wanted = text_of(word);
    bool is_shipped = false;
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        struct text name = shipped_name(file), rest = name;
        if (!name.size ||
            (word && !text_equal(name, wanted) && !text_equal(text_cut(&rest, '/'), wanted)))
            continue;
        is_shipped = true;
        if (!add(scenarios, name, file->path, file->contents, error))
            return false;
    }
    if (is_shipped || !word)
        return true;
    if (file_is_folder(word))
        return add_folder(scenarios, word, error);
    if (access(word, F_OK) == 0 || !text_equal(without_extension(wanted), wanted))
        return add_file(scenarios, word, path_name(word), error);
    AUTO_BUFFER known = {0};
    selection_list_shipped(&known);
    return fail_unknown(error, "suite, scenario or file", wanted, buffer_string(&known));
}

/* A line less its comment. A "#" starts none inside the name of a scenario that was chosen. */
static struct text name_on(struct text line, const scenario_list *chosen)
{
    line = text_trim(line);
    struct text rest = line, name = text_trim(text_cut(&rest, '#'));
    VECTOR_EACH (scenario, chosen) {
        struct text whole = text_of((*scenario)->name);
        rest = text_trim(text_from(line, whole.size));
        if (whole.size > name.size && text_starts(line, whole.data) &&
            (!rest.size || text_starts(rest, "#")))
            name = whole;
    }
    return name;
}

bool selection_read_names(const char *path, const scenario_list *chosen, string_list *failing,
                          string_list *inconclusive, struct error *error)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER shipped = {0};
    AUTO_BUFFER known = {0};
    if (!file_read_lines(path, &text, error))
        return false;
    selection_list_shipped(&shipped);
    buffer_append(&known, buffer_text(&shipped));
    VECTOR_EACH (scenario, chosen)
        buffer_printf(&known, "%s,", (*scenario)->name);
    int number = 0;
    TEXT_EACH (line, buffer_text(&text), '\n') {
        line = text_trim(line);
        string_list *names = text_skip(&line, KNOWN_INCONCLUSIVE) ? inconclusive : failing;
        struct text name = name_on(line, chosen), rest = name;
        number++;
        /* The file may serve several runs, so only a name in a suite that ships must exist. */
        bool is_shipped = text_in_list(text_cut(&rest, '/'), buffer_string(&shipped));
        if (is_shipped && (!rest.size || !text_in_list(name, known.data))) {
            if (rest.size)
                error_unknown(error, "scenario", name, known.data);
            else
                error_set(error, "name a scenario, and not a whole suite");
            return fail_within(error, "%s:%d", path, number);
        }
        if (name.size)
            VECTOR_PUSH(names, text_copy(name));
    }
    return true;
}
