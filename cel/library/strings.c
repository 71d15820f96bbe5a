/* The functions of strings. Their indices count characters, not bytes. */
#include "cel/library/overload.h"

#include <ctype.h>
#include <inttypes.h>

/* The offset of `part` in `string`, from the offset `from` on; or SIZE_MAX. */
static size_t search(struct text string, size_t from, struct text part)
{
    const char *found = memmem(string.data + from, string.size - from, part.data, part.size);
    return found ? (size_t)(found - string.data) : SIZE_MAX;
}

static size_t first_size(struct text string)
{
    uint32_t point;
    return string.size ? cel_next_point(string, &point) : 0;
}

static struct cel_value part_of(struct text string, size_t start, size_t end)
{
    return cel_string((struct text){string.data + start, end - start});
}

/* The offset of the character with this index, which may be the end; or SIZE_MAX. */
static size_t offset_of(struct cel_run *run, struct text string, int64_t index)
{
    size_t offset = 0;
    for (; index > 0 && offset < string.size; index--)
        offset += first_size(text_from(string, offset));
    cel_work(run, offset);
    return index ? SIZE_MAX : offset;
}

static struct cel_value out_of_range(struct cel_run *run, int64_t index)
{
    return cel_error(run, "index out of range: %" PRId64, index);
}

static struct cel_value contains(const struct cel_call *call)
{
    cel_work(call->run, call->args[0].text.size);
    return cel_bool(search(call->args[0].text, 0, call->args[1].text) != SIZE_MAX);
}

static struct cel_value has_affix(const struct cel_call *call)
{
    struct text string = call->args[0].text, affix = call->args[1].text;
    if (affix.size > string.size)
        return cel_bool(false);
    size_t start = call->variant ? string.size - affix.size : 0;
    cel_work(call->run, affix.size / 8);
    return cel_bool(text_equal((struct text){string.data + start, affix.size}, affix));
}

static struct cel_value char_at(const struct cel_call *call)
{
    struct text string = call->args[0].text;
    size_t offset = offset_of(call->run, string, call->args[1].integer);
    if (offset == SIZE_MAX)
        return out_of_range(call->run, call->args[1].integer);
    return part_of(string, offset, offset + first_size(text_from(string, offset)));
}

static struct cel_value index_at(struct text string, size_t offset)
{
    return cel_int(
        offset == SIZE_MAX ? -1 : (int64_t)cel_count_points((struct text){string.data, offset}));
}

static struct cel_value index_of(const struct cel_call *call)
{
    struct text string = call->args[0].text, part = call->args[1].text;
    int64_t from = call->count > 2 ? call->args[2].integer : 0;
    if (!part.size)
        return cel_int(from);
    if (from < 0)
        return out_of_range(call->run, from);
    size_t offset = offset_of(call->run, string, from);
    return index_at(string, offset == SIZE_MAX ? offset : search(string, offset, part));
}

static struct cel_value last_index_of(const struct cel_call *call)
{
    struct text string = call->args[0].text, part = call->args[1].text;
    size_t offset = string.size;
    if (call->count > 2) {
        int64_t from = call->args[2].integer;
        if (!part.size)
            return cel_int(from);
        if (from < 0)
            return out_of_range(call->run, from);
        offset = offset_of(call->run, string, from);
        if (offset >= string.size)
            return cel_int(-1);
    }
    if (part.size > string.size)
        return cel_int(-1);
    offset = MIN(offset, string.size - part.size);
    while (offset != SIZE_MAX && cel_work(call->run, 1 + part.size / 16) &&
           !text_equal((struct text){string.data + offset, part.size}, part))
        offset--;
    return index_at(string, offset);
}

static struct cel_value change_case(const struct cel_call *call)
{
    struct buffer out = {0};
    buffer_append(&out, call->args[0].text);
    for (size_t i = 0; i < out.size; i++) {
        unsigned char letter = (unsigned char)out.data[i];
        out.data[i] = (char)(call->variant ? toupper(letter) : tolower(letter));
    }
    return cel_take_string(call->run, &out);
}

