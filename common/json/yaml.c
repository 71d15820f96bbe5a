#include "common/json/yaml.h"

#include "common/base/encoding.h"
#include "common/base/map.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <yaml.h>

/* What aliases may copy in all: a few lines could otherwise expand to gigabytes. */
enum { ALIAS_BUDGET = 64 * 1024 * 1024 };

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors; /* of copies */
    size_t copied;
    int line;
    bool is_for_json; /* keys are then as sigs.k8s.io/yaml makes them, and may repeat */
    struct error *error;
};

void yaml_free(struct yaml *node)
{
    if (!node)
        return;
    YAML_EACH (child, node)
        yaml_free(child);
    free(node->children.items);
    buffer_free(&node->scalar);
    free(node->key);
    free(node);
}

static void free_anchor(void *node)
{
    yaml_free(node);
}

const struct yaml *yaml_get(const struct yaml *mapping, const char *key)
{
    if (mapping && mapping->kind == YAML_MAPPING)
        YAML_EACH (child, mapping)
            if (string_equal(child->key, key))
                return child;
    return NULL;
}

static struct yaml *new_node(enum yaml_kind kind, int line)
{
    struct yaml *node = NEW(struct yaml);
    node->kind = kind;
    node->line = line;
    return node;
}

static struct yaml *copy_node(struct reader *reader, const struct yaml *source, int depth)
{
    struct yaml *node = new_node(source->kind, source->line);
    node->key = source->key ? string_copy(source->key) : NULL;
    node->is_plain = source->is_plain;
    buffer_append(&node->scalar, buffer_text(&source->scalar));
    reader->copied += depth < JSON_DEEPEST ? sizeof *node + 64 + node->scalar.size : ALIAS_BUDGET;
    YAML_EACH (child, source)
        if (reader->copied < ALIAS_BUDGET)
            VECTOR_PUSH(&node->children, copy_node(reader, child, depth + 1));
    return node;
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(parser, &reader->event)) {
        reader->line = (int)reader->event.start_mark.line + 1;
        return true;
    }
    bool is_unreadable = parser->error == YAML_READER_ERROR;
    reader->line = (int)(is_unreadable ? parser->mark.line : parser->problem_mark.line) + 1;
    if (!parser->context)
        return fail(reader->error, "%s", parser->problem);
    return fail(reader->error, "%s %s on line %zu", parser->problem, parser->context,
                parser->context_mark.line + 1);
}

static struct yaml *read_node(struct reader *reader, int depth);

/* The members of "<<" fill in what the mapping lacks. The first source that has a key wins. */
static bool merge_into(struct reader *reader, struct yaml *mapping, const struct yaml *source,
                       struct map *keys, int depth)
{
    if (source->kind == YAML_SCALAR)
        return fail(reader->error, "\"<<\" takes a mapping or a list of them");
    YAML_EACH (child, source) {
        if (source->kind == YAML_SEQUENCE) {
            if (!merge_into(reader, mapping, child, keys, depth))
                return false;
        } else if (!map_put(keys, text_of(child->key), mapping)) {
            VECTOR_PUSH(&mapping->children, copy_node(reader, child, depth));
        }
    }
    return true;
}

static bool write_unquoted(struct buffer *out, struct text scalar);

/* JSON's keys are strings, so `on` becomes "true" and `0x10` becomes "16". */
static void respell_key(struct yaml *key)
{
    AUTO_BUFFER spelling = {0};
    if (key->is_plain && write_unquoted(&spelling, buffer_text(&key->scalar)))
        buffer_splice(&key->scalar, 0, key->scalar.size, buffer_text(&spelling));
}

