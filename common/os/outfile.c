#include "common/os/outfile.h"

#include "common/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_SIZE = 64 * 1024 };

static bool read_head(const char *path, struct buffer *head, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size =
        descriptor < 0 ? -1 : read(descriptor, buffer_reserve(head, HEAD_SIZE), HEAD_SIZE);
    if (size < 0)
        error_set(error, "cannot tell whether %s may be replaced: %s", path, strerror(errno));
    else
        buffer_commit(head, (size_t)size);
    if (descriptor >= 0)
        close(descriptor);
    return size >= 0;
}

bool outfile_check(const struct outfile_kind *kind, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno == ENOENT)
            return true;
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    }
    if (S_ISDIR(status.st_mode))
        return fail(error, "cannot write %s: it is a folder", path);
    if (file_is_stream(path) || (S_ISREG(status.st_mode) && !status.st_size))
        return true;
    if (S_ISREG(status.st_mode)) {
        AUTO_BUFFER head = {0};
        if (!read_head(path, &head, error))
            return false;
        if (kind->recognises(path, buffer_text(&head)))
            return true;
    }
    return fail(error, "%s exists and is not %s, so it is left alone; move it, or write elsewhere",
                path, kind->name);
}

bool outfile_check_place(const struct outfile_kind *kind, const char *path, struct error *error)
{
    if (!outfile_check(kind, path, error))
        return false;
    AUTO_FREE char *folder = path_beside(path, ".");
    if (!file_is_stream(path) && access(folder, W_OK) != 0)
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    return true;
}

bool outfile_write(const struct outfile_kind *kind, const char *path, struct text contents,
                   struct error *error)
{
    return outfile_check(kind, path, error) && file_write(path, contents, kind->mode, error);
}

void outfile_remove(const struct outfile_kind *kind, const char *path)
{
    struct error ignored;
    if (!file_is_stream(path) && outfile_check(kind, path, &ignored))
        unlink(path);
}
