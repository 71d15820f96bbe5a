#include "replay/envtest/assets.h"

#include "common/base/encoding.h"
#include "common/base/random.h"
#include "common/os/file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

/* The caller frees it. NULL on failure. */
static char *cache_folder(struct error *error)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (text_starts(text_of(cache), "/"))
        return string_format("%s/kubetape/envtest", cache);
    if (text_starts(text_of(home), "/"))
        return string_format("%s/.cache/kubetape/envtest", home);
    error_set(error, "there is no place for the folder; set XDG_CACHE_HOME or HOME");
    return NULL;
}

static void add_word(struct buffer *command, const char *word)
{
    AUTO_FREE char *quoted = shell_quote(word);
    buffer_printf(command, "%s ", quoted);
}

/* A script that is there already is left alone, since another test may be starting it. */
static bool write_script(const char *folder, const char *name, const char *command,
                         const char *more, struct error *error)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    AUTO_FREE char *script = string_format("#!/bin/sh\nexec %s%s \"$@\"\n", command, more);
    AUTO_BUFFER present = {0};
    struct error ignored;
    if (file_read(path, &present, &ignored) && text_is(buffer_text(&present), script))
        return true;
    return file_write(path, text_of(script), 0755, error);
}

/* The kubectl of $PATH, unless that is one of these scripts. The caller frees it. */
static char *find_kubectl(const char *cache)
{
    AUTO_FREE char *found = path_find_program("kubectl");
    return found && *found == '/' && !text_starts(text_of(found), cache) ? string_copy(found)
                                                                         : NULL;
}

char *assets_make(const string_list *arguments, struct error *error)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    struct stat status;
    if (!program || stat(program, &status) != 0) {
        error_set(error, "cannot find kubetape's own file: %s", strerror(errno));
        return NULL;
    }
    AUTO_FREE char *cache = cache_folder(error);
    if (!cache)
        return NULL;
    AUTO_BUFFER command = {0}, kubectl = {0};
    add_word(&command, program);
    add_word(&command, "stand-in");
    VECTOR_EACH (argument, arguments)
        add_word(&command, *argument);
    uint64_t hash = random_mix_text((uint64_t)status.st_mtime, buffer_text(&command));
    AUTO_FREE char *folder = string_format("%s/%016" PRIx64, cache, hash);
    AUTO_FREE char *found = find_kubectl(cache);
    if (found)
        add_word(&kubectl, found);
    bool ok = folder_create(folder, error) &&
              write_script(folder, "kube-apiserver", command.data, "-- kube-apiserver", error) &&
              write_script(folder, "etcd", command.data, "-- etcd", error) &&
              (!found || write_script(folder, "kubectl", kubectl.data, "", error));
    return ok ? string_copy(folder) : NULL;
}
