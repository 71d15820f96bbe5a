/* The grammar of faults: a kind, then key=value words. */
#include "common/os/file.h"
#include "fakeapi/faults/fault.h"

#include <ctype.h>

#define VERBS "get,list,watch,create,update,patch,delete,deletecollection"

static bool read_string(void *slot, struct text value, struct error *error)
{
    string_replace(slot, text_copy(value));
    if (value.size)
        return true;
    return fail(error, "it needs a value");
}

bool fault_check_verbs(struct text verbs, struct error *error)
{
    TEXT_EACH (verb, verbs, ',')
        if (!text_in_list(verb, VERBS))
            return fail_unknown(error, "verb", verb, VERBS);
    return true;
}

static bool read_verbs(void *slot, struct text value, struct error *error)
{
    return fault_check_verbs(value, error) && read_string(slot, value, error);
}

static bool read_labels(void *slot, struct text value, struct error *error)
{
    return selector_parse_labels(value, slot, error);
}

static bool read_yes(void *slot, struct text value, struct error *error)
{
    *(bool *)slot = text_in_list(value, "yes,true");
    if (text_in_list(value, "yes,true,no,false"))
        return true;
    return fail_unknown(error, "value", value, "yes,no");
}

static bool read_pods(void *slot, struct text value, struct error *error)
{
    *(bool *)slot = text_is(value, "delete");
    if (text_in_list(value, "keep,delete"))
        return true;
    return fail_unknown(error, "value", value, "keep,delete");
}

static bool read_time(void *slot, struct text value, struct error *error)
{
    return duration_parse(value, slot, error);
}

static bool read_span(void *slot, struct text value, struct error *error)
{
    nanoseconds *span = slot;
    if (!duration_parse(value, span, error))
        return false;
    if (*span < MILLISECOND)
        return fail(error, "it must be at least 1ms");
    return true;
}

static bool read_count(void *slot, struct text value, struct error *error)
{
    int64_t *count = slot;
    if (text_to_integer(value, count) && *count > 0 && *count <= INT32_MAX)
        return true;
    return fail(error, "\"%.*s\" is not a whole number above 0", TEXT_ARG(value));
}

static bool read_seconds(void *slot, struct text value, struct error *error)
{
    value.size -= text_ends(value, "s");
    return read_count(slot, value, error);
}

static bool read_chance(void *slot, struct text value, struct error *error)
{
    AUTO_FREE char *copy = text_copy(value);
    char *end;
    double chance = strtod(copy, &end);
    bool is_percentage = string_equal(end, "%");
    if (is_percentage)
        chance /= 100;
    *(double *)slot = chance;
    if (end > copy && (!*end || is_percentage) && chance >= 0 && chance <= 1)
        return true;
    return fail(error, "\"%s\" is not a chance such as 0.25 or 25%%", copy);
}

#define KEY(word, member, reader)                                                                  \
    {                                                                                              \
        word, offsetof(struct fault, member), reader                                               \
    }

static const struct key {
    const char *word;
    size_t offset;
    bool (*read)(void *slot, struct text value, struct error *error);
} keys[] = {
    KEY("resource", resources, read_string),
    KEY("namespace", namespace, read_string),
    KEY("name", name, read_string),
    KEY("labels", labels, read_labels),
    KEY("client", client, read_string),
    KEY("webhook", webhook, read_string),
    KEY("verb", verbs, read_verbs),
    KEY("pinned", only_pinned, read_yes),
    KEY("at", at, read_time),
    KEY("for", lasts, read_span),
    KEY("every", every, read_span),
    KEY("nth", nth, read_count),
    KEY("count", count, read_count),
    KEY("chance", chance, read_chance),
    KEY("by", span, read_span),
    KEY("behind", span, read_span),
    KEY("down", span, read_time),
    KEY("window", span, read_span),
    KEY("code", code, read_count),
    KEY("retry-after", retry_after, read_seconds),
    KEY("reason", reason, read_string),
    KEY("message", message, read_string),
    KEY("cause", cause, read_string),
    KEY("node", node, read_string),
    KEY("pods", deletes_pods, read_pods),
    KEY("commit", commits, read_yes),
    KEY("optional", is_optional, read_yes),
};

const char *fault_key_words(struct text key)
{
    ARRAY_EACH (row, keys)
        if (text_is(key, row->word))
            return row->read == read_verbs  ? VERBS
                   : row->read == read_yes  ? "yes,no"
                   : row->read == read_pods ? "keep,delete"
                                            : NULL;
    return NULL;
}

/* Quotes may stand anywhere in a word, as in a shell. */
static bool take_word(struct text *rest, struct buffer *word, struct error *error)
{
    char quote = 0;
    buffer_truncate(word, 0);
    for (*rest = text_trim(*rest); rest->size; *rest = text_from(*rest, 1)) {
        char byte = rest->data[0];
        if (!quote && isspace((unsigned char)byte))
            break;
        if (quote ? byte == quote : byte == '"' || byte == '\'')
            quote = (char)(quote ? 0 : byte);
        else
            buffer_put(word, byte);
    }
    if (!quote)
        return true;
    return fail(error, "a %c is not closed", quote);
}

