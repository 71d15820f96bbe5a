#include "common/base/printable.h"

#include "common/base/encoding.h"

/* Unicode's Cc, Zl, Zp and Bidi_Control, the byte order mark, and the two that XML 1.0 forbids. */
static const struct {
    uint32_t first, last;
} unprintable[] = {{0x00, 0x08},     {0x0a, 0x1f},     {0x7f, 0x9f},
                   {0x061c, 0x061c}, {0x200e, 0x200f}, {0x2028, 0x202e},
                   {0x2066, 0x2069}, {0xfeff, 0xfeff}, {0xfffe, 0xffff}};

static bool is_printable_point(uint32_t point)
{
    ARRAY_EACH (range, unprintable)
        if (point >= range->first && point <= range->last)
            return false;
    return true;
}

/* How much of the front of `text` may stay as it is. */
static size_t printable_length(struct text text)
{
    size_t length = 0;
    while (length < text.size) {
        if (text.data[length] >= ' ' && text.data[length] <= '~') {
            length++;
            continue;
        }
        uint32_t point;
        size_t size = utf8_decode(text_from(text, length), &point);
        if (!size || !is_printable_point(point))
            break;
        length += size;
    }
    return length;
}

/* Spells the first character of `text`, and returns its length. */
static size_t escape(struct buffer *out, struct text text)
{
    uint32_t point;
    size_t size = utf8_decode(text, &point);
    if (!size)
        buffer_add(out, UTF8_REPLACEMENT);
    else if (point == '\n')
        buffer_add(out, "\\n");
    else if (point == '\r')
        buffer_add(out, "\\r");
    else
        buffer_printf(out, "\\u%04x", point);
    return MAX(size, 1);
}

bool is_printable(struct text text)
{
    return printable_length(text) == text.size;
}

void printable_append(struct buffer *out, struct text text)
{
    while (text.size) {
        size_t length = printable_length(text);
        if (length)
            buffer_append(out, (struct text){text.data, length});
        else
            length = escape(out, text);
        text = text_from(text, length);
    }
}

void printable_append_lines(struct buffer *out, struct text text)
{
    printable_append(out, text_cut(&text, '\n'));
    while (text.data) {
        buffer_put(out, '\n');
        printable_append(out, text_cut(&text, '\n'));
    }
}

void printable_vline(struct buffer *out, const char *format, va_list arguments)
{
    AUTO_BUFFER line = {0};
    buffer_vprintf(&line, format, arguments);
    printable_append(out, buffer_text(&line));
    buffer_put(out, '\n');
}

void printable_line(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printable_vline(out, format, arguments);
    va_end(arguments);
}
