#include "tape/commands/import/input.h"

#include "tape/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define GZIP_MAGIC "\x1f\x8b"
#define MIXED_GZIP "only a part of it is gzip; pipe it in: zcat -f FILE... | kubetape tape import -"

enum { CHUNK = 1024 * 1024, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct source {
    const char *path;
    int descriptor;
    struct buffer file, raw, text; /* what has been read, that unpacked, and that in UTF-8 */
    z_stream inflater;
    bool has_begun, is_packed, is_read;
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
    if (source->is_packed)
        inflateEnd(&source->inflater);
    buffer_free(&source->file);
    buffer_free(&source->raw);
    buffer_free(&source->text);
    progress_clear(&source->progress);
}

/* PowerShell's ">" writes UTF-16. */
static bool find_encoding(struct source *source, struct error *error)
{
    struct text start = buffer_text(&source->raw);
    source->has_encoding = true;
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

static bool read_chunk(struct source *source, struct error *error)
{
    ssize_t size = read(source->descriptor, buffer_reserve(&source->file, CHUNK), CHUNK);
    if (size < 0 && errno != EINTR)
        return fail(error, "cannot read %s: %s", source->path, strerror(errno));
    buffer_commit(&source->file, (size_t)MAX(size, 0));
    source->bytes += MAX(size, 0);
    source->is_read = size == 0;
    progress_tell(&source->progress, "importing: %lld MB so far", source->bytes >> 20);
    return true;
}

/* zlib's gzread would drop in silence what follows the last member. */
static bool inflate_chunk(struct source *source, struct error *error)
{
    z_stream *stream = &source->inflater;
    stream->next_in = (Bytef *)source->file.data;
    stream->avail_in = (uInt)source->file.size;
    stream->next_out = (Bytef *)buffer_reserve(&source->raw, CHUNK);
    stream->avail_out = CHUNK;
    int result = inflate(stream, Z_NO_FLUSH);
    buffer_commit(&source->raw, CHUNK - stream->avail_out);
    buffer_consume(&source->file, source->file.size - stream->avail_in);
    if (result == Z_STREAM_END)
        inflateReset(stream); /* files that were joined are a member each */
    if (result == Z_OK || result == Z_STREAM_END || (result == Z_BUF_ERROR && !source->is_read))
        return true;
    if (result != Z_BUF_ERROR && !stream->total_out)
        return fail(error, "%s: " MIXED_GZIP, source->path);
    return fail(error,
                "%s: its gzip is %s; `zcat FILE | kubetape tape import -` imports what is "
                "left of it",
                source->path, result == Z_BUF_ERROR ? "cut short" : "damaged");
}

/* Moves some of the file to `raw`. */
static bool unpack(struct source *source, struct error *error)
{
    while (!source->is_read && source->file.size < strlen(GZIP_MAGIC))
        if (!read_chunk(source, error))
            return false;
    if (!source->has_begun && text_starts(buffer_text(&source->file), GZIP_MAGIC)) {
        source->is_packed = inflateInit2(&source->inflater, GZIP_WINDOW_BITS) == Z_OK;
        if (!source->is_packed)
            return fail(error, "cannot unpack %s", source->path);
    }
    source->has_begun = true;
    source->has_ended = source->is_read && !source->file.size && !source->inflater.total_in;
    if (source->is_packed)
        return source->has_ended || inflate_chunk(source, error);
    buffer_append(&source->raw, buffer_text(&source->file));
    buffer_truncate(&source->file, 0);
    return true;
}

/* Twice as much as there is, so that a huge value is not parsed over and over. */
static bool read_more(struct source *source, struct error *error)
{
    size_t goal = 2 * source->text.size + 1;
    while (!source->has_ended && source->text.size < goal) {
        if (!unpack(source, error))
            return false;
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

static struct text first_line(struct text text)
{
    return text_cut(&text, '\n');
}

/* Takes a value that can stand by itself, and not the first word or the tail of another line. */
static bool take_value(struct text *rest, struct text *value, struct error *error)
{
    if (!json_take(rest, value, error))
        return false;
    const char *end = value->data + value->size;
    bool ends_line = !rest->size || memchr(end, '\n', (size_t)(rest->data - end));
    bool is_container = json_kind(*value) == JSON_OBJECT || json_kind(*value) == JSON_ARRAY;
    if (ends_line || (is_container && (text_starts(*rest, "{") || text_starts(*rest, "[") ||
                                       text_starts(*rest, BYTE_ORDER_MARK))))
        return true;
    return fail(error, "invalid character after the top-level value");
}

static bool begins_indented_value(struct text text)
{
    struct text line = text_trim(text_cut(&text, '\n'));
    return text_is(line, "[") ||
           ((text_starts(line, "{") || text_starts(line, "[")) &&
            (text_starts(text, " ") || text_starts(text, "\t") || text_starts(text, "\"")));
}

/* Visits the whole values that are in hand. A value never breaks off inside a line's last word. */
static bool take_values(struct source *source, const struct input_visitor *visitor,
                        struct error *error)
{
    struct text rest = buffer_text(&source->text);
    const char *last_break = memrchr(rest.data, '\n', rest.size), *counted = rest.data;
    if (!source->has_ended)
        rest.size = last_break ? (size_t)(last_break - rest.data) : 0;
    AUTO_BUFFER compact = {0};
    for (;;) {
        /* Files that were joined have a byte order mark each. */
        while (text_skip(&rest, BYTE_ORDER_MARK) || text_skip(&rest, "\n") ||
               text_skip(&rest, "\r") || text_skip(&rest, " ") || text_skip(&rest, "\t"))
            continue;
        count_lines(source, counted, rest.data);
        counted = rest.data;
        if (!rest.size)
            break;
        struct text start = rest, value;
        bool ok = take_value(&rest, &value, error);
        if (ok) {
            buffer_truncate(&compact, 0);
            json_compact(&compact, value);
            ok = visitor->on_value(visitor->context, buffer_text(&compact), error);
        } else if (!rest.size && !source->has_ended) {
            break;
        } else if (begins_indented_value(start)) {
            count_lines(source, counted, rest.size ? rest.data : counted);
        } else if (memmem(start.data, first_line(start).size, GZIP_MAGIC "\x08", 3)) {
            error_set(error, MIXED_GZIP);
        } else {
            struct text line = first_line(start);
            rest = text_from(start, line.size);
            ok = visitor->on_line(visitor->context, text_trim(line), source->line, error);
        }
        if (!ok)
            return fail_within(error, "%s:%zu", source->path, source->line);
    }
    buffer_consume(&source->text, (size_t)(counted - buffer_string(&source->text)));
    return true;
}

bool input_read(const char *path, const struct input_visitor *visitor, struct error *error)
{
    SCOPED(source_free) struct source source = {.path = path, .line = 1};
    source.descriptor = string_equal(path, "-") ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (source.descriptor < 0)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    while (!source.has_ended)
        if (!read_more(&source, error) || !take_values(&source, visitor, error))
            return false;
    return true;
}