static bool read_word(struct fault *fault, struct text key, struct text value, struct error *error)
{
    if (text_is(key, "window") && fault->kind->counts_window)
        return read_count(&fault->window, value, error);
    const struct key *row = keys;
    while (!text_is(key, row->word))
        row++;
    return row->read((char *)fault + row->offset, value, error);
}

static bool read_words(struct fault *fault, struct text rest, struct error *error)
{
    const struct fault_kind *kind = fault->kind;
    AUTO_BUFFER word = {0};
    AUTO_BUFFER seen = {0};
    while (text_trim(rest).size) {
        if (!take_word(&rest, &word, error))
            return false;
        struct text value = buffer_text(&word), key = text_cut(&value, '=');
        if (!value.data)
            return fail(error, "\"%s\" is not key=value; quote a value that has spaces",
                        buffer_string(&word));
        if (!text_in_list(key, kind->keys))
            return fail_unknown(error, "key", key, kind->keys);
        if (text_in_list(key, buffer_string(&seen)))
            return fail(error, "%.*s= is given twice", TEXT_ARG(key));
        if (!read_word(fault, key, value, error))
            return fail_within(error, "%.*s", TEXT_ARG(key));
        buffer_printf(&seen, "%.*s,", TEXT_ARG(key));
    }
    if (!kind->required || text_in_list(text_of(kind->required), buffer_string(&seen)))
        return true;
    return fail(error, "%s needs %s=", kind->name, kind->required);
}

static bool check_sense(const struct fault *fault, struct error *error)
{
    const struct fault_kind *kind = fault->kind;
    if (kind->check && !kind->check(fault, error))
        return false;
    if (fault->code && (fault->code < 400 || fault->code > 599))
        return fail(error, "code must be between 400 and 599%s",
                    fault->code == 200 ? "; the fault \"unchanged\" answers a write with 200" : "");
    if (fault->every && fault->every <= fault->lasts)
        return fail(error, "every= must be longer than for=");
    if (fault->every && !fault->lasts && kind->class != FAULT_ACTION)
        return fail(error, "every= needs for=, to say how long each round lasts");
    return true;
}

static struct fault *parse_as(const struct fault_kind *kind, const char *text, struct text words,
                              struct error *error)
{
    struct fault *fault = NEW(struct fault);
    *fault = (struct fault){.kind = kind,
                            .text = text_copy(text_trim(text_of(text))),
                            .at = -1,
                            .chance = 1,
                            .commits = kind->class == FAULT_ACTION};
    if (read_words(fault, words, error) && check_sense(fault, error))
        return fault;
    fault_free(fault);
    return NULL;
}

struct fault *fault_parse(const char *text, struct error *error)
{
    struct text rest = text_of(text);
    AUTO_BUFFER name = {0};
    AUTO_BUFFER known = {0};
    if (!take_word(&rest, &name, error))
        return NULL;
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        if (string_equal(name.data, kind->name))
            return parse_as(kind, text, rest, error);
        buffer_printf(&known, "%s,", kind->name);
    }
    error_unknown(error, "fault kind", buffer_text(&name), known.data);
    return NULL;
}

/* A comment starts at a word that starts with "#". A quote that is not closed is left to the
 * parser.
 */
static struct text without_comment(struct text line)
{
    AUTO_BUFFER word = {0};
    struct error ignored;
    line = text_trim(line);
    struct text rest = line;
    while (rest.size && rest.data[0] != '#' && take_word(&rest, &word, &ignored))
        rest = text_trim(rest);
    line.size -= rest.size;
    return text_trim(line);
}

bool fault_read_plan(const char *path, string_list *texts, struct error *error)
{
    AUTO_BUFFER contents = {0};
    if (!file_read_lines(path, &contents, error))
        return false;
    if (strlen(buffer_string(&contents)) != contents.size)
        return fail(error, "%s is not text", path);
    size_t number = 0, before = texts->count;
    TEXT_EACH (line, buffer_text(&contents), '\n') {
        number++;
        line = without_comment(line);
        if (!line.size)
            continue;
        VECTOR_PUSH(texts, text_copy(line));
        struct fault *fault = fault_parse(texts->items[texts->count - 1], error);
        if (!fault)
            return fail_within(error, "%s:%zu", path, number);
        fault_free(fault);
    }
    if (texts->count > before)
        return true;
    return fail(error, "%s holds no fault", path);
}

struct fault *fault_parse_pattern(const char *text, struct error *error)
{
    static const struct fault_kind pattern = {
        .name = "", .keys = "resource,namespace,name,labels,client,verb,pinned,webhook"};
    return parse_as(&pattern, text, text_of(text), error);
}
