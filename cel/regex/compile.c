/* Reads a pattern, and writes its automaton as it goes. */
#include "cel/regex/program.h"
#include "cel/regex/regex.h"
#include "cel/regex/set.h"
#include "common/base/encoding.h"

#include <ctype.h>

enum { MOST_REPEATS = 1000, DEEPEST = 1000, MOST_STEPS = 1000 * 1000, UNBOUNDED = -1 };
enum { IGNORES_CASE = 1, MULTILINE = 2, DOT_TAKES_NEWLINE = 4, UNGREEDY = 8 };

struct compiler {
    struct regex *regex;
    struct text pattern, rest;
    unsigned flags;
    int depth;
    struct error *error;
};

/* Fails, and quotes what has been read since `from`. With NULL it quotes the whole pattern. */
static bool refuse(struct compiler *self, const char *why, const char *from)
{
    struct text part = from ? (struct text){from, (size_t)(self->rest.data - from)} : self->pattern;
    return fail(self->error, "error parsing regexp: %s: `%.*s`", why, TEXT_ARG(part));
}

static char peek(const struct compiler *self)
{
    return (char)(self->rest.size ? self->rest.data[0] : '\0');
}

/* The next character, or 0 at the end. The pattern is known to be UTF-8. */
static uint32_t take(struct compiler *self)
{
    uint32_t point = 0;
    if (self->rest.size)
        self->rest = text_from(self->rest, utf8_decode(self->rest, &point));
    return point;
}

static int length(const struct compiler *self)
{
    return (int)self->regex->steps.count;
}

static void emit(struct compiler *self, struct regex_step step)
{
    VECTOR_PUSH(&self->regex->steps, step);
}

static void insert(struct compiler *self, int at, struct regex_step step)
{
    emit(self, step);
    struct regex_step *place = self->regex->steps.items + at;
    memmove(place + 1, place, (size_t)(length(self) - 1 - at) * sizeof step);
    *place = step;
}

static struct regex_step fork_to(int more, int less, bool is_greedy)
{
    return (struct regex_step){REGEX_FORK, .first = is_greedy ? more : less,
                               .second = is_greedy ? less : more};
}

static bool emit_set(struct compiler *self, const char *class, const char *from)
{
    struct regex_set *set = regex_set_new(class, self->flags & IGNORES_CASE);
    if (!set)
        return refuse(self, "invalid character class range", from);
    VECTOR_PUSH(&self->regex->sets, set);
    emit(self, (struct regex_step){REGEX_SET, .set = set});
    return true;
}

/* Surrogates are in no text, and PCRE2 does not let a range end in one. */
static void add_range(struct buffer *class, uint32_t low, uint32_t high)
{
    low = low >= 0xd800 && low < 0xe000 ? 0xe000 : low;
    high = high >= 0xd800 && high < 0xe000 ? 0xd7ff : high;
    if (low <= high)
        buffer_printf(class, "\\x{%x}-\\x{%x}", low, high);
    else
        buffer_add(class, "\\p{Cs}");
}

static bool emit_point(struct compiler *self, uint32_t point)
{
    if (!(self->flags & IGNORES_CASE)) {
        emit(self, (struct regex_step){REGEX_POINT, .point = point});
        return true;
    }
    AUTO_BUFFER class = {0};
    buffer_put(&class, '[');
    add_range(&class, point, point);
    buffer_put(&class, ']');
    return emit_set(self, class.data, NULL);
}

static bool take_hexadecimal(struct compiler *self, uint32_t *point)
{
    bool is_braced = text_skip(&self->rest, "{");
    int count = 0;
    for (*point = 0; is_braced || count < 2; count++) {
        uint32_t letter = take(self);
        if (is_braced && letter == '}')
            return count > 0;
        if (letter > 0x7f || hex_digit((char)letter) < 0)
            return false;
        *point = *point * 16 + (uint32_t)hex_digit((char)letter);
        if (*point > 0x10ffff)
            return false;
    }
    return true;
}

static bool is_octal(char digit)
{
    return digit >= '0' && digit <= '7';
}