/* The limit that a call has as its argument `index`, if it has one. */
static uint64_t limit_of(const struct cel_call *call, size_t index)
{
    return call->count > index && call->args[index].integer >= 0 ? call->args[index].natural
                                                                 : UINT64_MAX;
}

/* An empty string is found before each character, and at the end. */
static struct cel_value replace(const struct cel_call *call)
{
    struct text rest = call->args[0].text, old = call->args[1].text, new = call->args[2].text;
    AUTO_BUFFER out = {0};
    for (uint64_t left = limit_of(call, 3), count = 0; left; left--, count++) {
        size_t offset = old.size ? search(rest, 0, old) : count ? first_size(rest) : 0;
        if (offset == SIZE_MAX || (count && !rest.size))
            break;
        if (!cel_may_hold(call->run, out.size))
            return CEL_EXHAUSTED;
        buffer_append(&out, (struct text){rest.data, offset});
        buffer_append(&out, new);
        rest = text_from(rest, offset + old.size);
    }
    buffer_append(&out, rest);
    return cel_take_string(call->run, &out);
}

static struct cel_value split(const struct cel_call *call)
{
    struct text rest = call->args[0].text, separator = call->args[1].text;
    struct cel_value parts = CEL_EMPTY_LIST;
    uint64_t most = limit_of(call, 2);
    while (parts.count < most && (separator.size || rest.size) && cel_work(call->run, 1)) {
        size_t end = separator.size ? search(rest, 0, separator) : first_size(rest);
        bool is_last = end == SIZE_MAX || parts.count + 1 == most;
        cel_list_push(call->run, &parts, part_of(rest, 0, is_last ? rest.size : end));
        if (is_last)
            break;
        rest = text_from(rest, end + separator.size);
    }
    return parts;
}

static struct cel_value substring(const struct cel_call *call)
{
    struct text string = call->args[0].text;
    int64_t from = call->args[1].integer, to = call->count > 2 ? call->args[2].integer : from;
    if (from > to)
        return cel_error(call->run, "invalid substring range. start: %" PRId64 ", end: %" PRId64,
                         from, to);
    size_t start = offset_of(call->run, string, from);
    size_t end = call->count > 2 ? offset_of(call->run, string, to) : string.size;
    if (start == SIZE_MAX || end == SIZE_MAX)
        return out_of_range(call->run, start == SIZE_MAX ? from : to);
    return part_of(string, start, end);
}

/* Unicode's property White_Space. */
static bool is_space(uint32_t point)
{
    return (point >= '\t' && point <= '\r') || point == ' ' || point == 0x85 || point == 0xa0 ||
           point == 0x1680 || (point >= 0x2000 && point <= 0x200a) || point == 0x2028 ||
           point == 0x2029 || point == 0x202f || point == 0x205f || point == 0x3000;
}

static struct cel_value trim(const struct cel_call *call)
{
    struct text string = call->args[0].text;
    size_t start = 0, end = 0;
    for (size_t offset = 0; offset < string.size;) {
        uint32_t point;
        size_t size = cel_next_point(text_from(string, offset), &point);
        if (!is_space(point)) {
            start = end ? start : offset;
            end = offset + size;
        }
        offset += size;
    }
    return part_of(string, start, end);
}

static struct cel_value join(const struct cel_call *call)
{
    AUTO_BUFFER out = {0};
    CEL_EACH (each, call->run, call->args[0]) {
        if (each.value.kind != CEL_STRING)
            return cel_error(call->run, "join: invalid input: %s", cel_kind_name(each.value.kind));
        if (call->count > 1 && each.key.integer)
            buffer_append(&out, call->args[1].text);
        buffer_append(&out, each.value.text);
        if (!cel_may_hold(call->run, out.size))
            return CEL_EXHAUSTED;
    }
    return cel_take_string(call->run, &out);
}

static struct cel_value quote(const struct cel_call *call)
{
    static const char special[] = "\a\b\f\n\r\t\v\\\"", letters[] = "abfnrtv\\\"";
    struct text string = call->args[0].text;
    struct buffer out = {0};
    buffer_put(&out, '"');
    for (size_t i = 0; i < string.size; i++) {
        const char *found = memchr(special, string.data[i], sizeof special - 1);
        if (found)
            buffer_put(&out, '\\');
        buffer_put(&out, *(found ? &letters[found - special] : &string.data[i]));
    }
    buffer_put(&out, '"');
    return cel_take_string(call->run, &out);
}

