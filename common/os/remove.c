#include "common/os/remove.h"

#include "common/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void remove_entry(int parent, const char *name, dev_t device, int depth)
{
    enum { DEEPEST = 256 };
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 || depth > DEEPEST)
        return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    /* What is mounted inside it is not ours. */
    bool is_ours = fstat(folder, &status) == 0 && (!depth || status.st_dev == device);
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size; is_ours && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            at += entry->d_reclen;
            if (!string_equal(entry->d_name, ".") && !string_equal(entry->d_name, ".."))
                remove_entry(folder, entry->d_name, status.st_dev, depth + 1);
        }
    }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void path_remove(const char *path)
{
    remove_entry(AT_FDCWD, path, 0, 0);
}