/* One character, which may be escaped. */
static bool take_literal(struct compiler *self, uint32_t *point)
{
    static const char letters[] = "afnrtv", meanings[] = "\a\f\n\r\t\v";
    const char *from = self->rest.data;
    *point = take(self);
    if (*point != '\\')
        return true;
    if (!self->rest.size)
        return refuse(self, "trailing backslash at end of expression", self->rest.data);
    char letter = peek(self);
    *point = take(self);
    const char *known = memchr(letters, letter, sizeof letters - 1);
    if (known) {
        *point = (uint32_t)meanings[known - letters];
    } else if (letter == '0' || (is_octal(letter) && is_octal(peek(self)))) {
        *point -= '0';
        for (int i = 0; i < 2 && is_octal(peek(self)); i++)
            *point = *point * 8 + take(self) - '0';
    } else if (letter == 'x' ? !take_hexadecimal(self, point)
                             : *point > 0x7f || isalnum((unsigned char)letter)) {
        return refuse(self, "invalid escape sequence", from);
    }
    return true;
}

static bool starts_named_class(struct text rest)
{
    return rest.size > 1 && rest.data[0] == '\\' && rest.data[1] &&
           strchr("dDsSwWpP", rest.data[1]);
}

/* Such as \d or \p{Greek}. Unlike PCRE2's, RE2's \s has no vertical tab. */
static bool take_named_class(struct compiler *self, struct buffer *class)
{
    const char *from = self->rest.data;
    take(self);
    char letter = (char)take(self);
    if (letter != 'p' && letter != 'P') {
        if (letter == 's')
            buffer_add(class, "\\t\\n\\f\\r ");
        else if (letter == 'S')
            buffer_add(class, "\\S\\x{b}");
        else
            buffer_printf(class, "\\%c", letter);
        return true;
    }
    bool is_braced = text_skip(&self->rest, "{");
    struct text name = {self->rest.data, 0};
    while (self->rest.size && (is_braced ? peek(self) != '}' : !name.size)) {
        take(self);
        name.size = (size_t)(self->rest.data - name.data);
    }
    /* PCRE2 would tell these apart even when it ignores case. */
    if (self->flags & IGNORES_CASE && text_in_list(name, "Lu,Ll,Lt,^Lu,^Ll,^Lt"))
        name = text_starts(name, "^") ? TEXT("^L&") : TEXT("L&");
    AUTO_FREE char *property = string_format("\\%c{%.*s}", letter, TEXT_ARG(name));
    struct regex_set *trial = regex_set_new(property, false);
    if (trial)
        regex_set_free(trial);
    if ((is_braced && !text_skip(&self->rest, "}")) || !trial)
        return refuse(self, "invalid character class range", from);
    buffer_add(class, property);
    return true;
}

static bool take_class_part(struct compiler *self, struct buffer *class)
{
    const char *from = self->rest.data;
    const char *end =
        text_starts(self->rest, "[:") ? memmem(from + 2, self->rest.size - 2, ":]", 2) : NULL;
    if (end) {
        struct text name = {from + 2, (size_t)(end - from - 2)};
        self->rest = text_from(self->rest, name.size + 4);
        buffer_append(class, (struct text){from, name.size + 4});
        text_skip(&name, "^");
        if (!text_in_list(name, "alnum,alpha,ascii,blank,cntrl,digit,graph,lower,print,punct,"
                                "space,upper,word,xdigit"))
            return refuse(self, "invalid character class range", from);
        return true;
    }
    if (starts_named_class(self->rest))
        return take_named_class(self, class);
    uint32_t low, high;
    if (!take_literal(self, &low))
        return false;
    high = low;
    if (self->rest.size > 1 && !text_starts(self->rest, "-]") && text_skip(&self->rest, "-") &&
        !take_literal(self, &high))
        return false;
    if (high < low)
        return refuse(self, "invalid character class range", from);
    add_range(class, low, high);
    return true;
}

static bool take_class(struct compiler *self)
{
    const char *from = self->rest.data;
    AUTO_BUFFER class = {0};
    take(self);
    buffer_add(&class, text_skip(&self->rest, "^") ? "[^" : "[");
    do {
        if (!self->rest.size)
            return refuse(self, "missing closing ]", from);
        if (!take_class_part(self, &class))
            return false;
    } while (!text_skip(&self->rest, "]"));
    buffer_put(&class, ']');
    return emit_set(self, class.data, from);
}

static bool take_alternatives(struct compiler *self, int *repeats);

/* What follows "(?" when it is no name. Returns in `opens` whether a group follows the flags. */
static bool take_flags(struct compiler *self, const char *from, bool *opens)
{
    static const char letters[] = "imsU";
    bool clears = false, has_flag = false;
    while (self->rest.size) {
        char letter = peek(self);
        take(self);
        const char *known = memchr(letters, letter, sizeof letters - 1);
        if (known) {
            unsigned flag = 1U << (known - letters);
            self->flags = clears ? self->flags & ~flag : self->flags | flag;
            has_flag = true;
        } else if (letter == '-' && !clears) {
            clears = true;
            has_flag = false;
        } else if ((letter == ':' || letter == ')') && (has_flag || !clears)) {
            *opens = letter == ':';
            return true;
        } else {
            break;
        }
    }
    return refuse(self, "invalid or unsupported Perl syntax", from);
}

