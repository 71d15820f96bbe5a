#include "replay/subject/log.h"

#include "common/encoding.h"
#include "common/json/write.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TAIL_LINES = 3, TAIL_BYTES = 16 * 1024, TAIL_LINE_BYTES = 300 };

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

static void write_line(struct buffer *json, struct text line)
{
    AUTO_BUFFER brief = {0};
    buffer_append(&brief, utf8_truncate(line, TAIL_LINE_BYTES));
    if (line.size > TAIL_LINE_BYTES)
        buffer_add(&brief, "...");
    json_comma(json);
    json_quote(json, buffer_text(&brief));
}

void log_write_tail(struct buffer *json, const char *path)
{
    AUTO_BUFFER tail = {0};
    read_tail(path, &tail);
    struct text last[TAIL_LINES];
    size_t count = 0;
    TEXT_EACH (line, buffer_text(&tail), '\n')
        if (text_trim(line).size)
            last[count++ % TAIL_LINES] = text_trim(line);
    buffer_put(json, '[');
    for (size_t i = count - MIN(count, TAIL_LINES); i < count; i++)
        write_line(json, last[i % TAIL_LINES]);
    buffer_put(json, ']');
}