static bool read_member(struct reader *reader, struct yaml *mapping, struct map *keys,
                        struct yaml *merges, int depth)
{
    SCOPED(yaml_release) struct yaml *key = read_node(reader, depth);
    if (!key)
        return false;
    if (key->kind != YAML_SCALAR)
        return fail(reader->error, "a key must be a plain value, not a list or a mapping");
    bool is_merge = key->is_plain && text_is(buffer_text(&key->scalar), "<<");
    if (reader->is_for_json)
        respell_key(key);
    bool is_repeat = !is_merge && map_put(keys, buffer_text(&key->scalar), mapping);
    if (is_repeat && !reader->is_for_json)
        return fail(reader->error, "the key \"%s\" is repeated", buffer_string(&key->scalar));
    struct yaml *value = advance(reader) ? read_node(reader, depth) : NULL;
    if (!value)
        return false;
    string_replace(&value->key, buffer_take(&key->scalar));
    value->line = key->line;
    struct yaml *parent = is_merge ? merges : mapping;
    VECTOR_PUSH(&parent->children, value);
    return true;
}

static bool read_mapping(struct reader *reader, struct yaml *mapping, int depth)
{
    SCOPED(yaml_release) struct yaml *merges = new_node(YAML_SEQUENCE, 0);
    struct map keys = {0};
    bool ok = advance(reader);
    while (ok && reader->event.type != YAML_MAPPING_END_EVENT)
        ok = read_member(reader, mapping, &keys, merges, depth) && advance(reader);
    ok = ok && merge_into(reader, mapping, merges, &keys, depth);
    map_clear(&keys, NULL);
    return ok;
}

static bool read_sequence(struct reader *reader, struct yaml *sequence, int depth)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct yaml *child = read_node(reader, depth);
        if (!child)
            break;
        VECTOR_PUSH(&sequence->children, child);
    }
    return false;
}

static bool read_scalar(struct reader *reader, struct yaml *node)
{
    const __typeof__(reader->event.data.scalar) *scalar = &reader->event.data.scalar;
    struct text text = {(const char *)scalar->value, scalar->length};
    struct text tag = text_of((const char *)scalar->tag);
    if (text_skip(&tag, "tag:yaml.org,2002:") && text_is(tag, "binary")) {
        if (!base64_decode(&node->scalar, text))
            return fail(reader->error, "invalid !!binary value");
        return true;
    }
    buffer_append(&node->scalar, text);
    node->is_plain = tag.size ? text_in_list(tag, "int,float,bool,null")
                              : scalar->style == YAML_PLAIN_SCALAR_STYLE;
    return true;
}

static struct yaml *read_alias(struct reader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct yaml *anchored = map_get(&reader->anchors, text_of(name));
    if (!anchored) {
        error_set(reader->error, "the alias *%s has no complete anchor before it", name);
        return NULL;
    }
    return copy_node(reader, anchored, depth);
}

/* Reads the node that starts at the current event. */
static struct yaml *read_node(struct reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    struct yaml *node = NULL;
    AUTO_FREE char *anchor = NULL;
    bool ok;
    if (depth >= JSON_DEEPEST) {
        ok = fail(reader->error, "nested more than %d levels deep", JSON_DEEPEST);
    } else if (event->type == YAML_ALIAS_EVENT) {
        node = read_alias(reader, depth);
        ok = node != NULL;
    } else if (event->type == YAML_SCALAR_EVENT) {
        anchor = string_copy((const char *)event->data.scalar.anchor);
        node = new_node(YAML_SCALAR, reader->line);
        ok = read_scalar(reader, node);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = string_copy((const char *)event->data.sequence_start.anchor);
        node = new_node(YAML_SEQUENCE, reader->line);
        ok = read_sequence(reader, node, depth + 1);
    } else {
        anchor = string_copy((const char *)event->data.mapping_start.anchor);
        node = new_node(YAML_MAPPING, reader->line);
        ok = read_mapping(reader, node, depth + 1);
    }
    if (ok && anchor && *anchor)
        yaml_free(map_put(&reader->anchors, text_of(anchor), copy_node(reader, node, 0)));
    if (ok && reader->copied >= ALIAS_BUDGET)
        ok = fail(reader->error, "aliases expand to more than 64 MB, or nest too deeply");
    if (ok)
        return node;
    yaml_free(node);
    return NULL;
}