static bool take_name(struct compiler *self, const char *from)
{
    bool is_valid = peek(self) != '>';
    for (; self->rest.size && peek(self) != '>'; take(self))
        is_valid &= isalnum((unsigned char)peek(self)) || peek(self) == '_';
    if (!text_skip(&self->rest, ">") || !is_valid)
        return refuse(self, "invalid named capture", from);
    return true;
}

/* Sets `*repeats` to 0 if the brackets only held flags. */
static bool take_group(struct compiler *self, int *repeats)
{
    const char *from = self->rest.data;
    unsigned outer = self->flags;
    bool opens = true;
    take(self);
    if (text_skip(&self->rest, "?P<") || text_skip(&self->rest, "?<")) {
        if (!take_name(self, from))
            return false;
    } else if (text_skip(&self->rest, "?") && !take_flags(self, from, &opens)) {
        return false;
    }
    if (!opens) {
        *repeats = 0;
        return true;
    }
    if (++self->depth > DEEPEST)
        return refuse(self, "expression nests too deeply", NULL);
    if (!take_alternatives(self, repeats))
        return false;
    self->depth--;
    self->flags = outer;
    if (!text_skip(&self->rest, ")"))
        return refuse(self, "missing closing )", NULL);
    return true;
}

/* Sets `*repeats` to how often its innermost part is copied, or to 0 if it cannot be repeated. */
static bool take_atom(struct compiler *self, int *repeats)
{
    bool is_multiline = self->flags & MULTILINE;
    const struct {
        const char *spelling;
        enum regex_operation operation;
    } assertions[] = {{"^", is_multiline ? REGEX_LINE_START : REGEX_TEXT_START},
                      {"$", is_multiline ? REGEX_LINE_END : REGEX_TEXT_END},
                      {"\\A", REGEX_TEXT_START},
                      {"\\z", REGEX_TEXT_END},
                      {"\\b", REGEX_WORD_EDGE},
                      {"\\B", REGEX_NO_WORD_EDGE}};
    *repeats = 1;
    ARRAY_EACH (row, assertions) {
        if (text_skip(&self->rest, row->spelling)) {
            emit(self, (struct regex_step){.operation = row->operation});
            return true;
        }
    }
    if (peek(self) == '(')
        return take_group(self, repeats);
    if (peek(self) == '[')
        return take_class(self);
    if (text_skip(&self->rest, "."))
        return emit_set(self, self->flags & DOT_TAKES_NEWLINE ? "[\\s\\S]" : "[^\\n]", NULL);
    if (starts_named_class(self->rest)) {
        AUTO_BUFFER class = {0};
        buffer_put(&class, '[');
        if (!take_named_class(self, &class))
            return false;
        buffer_put(&class, ']');
        return emit_set(self, class.data, NULL);
    }
    uint32_t point;
    return take_literal(self, &point) && emit_point(self, point);
}

static bool take_count(struct text *text, int *count)
{
    size_t digits = 0;
    for (*count = 0; digits < text->size && isdigit((unsigned char)text->data[digits]); digits++)
        *count = MIN(*count * 10 + text->data[digits] - '0', MOST_REPEATS + 1);
    bool is_valid = digits == 1 || (digits && text->data[0] != '0');
    *text = text_from(*text, digits);
    return is_valid;
}

struct repetition {
    int least, most;
    bool is_greedy;
};

/* False if none comes next. A brace that starts no valid count is a plain character. */
static bool take_repetition(struct compiler *self, struct repetition *repetition)
{
    struct text rest = self->rest;
    int least = 0, most = UNBOUNDED;
    if (text_skip(&rest, "+")) {
        least = 1;
    } else if (text_skip(&rest, "?")) {
        most = 1;
    } else if (!text_skip(&rest, "*")) {
        if (!text_skip(&rest, "{") || !take_count(&rest, &least))
            return false;
        if (!text_skip(&rest, ","))
            most = least;
        else if (!text_starts(rest, "}") && !take_count(&rest, &most))
            return false;
        if (!text_skip(&rest, "}"))
            return false;
    }
    bool is_lazy = text_skip(&rest, "?");
    *repetition = (struct repetition){least, most, is_lazy == !!(self->flags & UNGREEDY)};
    self->rest = rest;
    return true;
}

