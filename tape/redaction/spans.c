#include "tape/redaction/spans.h"

enum { LONGEST_PROSE_WORD = 15 };

bool starts_with_quote(struct text text)
{
    return starts_with_any(skip_any(head(text, WINDOW), "\\"), QUOTES);
}

struct text quoted_value(struct text text)
{
    struct text inside = skip_any(text, "\\");
    size_t escapes = text.size - inside.size;
    char quote = inside.data[0];
    const char triple[] = {quote, quote, quote, '\0'};
    if (text_skip(&inside, triple))
        return until(inside, triple);
    inside = text_from(inside, 1);
    size_t backslashes = 0;
    for (size_t i = 0; i < inside.size; i++) {
        if (inside.data[i] == quote && backslashes % (2 * escapes + 2) == escapes) {
            if (!text_starts(text_from(inside, i), "''"))
                return head(inside, i - escapes);
            i++; /* YAML and SQL double a quote to escape it */
        }
        backslashes = inside.data[i] == '\\' ? backslashes + 1 : 0;
    }
    return inside;
}

struct text bare_value(struct text text, const char *stops)
{
    size_t size = 0;
    for (; size < text.size && !is_one_of(text.data[size], stops); size++) {
        struct text next = text_from(text, size + 1);
        if (is_one_of(text.data[size], QUOTES) &&
            (!next.size || starts_with_any(next, SPACES ",;:)]}")))
            break;
        size += text.data[size] == '\\' && starts_with_any(next, " ");
    }
    return trim_end(head(text, size), BLANKS ".,;)}\\");
}

struct text value_at(struct text text, const char *stops)
{
    return starts_with_quote(text) ? quoted_value(text) : bare_value(text, stops);
}

bool starts_with_prose(struct text text)
{
    struct text word = trim_end(bare_value(head(text, WINDOW), SPACES), ".:!?");
    for (size_t i = 0; i < word.size; i++)
        if (!(i ? islower((unsigned char)word.data[i]) : isalpha((unsigned char)word.data[i])))
            return false;
    return word.size <= LONGEST_PROSE_WORD && !starts_with_quote(text);
}

bool is_last_word(struct text text)
{
    struct text window = head(text, WINDOW);
    return !starts_with_any(after(window, bare_value(window, SPACES)), BLANKS);
}

struct text indented_block(struct text text, size_t column)
{
    struct text rest = text;
    text_cut(&rest, '\n');
    struct text block = NO_TEXT;
    while (rest.size) {
        struct text line = text_cut(&rest, '\n');
        struct text content = text_trim(line);
        if (!content.size)
            continue;
        size_t indent = (size_t)(content.data - line.data) + text_starts(content, "- ");
        if (indent <= column)
            break;
        block = between(block.data ? block.data : content.data, content.data + content.size);
    }
    return block;
}