static bool is_null(const struct yaml *node)
{
    struct text text = buffer_text(&node->scalar);
    return node->kind == YAML_SCALAR && node->is_plain &&
           (!text.size || text_in_list(text, "~,null,Null,NULL"));
}

static bool read_documents(struct reader *reader, struct yaml *documents)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct yaml *document = advance(reader) ? read_node(reader, 0) : NULL;
        if (!document)
            break;
        if (is_null(document))
            yaml_free(document);
        else
            VECTOR_PUSH(&documents->children, document);
    }
    return false;
}

/* What a paste or an editor leaves, and libyaml's words do not name. NULL if the line has none. */
static const char *find_paste_mistake(struct text line)
{
    if (text_starts(text_trim(line), "```"))
        return "a Markdown code fence";
    if (text_starts(text_trim(line), "//"))
        return "a // comment, where YAML has # and JSON has none";
    if (text_contains(line, ":\xc2\xa0") || text_starts(text_trim(line), "\xc2\xa0"))
        return "a no-break space in place of a space";
    if (text_starts(text_trim(line), "{{") || text_contains(line, ": {{"))
        return "a template's {{, which must be filled in first";
    while (text_skip(&line, " "))
        continue;
    return text_starts(line, "\t") ? "a tab in its indentation" : NULL;
}

/* libyaml may stumble a line or two after the cause. */
static void explain(struct text source, int stumbled_at, struct error *error)
{
    enum { LAG = 2 };
    for (int number = 1; source.size && number <= stumbled_at; number++) {
        const char *mistake = find_paste_mistake(text_cut(&source, '\n'));
        if (mistake && number >= stumbled_at - LAG) {
            struct error plain = *error;
            error_set(error, "%s; line %d has %s", plain.message, number, mistake);
            return;
        }
    }
}

/* Files that were joined bring their byte order marks along, which libyaml takes for indentation.
 */
static void drop_marks(struct buffer *out, struct text source)
{
    while (source.size) {
        struct text line = text_cut(&source, '\n');
        text_skip(&line, UTF8_BOM);
        buffer_append(out, line);
        if (source.data)
            buffer_put(out, '\n');
    }
}

static struct yaml *parse(struct reader reader, const char *name, struct text source)
{
    AUTO_BUFFER input = {0};
    drop_marks(&input, source);
    if (!yaml_parser_initialize(&reader.parser))
        memory_check(NULL);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)buffer_string(&input),
                                 input.size);
    struct yaml *documents = new_node(YAML_SEQUENCE, 1);
    if (!read_documents(&reader, documents)) {
        explain(source, reader.line, reader.error);
        error_prefix(reader.error, "%s:%d", name, reader.line);
        yaml_free(documents);
        documents = NULL;
    }
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    map_clear(&reader.anchors, free_anchor);
    return documents;
}

struct yaml *yaml_parse(const char *name, struct text source, struct error *error)
{
    return parse((struct reader){.error = error}, name, source);
}

static bool write_number(struct buffer *out, struct text scalar)
{
    if (!scalar.size || strspn(scalar.data, "0123456789abcdefABCDEFxXo_+-.") != scalar.size ||
        isalpha((unsigned char)scalar.data[0]) || scalar.data[0] == '_')
        return false;
    AUTO_BUFFER digits = {0};
    TEXT_EACH (part, scalar, '_')
        buffer_append(&digits, part);
    struct text whole = buffer_text(&digits);
    int base = text_skip(&whole, "0o") ? 8 : text_skip(&whole, "0b") ? 2 : 0;
    char *end;
    errno = 0;
    long long integer = strtoll(whole.data, &end, base);
    if (!*end && end > whole.data && !errno) {
        buffer_printf(out, "%lld", integer);
        return true;
    }
    double real = strtod(buffer_string(&digits), &end);
    if (*end || !isfinite(real) || strpbrk(buffer_string(&digits), "xX"))
        return false;
    buffer_printf(out, "%.15g", real);
    return true;
}

