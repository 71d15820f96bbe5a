#include "tape/format/rescue.h"

#include "common/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

bool open_file_is_at(int descriptor, const char *path)
{
    struct stat named, opened;
    if (stat(path, &named) != 0)
        return errno != ENOENT && errno != ENOTDIR;
    return fstat(descriptor, &opened) == 0 && named.st_ino == opened.st_ino;
}

char *open_file_locate(int descriptor)
{
    AUTO_FREE char *link = string_format("/proc/self/fd/%d", descriptor);
    AUTO_FREE char *path = realpath(link, NULL);
    /* NFS keeps a deleted file under such a name until it is closed. */
    if (!path || !open_file_is_at(descriptor, path) ||
        text_starts(text_of(path_name(path)), ".nfs"))
        return NULL;
    return string_copy(path);
}

static bool copy_contents(int from, int to)
{
    enum { MOST_AT_ONCE = 1 << 30 };
    off_t offset = 0;
    ssize_t copied;
    do
        copied = sendfile(to, from, &offset, MOST_AT_ONCE);
    while (copied > 0);
    return copied == 0 && fsync(to) == 0;
}

static char *copy_to_new_file(int descriptor, const char *stem, struct error *error)
{
    AUTO_FREE char *path = string_format("%s.rescued-XXXXXX", stem);
    int copy = mkostemp(path, O_CLOEXEC);
    if (copy < 0) {
        error_set(error, "cannot create a file beside %s: %s", stem, strerror(errno));
        return NULL;
    }
    bool is_copied = copy_contents(descriptor, copy);
    if (!is_copied) {
        error_set(error, "cannot write %s: %s", path, strerror(errno));
        unlink(path);
    }
    close(copy);
    return is_copied ? string_copy(path) : NULL;
}

char *open_file_rescue(int descriptor, const char *path, struct error *error)
{
    char *copy = copy_to_new_file(descriptor, path, error);
    if (copy)
        return copy;
    const char *folder = getenv("TMPDIR");
    AUTO_FREE char *stem =
        string_format("%s/%s", folder && *folder ? folder : "/tmp", path_name(path));
    return copy_to_new_file(descriptor, stem, error);
}
