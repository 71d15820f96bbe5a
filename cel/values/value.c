#include "cel/values/value.h"

#include "common/base/encoding.h"

#include <assert.h>

enum { MOST_WORK = 1 << 30, MOST_MEMORY = 256 << 20, DEEPEST = 2 * JSON_DEEPEST };

bool cel_work(struct cel_run *run, uint64_t steps)
{
    run->work += MIN(steps, MOST_WORK);
    run->is_exhausted |= run->work >= MOST_WORK || run->arena.size > MOST_MEMORY;
    return !run->is_exhausted;
}

uint64_t cel_work_left(const struct cel_run *run)
{
    return run->is_exhausted ? 0 : MOST_WORK - run->work;
}

bool cel_may_hold(struct cel_run *run, uint64_t bytes)
{
    run->is_exhausted |= run->arena.size + bytes > MOST_MEMORY;
    return !run->is_exhausted;
}

bool cel_descend(struct cel_run *run)
{
    run->is_exhausted |= run->depth == DEEPEST;
    if (!cel_work(run, 32))
        return false;
    run->depth++;
    return true;
}

struct cel_value cel_take_string(struct cel_run *run, struct buffer *buffer)
{
    cel_work(run, buffer->size);
    return cel_string(cel_keep(&run->arena, buffer));
}

struct cel_value cel_error(struct cel_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = cel_vprintf(&run->arena, format, arguments);
    va_end(arguments);
    return CEL_VALUE(CEL_ERROR, .text = text_of(message));
}

struct cel_value cel_optional(struct cel_run *run, struct cel_value inner)
{
    if (inner.kind == CEL_ERROR)
        return inner;
    struct cel_value *kept = CEL_NEW(&run->arena, struct cel_value);
    *kept = inner;
    return CEL_VALUE(CEL_OPTIONAL, .inner = kept);
}

struct cel_value cel_opaque(struct cel_run *run, enum cel_kind kind, const void *data, size_t size)
{
    assert(kind >= CEL_IP && kind <= CEL_DECISION);
    return CEL_VALUE(kind, .opaque = memcpy(cel_allocate(&run->arena, 1, size), data, size));
}

const char *cel_quoted(struct cel_run *run, struct text string)
{
    struct buffer quoted = {0};
    cel_spell_quoted(&quoted, string);
    return cel_take_string(run, &quoted).text.data;
}

/* Kubernetes decodes these with the alphabet for URLs, though it validates with the usual one. */
static struct cel_value read_bytes(struct cel_run *run, struct text string)
{
    AUTO_BUFFER usual = {0};
    AUTO_BUFFER bytes = {0};
    if (!cel_work(run, 4 * string.size))
        return CEL_EXHAUSTED;
    for (size_t i = 0; i < string.size; i++) {
        char letter = string.data[i];
        if (letter == '+' || letter == '/')
            return cel_error(run,
                             "Invalid byte formatted string %.*s: illegal base64 data at input "
                             "byte %zu",
                             TEXT_ARG(string), i);
        buffer_put(&usual, (char)(letter == '-' ? '+' : letter == '_' ? '/' : letter));
    }
    if (!base64_decode(&bytes, buffer_text(&usual)))
        return cel_error(run, "Invalid byte formatted string %.*s", TEXT_ARG(string));
    return CEL_VALUE(CEL_BYTES, .text = cel_keep(&run->arena, &bytes));
}

/* The value of a string whose schema has a format. */
static struct cel_value read_formatted(struct cel_run *run, struct text string,
                                       const struct cel_type *type)
{
    if (type->kind == CEL_BYTES)
        return read_bytes(run, string);
    cel_work(run, 4 * string.size);
    struct cel_value value = {.kind = type->kind};
    const char *format = tree_string(type->schema, "format");
    bool is_valid = type->kind == CEL_DURATION ? cel_read_schema_duration(string, &value.integer)
                    : string_equal(format, "date") ? cel_read_date(string, &value.time)
                                                   : cel_read_time(string, &value.time);
    if (!is_valid)
        return cel_error(run, "Invalid %s formatted string %.*s", format, TEXT_ARG(string));
    return value;
}

static struct cel_value read_plainly(tree *json)
{
    switch (tree_kind(json)) {
    case TREE_BOOL:
        return cel_bool(tree_as_bool(json));
    case TREE_INTEGER:
        return cel_int(tree_as_integer(json));
    case TREE_REAL:
        return CEL_VALUE(CEL_DOUBLE, .real = tree_as_real(json));
    case TREE_STRING:
        return cel_string(tree_as_text(json));
    case TREE_ARRAY:
        return CEL_VALUE(CEL_LIST, .is_json = true, .json = json);
    case TREE_OBJECT:
        return CEL_VALUE(CEL_MAP, .is_json = true, .json = json);
    default:
        return CEL_VALUE(CEL_NULL);
    }
}

struct cel_value cel_from_json(struct cel_run *run, tree *json, const struct cel_type *type)
{
    struct cel_value value = read_plainly(json);
    if (!type)
        return value;
    if (!json) {
        if (tree_as_bool(tree_member(type->schema, "nullable")))
            return value;
        return cel_error(run, "invalid data, got null for schema with nullable=false");
    }
    enum cel_kind wanted = type->kind == CEL_OBJECT ? CEL_MAP : type->kind;
    if (wanted == CEL_UNTYPED)
        return CEL_VALUE(CEL_UNTYPED, .json = json);
    if (wanted == CEL_DYN && (value.kind == CEL_INT || value.kind == CEL_STRING))
        return value;
    if (wanted == CEL_DYN)
        return cel_error(
            run, "invalid data, expected XIntOrString value to be either a string or integer");
    if (wanted == CEL_DOUBLE && value.kind == CEL_INT)
        return CEL_VALUE(CEL_DOUBLE, .real = (double)value.integer);
    if (value.kind == CEL_STRING &&
        (wanted == CEL_BYTES || wanted == CEL_DURATION || wanted == CEL_TIMESTAMP))
        return read_formatted(run, value.text, type);
    if (value.kind != wanted)
        return cel_error(run, "invalid data, expected %s, got %s", cel_kind_name(wanted),
                         value.kind == CEL_DOUBLE ? "float64" : cel_kind_name(value.kind));
    if (value.is_json)
        value.type = type;
    return value;
}