bool yaml_truth(struct text word, bool *truth)
{
    *truth = text_in_list(word, "true,True,TRUE,yes,Yes,YES,on,On,ON,y,Y");
    return *truth || text_in_list(word, "false,False,FALSE,no,No,NO,off,Off,OFF,n,N");
}

/* Appends a plain scalar if it is a boolean or a number. */
static bool write_unquoted(struct buffer *out, struct text scalar)
{
    bool truth;
    if (!yaml_truth(scalar, &truth))
        return write_number(out, scalar);
    buffer_append(out, json_truth(truth));
    return true;
}

static void write_scalar(struct buffer *out, const struct yaml *node)
{
    struct text text = buffer_text(&node->scalar);
    if (is_null(node))
        buffer_add(out, "null");
    else if (!node->is_plain || !write_unquoted(out, text))
        json_quote(out, text);
}

void yaml_to_json(struct buffer *out, const struct yaml *node)
{
    if (node->kind == YAML_SCALAR) {
        write_scalar(out, node);
        return;
    }
    buffer_put(out, node->kind == YAML_MAPPING ? '{' : '[');
    YAML_EACH (child, node) {
        json_comma(out);
        if (node->kind == YAML_MAPPING)
            json_write(out, "%s:", child->key);
        yaml_to_json(out, child);
    }
    buffer_put(out, node->kind == YAML_MAPPING ? '}' : ']');
}

/* Takes the next value, if it is a JSON object or null that no YAML goes on from. */
static bool take_json(struct text *rest, struct text *value)
{
    struct text after = text_trim(*rest);
    struct error ignored;
    text_skip(&after, UTF8_BOM);
    if ((!text_starts(after, "{") && !text_starts(after, "null")) ||
        !json_take(&after, value, &ignored))
        return false;
    if (after.size && !text_starts(after, "{") && !text_starts(after, "null") &&
        !text_starts(after, UTF8_BOM) && !text_starts(after, "---"))
        return false;
    if (json_kind(*value) == JSON_NULL && after.size && after.data == value->data + value->size)
        return false;
    *rest = after;
    return true;
}

static int line_at(struct text source, const char *position)
{
    int line = 1;
    for (const char *at = source.data; at < position; at++)
        line += *at == '\n';
    return line;
}

bool yaml_each_document(const char *name, struct text source, document_visitor *visit,
                        void *context, struct error *error)
{
    /* libyaml refuses JSON's surrogate pairs, and objects that follow each other. */
    struct text rest = source;
    for (struct text value; take_json(&rest, &value);) {
        AUTO_BUFFER json = {0};
        json_compact(&json, value);
        if (json_kind(value) != JSON_NULL && !visit(context, buffer_text(&json), error))
            return fail_within(error, "%s:%d", name, line_at(source, value.data));
    }
    if (!rest.size)
        return true;
    AUTO_BUFFER yaml = {0};
    for (int line = line_at(source, rest.data); line > 1; line--)
        buffer_put(&yaml, '\n'); /* so that lines keep their numbers */
    buffer_append(&yaml, (struct text){rest.data, (size_t)(source.data + source.size - rest.data)});
    SCOPED(yaml_release)
    struct yaml *documents =
        parse((struct reader){.is_for_json = true, .error = error}, name, buffer_text(&yaml));
    if (!documents)
        return false;
    YAML_EACH (document, documents) {
        AUTO_BUFFER json = {0};
        yaml_to_json(&json, document);
        if (!visit(context, buffer_text(&json), error)) {
            explain(source, document->line, error);
            return fail_within(error, "%s:%d", name, document->line);
        }
    }
    return true;
}
