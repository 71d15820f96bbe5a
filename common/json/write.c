#include "common/json/write.h"

#include "common/base/encoding.h"
#include "common/json/blocks.h"

#include <assert.h>

static size_t plain_length(struct text text)
{
    static const bool is_special[256] = {
        [0 ... ' ' - 1] = true, [0x80 ... 0xff] = true, ['"'] = true, ['\\'] = true,
        ['<'] = true,           ['>'] = true,           ['&'] = true};
    size_t length = 0;
    while (length < text.size && !is_special[(unsigned char)text.data[length]])
        length++;
    return length;
}

/* Writes the first character of `text`, which is not plain, and returns its length. */
static size_t escape(struct buffer *out, struct text text)
{
    static const char meanings[] = "\"\\\b\f\n\r\t", names[] = "\"\\bfnrt";
    unsigned char byte = (unsigned char)text.data[0];
    const char *meaning = byte ? strchr(meanings, byte) : NULL;
    uint32_t point;
    size_t length = byte < 0x80 ? 1 : utf8_decode(text, &point);
    if (meaning)
        buffer_append(out, (struct text){(char[]){'\\', names[meaning - meanings]}, 2});
    else if (byte < 0x80)
        buffer_printf(out, "\\u%04x", byte);
    else if (length)
        buffer_append(out, (struct text){text.data, length});
    else
        buffer_add(out, UTF8_REPLACEMENT);
    return MAX(length, 1);
}

void json_escape(struct buffer *out, struct text string)
{
    while (string.size) {
        size_t length = plain_length(string);
        if (length)
            buffer_append(out, (struct text){string.data, length});
        else
            length = escape(out, string);
        string = text_from(string, length);
    }
}

void json_quote(struct buffer *out, struct text string)
{
    buffer_put(out, '"');
    json_escape(out, string);
    buffer_put(out, '"');
}

void json_vwrite(struct buffer *out, const char *format, va_list arguments)
{
    for (struct text rest = text_of(format); rest.size;) {
        if (rest.data[0] != '%') {
            size_t size = strcspn(rest.data, "%");
            char *room = buffer_reserve(out, size);
            for (size_t i = 0; i < size; i++)
                room[i] = (char)(rest.data[i] == '\'' ? '"' : rest.data[i]);
            buffer_commit(out, size);
            rest = text_from(rest, size);
        } else if (text_skip(&rest, "%s")) {
            json_quote(out, text_of(va_arg(arguments, const char *)));
        } else if (text_skip(&rest, "%.*s")) {
            size_t size = (size_t)va_arg(arguments, int);
            buffer_append(out, (struct text){va_arg(arguments, const char *), size});
        } else if (text_skip(&rest, "%d")) {
            buffer_printf(out, "%d", va_arg(arguments, int));
        } else if (text_skip(&rest, "%lld")) {
            buffer_printf(out, "%lld", va_arg(arguments, long long));
        } else {
            assert(text_starts(rest, "%f"));
            rest = text_from(rest, 2);
            buffer_printf(out, "%.3f", va_arg(arguments, double));
        }
    }
}

void json_write(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(out, format, arguments);
    va_end(arguments);
}

void json_comma(struct buffer *out)
{
    if (out->size && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
        buffer_put(out, ',');
}

void json_key(struct buffer *out, struct text key)
{
    json_comma(out);
    char *room = buffer_reserve(out, key.size + 3);
    room[0] = room[key.size + 1] = '"';
    room[key.size + 2] = ':';
    if (key.size)
        memcpy(room + 1, key.data, key.size);
    buffer_commit(out, key.size + 3);
}

/* Writes the string that starts `text` in our spelling, and returns the length that it had. */
static size_t respell(struct buffer *out, struct text text)
{
    size_t length = 1;
    while (length < text.size && text.data[length] != '"')
        length += text.data[length] == '\\' ? 2 : 1;
    length = MIN(length + 1, text.size);
    AUTO_BUFFER string = {0};
    json_unquote(&string, (struct text){text.data, length});
    json_quote(out, buffer_text(&string));
    return length;
}

/* How much of the front of `text` is compact already. */
static size_t compact_length(struct text text)
{
    size_t length = 0;
    for (; length < text.size && (unsigned char)text.data[length] > ' '; length++) {
        if (text.data[length] != '"')
            continue;
        size_t closer = length + 1;
        closer += plain_length((struct text){text.data + closer, text.size - closer});
        if (closer == text.size || text.data[closer] != '"')
            break;
        length = closer;
    }
    return length;
}

#ifdef JSON_BLOCKS
/* True only of JSON that is compact and in our spelling, as what an apiserver sends mostly is. */
JSON_BLOCKS static bool is_plainly_compact(struct text text)
{
    struct block block = {0};
    for (size_t done = 0; done < text.size; done += BLOCK) {
        block_read(&block, text.data + done, text.data + text.size);
        uint64_t usual =
            block_find(&block, '"') | block_find(&block, '\\') | block_find(&block, 'n');
        if (block_find_below(&block, ' ') | (block_find(&block, ' ') & ~block.inside) |
            block_find(&block, '<') | block_find(&block, '>') | block_find(&block, '&') |
            (block.escaped & ~usual))
            return false;
    }
    return true;
}
#endif

void json_compact(struct buffer *out, struct text value)
{
#ifdef JSON_BLOCKS
    if (value.size >= BLOCK && has_blocks() && is_plainly_compact(value)) {
        buffer_append(out, value);
        return;
    }
#endif
    buffer_reserve(out, value.size);
    while (value.size) {
        size_t length = compact_length(value);
        if (length)
            buffer_append(out, (struct text){value.data, length});
        else
            length = value.data[0] == '"' ? respell(out, value) : 1;
        value = text_from(value, length);
    }
}

static void replace_under(struct buffer *out, struct text object, struct text path,
                          struct text value)
{
    if (!path.size) {
        buffer_append(out, value);
        return;
    }
    struct text key = text_cut(&path, '.');
    bool found = false;
    buffer_put(out, '{');
    JSON_MEMBERS (member, object) {
        bool matches = text_equal(member.key, key);
        found |= matches;
        if (matches && !path.size && !value.size)
            continue;
        json_key(out, member.key);
        if (matches)
            replace_under(out, member.value, path, value);
        else
            buffer_append(out, member.value);
    }
    if (!found && value.size) {
        json_key(out, key);
        replace_under(out, NO_TEXT, path, value);
    }
    buffer_put(out, '}');
}

void json_replace(struct buffer *out, struct text object, const char *path, struct text value)
{
    struct text old = json_get(object, path);
    if (old.size && value.size) {
        size_t offset = (size_t)(old.data - object.data);
        buffer_append(out, (struct text){object.data, offset});
        buffer_append(out, value);
        buffer_append(out, text_from(object, offset + old.size));
    } else if (old.size || value.size) {
        replace_under(out, object, text_of(path), value);
    } else {
        buffer_append(out, object);
    }
}

void json_edit(struct buffer *object, const char *path, struct text value)
{
    struct buffer edited = {0};
    buffer_reserve(&edited, object->size + value.size + 64);
    json_replace(&edited, buffer_text(object), path, value);
    buffer_free(object);
    *object = edited;
}

void json_edit_string(struct buffer *object, const char *path, const char *string)
{
    AUTO_BUFFER quoted = {0};
    json_quote(&quoted, text_of(string));
    json_edit(object, path, buffer_text(&quoted));
}
