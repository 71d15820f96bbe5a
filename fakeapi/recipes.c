#include "fakeapi/recipes.h"

#include "common/base/encoding.h"
#include "common/json/yaml.h"
#include "common/os/file.h"

#include <assert.h>

static const struct recipe {
    const char *names, *what, *command;
} recipes[] = {
    {"kustomization.yaml,kustomization.yml,Kustomization", "a kustomization", "kubectl kustomize"},
    {"Chart.yaml", "a Helm chart", "helm template"},
};

/* Fails, which ends the reading, at an object of a cluster's, such as Flux's Kustomization. */
static bool is_no_object(UNUSED void *context, struct text json, UNUSED struct error *error)
{
    struct text version = json_get_word(json, "apiVersion");
    return !version.size || !json_get_word(json, "kind").size ||
           text_starts(version, "kustomize.config.k8s.io/");
}

static const struct recipe *recipe_in(const char *path, const char *text)
{
    struct error ignored;
    ARRAY_EACH (recipe, recipes)
        if (text_in_list(text_of(path_name(path)), recipe->names) &&
            yaml_each_document(path, text_of(text), is_no_object, NULL, &ignored))
            return recipe;
    return NULL;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* The outermost is named, since it is likely to bring in the others. */
bool recipes_check_none(const string_list *files, const string_list *texts, struct error *error)
{
    assert(files->count == texts->count);
    const struct recipe *recipe = NULL;
    const char *path = NULL;
    for (size_t i = 0; i < files->count; i++) {
        const struct recipe *found = recipe_in(files->items[i], texts->items[i]);
        if (found && (!path || depth_of(files->items[i]) < depth_of(path))) {
            recipe = found;
            path = files->items[i];
        }
    }
    if (!recipe)
        return true;
    size_t size = (size_t)(path_name(path) - path);
    AUTO_FREE char *folder =
        size ? text_copy((struct text){path, MAX(size - 1, 1)}) : string_copy(".");
    AUTO_FREE char *word = shell_quote(folder);
    return fail(
        error, "%s is %s, which kubetape does not build; run `%s %s >manifests.yaml` and load that",
        path, recipe->what, recipe->command, word);
}
