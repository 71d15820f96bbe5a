#include "replay/tapes/input.h"

#include "recorder/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

enum { CHUNK = 1024 * 1024 };

struct source {
    const char *path;
    int descriptor;
    struct buffer raw, text; /* what has been read, and that in UTF-8 */
    iconv_t converter;
    bool has_encoding, is_wide, has_ended;
    size_t line;
    long long bytes;
    struct progress progress;
};

static void source_free(struct source *source)
{
    if (source->descriptor > STDIN_FILENO)
        close(source->descriptor);
    if (source->is_wide)
        iconv_close(source->converter);
    buffer_free(&source->raw);
    buffer_free(&source->text);
    progress_clear(&source->progress);
}

/* PowerShell's ">" writes UTF-16. */
static bool find_encoding(struct source *source, struct error *error)
{
    struct text start = buffer_text(&source->raw);
    source->has_encoding = true;
    if (text_starts(start, "\x1f\x8b"))
        return fail(error, "%s is compressed; pipe it in: zcat FILE | kubetape tape import -",
                    source->path);
    if (text_starts(start, "\xff\xfe") || text_starts(start, "\xfe\xff")) {
        source->converter = iconv_open("UTF-8", "UTF-16");
        source->is_wide = (intptr_t)source->converter != -1;
        return source->is_wide || fail(error, "%s is UTF-16; convert it to UTF-8", source->path);
    }
    return true;
}

static bool decode(struct source *source, struct error *error)
{
    struct buffer *raw = &source->raw;
    if (!source->is_wide) {
        buffer_append(&source->text, buffer_text(raw));
        buffer_truncate(raw, 0);
        return true;
    }
    size_t unread = raw->size, room = 2 * raw->size, left = room;
    char *from = raw->data, *to = buffer_reserve(&source->text, room);
    bool ok = iconv(source->converter, &from, &unread, &to, &left) != (size_t)-1 ||
              (errno == EINVAL && !source->has_ended);
    buffer_commit(&source->text, room - left);
    buffer_consume(raw, raw->size - unread);
    return ok || fail(error, "%s: its UTF-16 is damaged", source->path);
}

/* Twice as much as there is, so that a huge value is not parsed over and over. */
static bool read_more(struct source *source, struct error *error)
{
    size_t goal = 2 * source->text.size + 1;
    while (!source->has_ended && source->text.size < goal) {
        ssize_t size = read(source->descriptor, buffer_reserve(&source->raw, CHUNK), CHUNK);
        if (size < 0 && errno != EINTR)
            return fail(error, "cannot read %s: %s", source->path, strerror(errno));
        buffer_commit(&source->raw, (size_t)MAX(size, 0));
        source->bytes += MAX(size, 0);
        source->has_ended = size == 0;
        progress_tell(&source->progress, "importing: %lld MB so far", source->bytes >> 20);
        if (source->raw.size < 2 && !source->has_encoding && !source->has_ended)
            continue;
        if ((!source->has_encoding && !find_encoding(source, error)) || !decode(source, error))
            return false;
    }
    return true;
}

static void count_lines(struct source *source, const char *from, const char *to)
{
    for (; (from = memchr(from, '\n', (size_t)(to - from))); from++)
        source->line++;
}

/* Visits the whole values that are in hand. A value never breaks off inside a line's last word. */
static bool take_values(struct source *source, document_visitor *visit, void *context,
                        struct error *error)
{
    struct text rest = buffer_text(&source->text);
    const char *last_break = memrchr(rest.data, '\n', rest.size), *counted = rest.data;
    if (!source->has_ended)
        rest.size = last_break ? (size_t)(last_break - rest.data) : 0;
    AUTO_BUFFER compact = {0};
    for (;;) {
        /* Files that were joined have a byte order mark each. */
        while (text_skip(&rest, "\xef\xbb\xbf") || text_skip(&rest, "\n") ||
               text_skip(&rest, "\r") || text_skip(&rest, " ") || text_skip(&rest, "\t"))
            continue;
        count_lines(source, counted, rest.data);
        counted = rest.data;
        struct text value;
        bool is_empty = !rest.size, is_valid = !is_empty && json_take(&rest, &value, error);
        if (is_empty || (!is_valid && !rest.size && !source->has_ended))
            break;
        if (!is_valid) {
            count_lines(source, counted, rest.size ? rest.data : counted);
            return fail_within(error, "%s:%zu", source->path, source->line);
        }
        buffer_truncate(&compact, 0);
        json_compact(&compact, value);
        if (!visit(context, buffer_text(&compact), error))
            return fail_within(error, "%s:%zu", source->path, source->line);
    }
    buffer_consume(&source->text, (size_t)(counted - buffer_string(&source->text)));
    return true;
}

bool input_each_value(const char *path, document_visitor *visit, void *context, struct error *error)
{
    SCOPED(source_free) struct source source = {.path = path, .line = 1};
    source.descriptor = string_equal(path, "-") ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (source.descriptor < 0)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    while (!source.has_ended)
        if (!read_more(&source, error) || !take_values(&source, visit, context, error))
            return false;
    return true;
}