/* Searches the receiver from the offset `from` on, and counts the work. */
static bool find_from(const struct cel_call *call, size_t from, struct text *match)
{
    struct text string = call->args[0].text;
    uint64_t allowed = cel_work_left(call->run), left = allowed;
    bool is_found = regex_search(call->regex, string, from, match, &left);
    return cel_work(call->run, allowed - left) && is_found;
}

static struct cel_value matches(const struct cel_call *call)
{
    return cel_bool(find_from(call, 0, NULL));
}

static struct cel_value find(const struct cel_call *call)
{
    struct text match;
    return cel_string(find_from(call, 0, &match) ? match : NO_TEXT);
}

/* An empty match right after another match does not count. */
static struct cel_value find_all(const struct cel_call *call)
{
    struct text string = call->args[0].text, match;
    struct cel_value found = CEL_EMPTY_LIST;
    size_t from = 0, last_end = SIZE_MAX;
    while (found.count < limit_of(call, 2) && from <= string.size &&
           find_from(call, from, &match)) {
        size_t end = (size_t)(match.data - string.data) + match.size;
        if (match.size || end != last_end)
            cel_list_push(call->run, &found, cel_string(match));
        last_end = end;
        from = end > from ? end : from + MAX(first_size(text_from(string, from)), 1);
    }
    return found;
}

const struct cel_overload cel_strings[] = {
    {"contains", "string.(string)bool", .run = contains, .price = PRICE_CONTAINS},
    {"startsWith", "string.(string)bool", .run = has_affix, .price = PRICE_AFFIX},
    {"endsWith", "string.(string)bool", .run = has_affix, .variant = true, .price = PRICE_AFFIX},
    {"charAt", "string.(int)string", .run = char_at},
    {"indexOf", "string.(string)int", .run = index_of, .price = PRICE_TRAVERSAL},
    {"indexOf", "string.(string,int)int", .run = index_of, .price = PRICE_TRAVERSAL},
    {"lastIndexOf", "string.(string)int", .run = last_index_of, .price = PRICE_TRAVERSAL},
    {"lastIndexOf", "string.(string,int)int", .run = last_index_of, .price = PRICE_TRAVERSAL},
    {"lowerAscii", "string.()string", .run = change_case, .price = PRICE_REWRITE},
    {"upperAscii", "string.()string", .run = change_case, .variant = true, .price = PRICE_REWRITE},
    {"replace", "string.(string,string)string", .run = replace, .price = PRICE_REPLACE},
    {"replace", "string.(string,string,int)string", .run = replace, .price = PRICE_REPLACE},
    {"split", "string.(string)list(string)", .run = split, .price = PRICE_SPLIT},
    {"split", "string.(string,int)list(string)", .run = split, .price = PRICE_SPLIT},
    {"substring", "string.(int)string", .run = substring, .price = PRICE_REWRITE},
    {"substring", "string.(int,int)string", .run = substring, .price = PRICE_REWRITE},
    {"trim", "string.()string", .run = trim, .price = PRICE_REWRITE},
    {"join", "list(string).()string", .run = join, .price = PRICE_JOIN},
    {"join", "list(string).(string)string", .run = join, .price = PRICE_JOIN},
    {"strings.quote", "(string)string", .run = quote, .price = PRICE_QUOTE, .since = 29},
    {"matches", "(string,string)bool", .run = matches, .takes_regex = true},
    {"matches", "string.(string)bool", .run = matches, .price = PRICE_MATCHES, .takes_regex = true},
    {"find", "string.(string)string", .run = find, .price = PRICE_FIND, .takes_regex = true},
    {"findAll", "string.(string)list(string)", .run = find_all, .price = PRICE_FIND,
     .takes_regex = true},
    {"findAll", "string.(string,int)list(string)", .run = find_all, .price = PRICE_FIND,
     .takes_regex = true},
    {0},
};
