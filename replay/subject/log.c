#include "replay/subject/log.h"

#include "common/base/encoding.h"
#include "common/json/yaml.h"
#include "common/os/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TAIL_LINES = 3, TAIL_BYTES = 16 * 1024, TAIL_LINE_BYTES = 300 };
enum { LARGEST_DOCUMENT = 16 * 1024 * 1024 };

/* It adds nothing if that fails. A log may be a pipe or a terminal, which is left alone. */
static void read_tail(const char *path, struct buffer *tail)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t size = pread(file, buffer_reserve(tail, TAIL_BYTES), TAIL_BYTES,
                         MAX(status.st_size - TAIL_BYTES, 0));
    buffer_commit(tail, (size_t)MAX(size, 0));
    close(file);
}

static void write_line(struct buffer *out, struct text line)
{
    buffer_printf(out, "%.*s%s\n", TEXT_ARG(utf8_truncate(line, TAIL_LINE_BYTES)),
                  line.size > TAIL_LINE_BYTES ? "..." : "");
}

void log_write_tail(struct buffer *out, const char *path)
{
    AUTO_BUFFER tail = {0};
    read_tail(path, &tail);
    for (size_t i = 0; i < tail.size; i++)
        if (!tail.data[i])
            tail.data[i] = '\x1a'; /* SUB, since a NUL would end the string */
    struct text last[TAIL_LINES];
    size_t count = 0;
    TEXT_EACH (line, buffer_text(&tail), '\n')
        if (text_trim(line).size)
            last[count++ % TAIL_LINES] = text_trim(line);
    for (size_t i = count - MIN(count, TAIL_LINES); i < count; i++)
        write_line(out, last[i % TAIL_LINES]);
}

/* Notes whether the first document is of a kind that is known by two keys, and reads no further. */
static bool classify(void *is_known, struct text json, UNUSED struct error *error)
{
    static const char *const keys[][2] = {
        {"kind", "metadata"},        {"kind", "items"}, /* a manifest */
        {"kind", "current-context"}, {"clusters", "contexts"},
        {"users", "contexts"},                            /* a kubeconfig */
        {"role", "steps"},                                /* a scenario */
        {"outcome", "shards"},                            /* results */
        {"type", "object"},          {"kind", "auditID"}, /* what `tape import` reads */
    };
    ARRAY_EACH (pair, keys)
        *(bool *)is_known |= json_get(json, (*pair)[0]).size && json_get(json, (*pair)[1]).size;
    return false;
}

/* A subject may print anything, so this goes by what a log is not. */
static bool is_log(const char *path, struct text head)
{
    /* A tape, a program or an archive has a NUL by then. */
    enum { MAGIC_SIZE = 16 };
    if (memchr(head.data, '\0', MIN(head.size, MAGIC_SIZE)))
        return false;
    TEXT_EACH (start, TEXT("#!,<?xml,<!DOCTYPE,-----BEGIN"), ',')
        if (head.size >= start.size && text_equal((struct text){head.data, start.size}, start))
            return false;
    AUTO_FREE char *real = realpath(path, NULL);
    if (text_ends(text_of(real), ".log"))
        return true;
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > LARGEST_DOCUMENT)
        return true;
    AUTO_BUFFER text = {0};
    struct error ignored;
    bool is_known = false;
    if (file_read_text(path, &text, &ignored))
        yaml_each_document(path, buffer_text(&text), classify, &is_known, &ignored);
    return !is_known;
}

const struct outfile_kind log_file = {"a log", 0600, is_log};
