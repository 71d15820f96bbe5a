#include "common/os/file.h"

#include "common/base/encoding.h"
#include "common/os/interrupt.h"
#include "common/os/remove.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 64 * 1024, LARGEST_FILE = 1024 * 1024 * 1024 };

static bool fail_on(struct error *error, const char *action, const char *path)
{
    return fail(error, "cannot %s %s: %s", action, path, strerror(errno));
}

bool file_read(const char *path, struct buffer *out, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_on(error, "read", path);
    ssize_t size;
    do {
        size = read(descriptor, buffer_reserve(out, CHUNK), CHUNK);
        buffer_commit(out, (size_t)MAX(size, 0));
    } while ((size > 0 && out->size <= LARGEST_FILE) || (size < 0 && errno == EINTR));
    if (size > 0)
        errno = EFBIG;
    if (size != 0)
        fail_on(error, "read", path);
    close(descriptor);
    return size == 0;
}

static bool convert_utf16(struct buffer *out, struct text wide)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    size_t room = 2 * wide.size, left = room;
    char *from = (char *)wide.data, *to = buffer_reserve(out, room);
    bool ok = iconv(converter, &from, &wide.size, &to, &left) != (size_t)-1;
    buffer_commit(out, room - left);
    iconv_close(converter);
    return ok;
}

bool file_read_text(const char *path, struct buffer *out, struct error *error)
{
    AUTO_BUFFER raw = {0};
    if (!file_read(path, &raw, error))
        return false;
    struct text text = buffer_text(&raw);
    if (text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff")) {
        if (!convert_utf16(out, text))
            return fail(error, "%s: its UTF-16 is damaged", path);
        return true;
    }
    text_skip(&text, UTF8_BOM);
    buffer_append(out, text);
    return true;
}

bool file_read_lines(const char *path, struct buffer *out, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!file_read_text(path, &text, error))
        return false;
    for (struct text rest = buffer_text(&text); rest.size;) {
        if (text_skip(&rest, "\r\n") || text_skip(&rest, "\r")) {
            buffer_put(out, '\n');
        } else if (text_skip(&rest, "\xc2\xa0")) {
            buffer_put(out, ' ');
        } else if (!text_skip(&rest, UTF8_BOM)) {
            buffer_put(out, rest.data[0]);
            rest = text_from(rest, 1);
        }
    }
    return true;
}

static bool write_and_close(int descriptor, struct text contents)
{
    while (contents.size) {
        ssize_t written = write(descriptor, contents.data, contents.size);
        if (written < 0 && errno != EINTR)
            break;
        contents = text_from(contents, (size_t)MAX(written, 0));
    }
    return close(descriptor) == 0 && !contents.size;
}

bool file_is_stream(const char *path)
{
    struct text name = text_of(path);
    /* These stand for a descriptor, whatever the shell has opened as that. */
    if (text_in_list(name, "/dev/stdout,/dev/stderr") || text_starts(name, "/dev/fd/") ||
        (text_starts(name, "/proc/") && text_contains(name, "/fd/")))
        return true;
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

bool file_write(const char *path, struct text contents, unsigned mode, struct error *error)
{
    if (file_is_stream(path)) {
        int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        /* A reader that has had enough is no failure of ours. */
        if (descriptor >= 0 && (write_and_close(descriptor, contents) || errno == EPIPE))
            return true;
        return fail_on(error, "write", path);
    }
    INTERRUPTS_WAIT; /* or the temporary file would stay */
    AUTO_FREE char *temporary = string_format("%s.XXXXXX", path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return fail_on(error, "write", path);
    if (write_and_close(descriptor, contents) && chmod(temporary, mode) == 0 &&
        rename(temporary, path) == 0)
        return true;
    fail_on(error, "write", path);
    unlink(temporary);
    return false;
}

bool file_is_same(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_program(const char *path)
{
    return access(path, X_OK) == 0 && !file_is_folder(path);
}

char *path_find_program(const char *name)
{
    const char *folders = getenv("PATH");
    TEXT_EACH (folder, text_of(folders ? folders : "/bin:/usr/bin"), ':') {
        char *path = string_format("%.*s/%s", TEXT_ARG(folder.size ? folder : TEXT(".")), name);
        if (file_is_program(path))
            return path;
        free(path);
    }
    return NULL;
}

bool folder_create(const char *path, struct error *error)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *parent = text_copy((struct text){path, (size_t)(slash - path)});
        mkdir(parent, 0777); /* the last mkdir reports what went wrong */
    }
    if (mkdir(path, 0777) == 0 || (errno == EEXIST && file_is_folder(path)))
        return true;
    return fail_on(error, "create the folder", path);
}

char *folder_create_temporary(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    char *path = string_format("%s/kubetape-XXXXXX", parent && *parent ? parent : "/tmp");
    INTERRUPTS_WAIT;
    if (mkdtemp(path)) {
        interrupt_remove_path(path);
        return path;
    }
    fail_on(error, "create the folder", path);
    free(path);
    return NULL;
}

void folder_remove(const char *path)
{
    path_remove(path);
    interrupt_forget_path(path);
}

size_t document_extension(struct text path)
{
    TEXT_EACH (extension, TEXT(".yaml,.yml,.json"), ',')
        if (path.size >= extension.size && strncasecmp(path.data + path.size - extension.size,
                                                       extension.data, extension.size) == 0)
            return extension.size;
    return 0;
}

bool folder_list_documents(const char *path, string_list *files, struct error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return fail_on(error, "list", path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        if (!ok || entry->d_name[0] == '.')
            continue;
        const char *slash = text_ends(text_of(path), "/") ? "" : "/";
        AUTO_FREE char *child = string_format("%s%s%s", path, slash, entry->d_name);
        if (file_is_folder(child))
            ok = folder_list_documents(child, files, error);
        else if (document_extension(text_of(entry->d_name)))
            VECTOR_PUSH(files, string_copy(child));
    }
    free(entries);
    return ok;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_beside(const char *file, const char *path)
{
    int folder_size = path[0] == '/' ? 0 : (int)(path_name(file) - file);
    return string_format("%.*s%s", folder_size, file, path);
}
