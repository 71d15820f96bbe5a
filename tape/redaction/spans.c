#include "tape/redaction/spans.h"

#include <assert.h>

enum { LONGEST_PROSE_WORD = 15 };

bool starts_with_digest(struct text text)
{
    return text_in_list(first_word(head(text, WINDOW)), "sha1,sha256,sha384,sha512");
}

bool starts_with_quote(struct text text)
{
    return starts_with_any(skip_any(head(text, WINDOW), "\\"), QUOTES);
}

struct text quoted_value(struct text text)
{
    struct text inside = skip_any(text, "\\");
    size_t escapes = text.size - inside.size;
    assert(starts_with_any(inside, QUOTES));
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
        size += text.data[size] == '\\' && starts_with_any(next, " \n");
    }
    return trim_end(head(text, size), BLANKS "\n.,;)}\\");
}

/* Whether a shell's word goes on with `text`. A quote there may instead close something else. */
static bool continues_word(struct text text)
{
    if (starts_with_any(text, "\"'"))
        return text.size > 1 && !starts_with_any(text_from(text, 1), SPACES ",;:)]}");
    return text_starts(text, "\\'") || text_starts(text, "$") ||
           (text.size && isalnum((unsigned char)text.data[0]));
}

/* With its quotes, as in $'a b' and 'it'\''s'. */
static struct text shell_word(struct text text)
{
    struct text rest = text;
    do {
        if (starts_with_any(rest, "\"'"))
            rest = text_from(after(rest, quoted_value(rest)), 1);
        else if (text_starts(rest, "\\"))
            rest = text_from(rest, 2);
        else
            rest = text_from(rest, 1);
    } while (continues_word(rest) || starts_with_any(rest, "!#%*+-./=?@^_~"));
    return between(text.data, rest.data);
}

/* The lines of the here-document that `text` starts after its "<<". */
static struct text here_document(struct text text)
{
    struct text mark = first_word(skip_any(text, "-~" QUOTES));
    struct text rest = text;
    text_cut(&rest, '\n');
    struct text body = NO_TEXT;
    while (rest.size) {
        struct text line = text_trim(text_cut(&rest, '\n'));
        if (text_equal(line, mark))
            break;
        if (line.size)
            body = between(body.data ? body.data : line.data, line.data + line.size);
    }
    return body;
}

static bool starts_here_document(struct text text)
{
    struct text window = head(text, WINDOW);
    if (!text_skip(&window, "<<"))
        return false;
    struct text mark = first_word(skip_any(window, "-~" QUOTES));
    return mark.size && starts_with_any(skip_any(after(window, mark), QUOTES BLANKS), "\r\n");
}

/* What is inside "{a;b}", where "}}" is a brace; or nothing, if `text` starts otherwise. */
static struct text braced_value(struct text text)
{
    struct text inside = head(text, WINDOW);
    if (text_starts(inside, "{{") || !text_skip(&inside, "{"))
        return NO_TEXT;
    struct text rest = after(inside, until_any(inside, "}\n"));
    while (text_skip(&rest, "}}"))
        rest = after(rest, until_any(rest, "}\n"));
    struct text value = between(inside.data, rest.data);
    bool is_closed =
        text_skip(&rest, "}") && (!rest.size || starts_with_any(rest, ";" SPACES QUOTES));
    return is_closed ? value : NO_TEXT;
}

/* A bare value, and the quoted part that starts within it, as in a"b c". */
static struct text partly_quoted_value(struct text text, const char *stops)
{
    struct text bare = bare_value(text, stops);
    struct text quoted = after(text, until_any(bare, "\"'"));
    if (quoted.data == bare.data + bare.size)
        return bare;
    struct text line = until_any(head(quoted, WINDOW), "\n");
    struct text closing = after(line, quoted_value(line));
    if (!closing.size || closing.data < bare.data + bare.size)
        return bare;
    return between(text.data, after(text, shell_word(quoted)).data);
}

struct text value_at(struct text text, const char *stops)
{
    if (text_starts(text, "$'"))
        return shell_word(text);
    if (starts_here_document(text))
        return here_document(text_from(text, 2));
    struct text braced = braced_value(text);
    if (braced.size)
        return braced;
    if (!starts_with_quote(text))
        return partly_quoted_value(text, stops);
    struct text inside = quoted_value(text);
    bool has_more_parts = starts_with_any(text, "\"'") && inside.data == text.data + 1 &&
                          continues_word(text_from(after(text, inside), 1));
    return has_more_parts ? shell_word(text) : inside;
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