/* Repeats the steps from `start` on. */
static bool repeat(struct compiler *self, int start, struct repetition how)
{
    int size = length(self) - start;
    int copies = how.most == UNBOUNDED ? MAX(how.least, 1) : how.most;
    if ((int64_t)(size + 1) * copies + start > MOST_STEPS)
        return refuse(self, "expression too large", NULL);
    int end = start + size * copies + (copies - how.least) + (how.most == UNBOUNDED);
    if (!copies)
        self->regex->steps.count = (size_t)start;
    if (copies && !how.least) {
        insert(self, start, fork_to(1, end - start, how.is_greedy));
        start++;
    }
    for (int copy = 1; copy < copies; copy++) {
        if (copy >= how.least)
            emit(self, fork_to(1, end - length(self), how.is_greedy));
        for (int i = 0; i < size; i++)
            emit(self, self->regex->steps.items[start + i]);
    }
    if (how.most == UNBOUNDED)
        emit(self, fork_to(-size, 1, how.is_greedy));
    return true;
}

/* Applies the repetition that comes next, if one does, to the steps from `start` on. */
static bool take_suffix(struct compiler *self, int start, int *repeats)
{
    const char *from = self->rest.data;
    struct repetition how, again;
    if (!take_repetition(self, &how))
        return true;
    if (!*repeats)
        return refuse(self, "missing argument to repetition operator", from);
    *repeats *= MAX(MAX(how.least, how.most), 1);
    if (*repeats > MOST_REPEATS || (how.most != UNBOUNDED && how.most < how.least))
        return refuse(self, "invalid repeat count", from);
    if (take_repetition(self, &again))
        return refuse(self, "invalid nested repetition operator", from);
    return repeat(self, start, how);
}

/* A repetition is of the last atom, even if flags or an empty quotation come between. */
static bool take_sequence(struct compiler *self, int *most_repeats)
{
    int start = 0, repeats = 0;
    if (!take_suffix(self, start, &repeats))
        return false;
    while (self->rest.size && peek(self) != '|' && peek(self) != ')') {
        int atom_start = length(self), atom_repeats = 0;
        if (text_skip(&self->rest, "\\Q")) {
            for (; self->rest.size && !text_skip(&self->rest, "\\E"); atom_repeats = 1) {
                atom_start = length(self);
                emit_point(self, take(self));
            }
        } else if (!take_atom(self, &atom_repeats)) {
            return false;
        }
        if (atom_repeats) {
            start = atom_start;
            repeats = atom_repeats;
        }
        if (!take_suffix(self, start, &repeats))
            return false;
        *most_repeats = MAX(*most_repeats, repeats);
    }
    if (length(self) > MOST_STEPS)
        return refuse(self, "expression too large", NULL);
    return true;
}

static bool take_alternatives(struct compiler *self, int *repeats)
{
    int last_jump = -1; /* until the end is known, each jump holds the place of the one before */
    for (;;) {
        int start = length(self);
        if (!take_sequence(self, repeats))
            return false;
        if (!text_skip(&self->rest, "|"))
            break;
        insert(self, start, fork_to(1, length(self) - start + 2, true));
        emit(self, (struct regex_step){REGEX_JUMP, .first = last_jump});
        last_jump = length(self) - 1;
    }
    while (last_jump >= 0) {
        struct regex_step *jump = &self->regex->steps.items[last_jump];
        int before = jump->first;
        jump->first = length(self) - last_jump;
        last_jump = before;
    }
    return true;
}

static bool compile(struct compiler *self)
{
    uint32_t point;
    for (struct text rest = self->pattern; rest.size;) {
        size_t size = utf8_decode(rest, &point);
        if (!size)
            return refuse(self, "invalid UTF-8", NULL);
        rest = text_from(rest, size);
    }
    int repeats = 1;
    if (!take_alternatives(self, &repeats))
        return false;
    if (self->rest.size)
        return refuse(self, "unexpected )", NULL);
    emit(self, (struct regex_step){.operation = REGEX_MATCH});
    return true;
}

struct regex *regex_compile(struct text pattern, struct error *error)
{
    struct compiler self = {NEW(struct regex), pattern, pattern, .error = error};
    if (compile(&self))
        return self.regex;
    regex_free(self.regex);
    return NULL;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    VECTOR_EACH (set, &regex->sets)
        regex_set_free(*set);
    free(regex->sets.items);
    free(regex->steps.items);
    free(regex);
}
