#include "fakeapi/codec/protobuf.h"

#include "common/base/encoding.h"
#include "common/base/times.h"

enum { LONGEST_VARINT = 10 };

static size_t spell_varint(char bytes[LONGEST_VARINT], uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (char)(value | 0x80);
    bytes[size++] = (char)value;
    return size;
}

static void put_varint(struct buffer *out, uint64_t value)
{
    buffer_commit(out, spell_varint(buffer_reserve(out, LONGEST_VARINT), value));
}

static void put_tag(struct buffer *out, int number, enum wire_type wire)
{
    put_varint(out, (uint64_t)number << 3 | wire);
}

static void write_integer(struct buffer *out, int number, int64_t value)
{
    put_tag(out, number, WIRE_VARINT);
    put_varint(out, (uint64_t)value);
}

void protobuf_write_bytes(struct buffer *out, int number, struct text bytes)
{
    put_tag(out, number, WIRE_BYTES);
    put_varint(out, bytes.size);
    buffer_append(out, bytes);
}

size_t protobuf_open(struct buffer *out, int number)
{
    put_tag(out, number, WIRE_BYTES);
    buffer_put(out, 0); /* most lengths fit in one byte; closing makes room for the others */
    return out->size;
}

void protobuf_close(struct buffer *out, size_t start)
{
    char length[LONGEST_VARINT];
    size_t size = spell_varint(length, out->size - start);
    if (size == 1)
        out->data[start - 1] = length[0];
    else
        buffer_splice(out, start - 1, 1, (struct text){length, size});
}

size_t protobuf_open_body(struct buffer *out, const char *api_version, const char *kind)
{
    buffer_append(out, PROTOBUF_MAGIC);
    size_t start = protobuf_open(out, 1);
    protobuf_write_bytes(out, 1, text_of(api_version));
    protobuf_write_bytes(out, 2, text_of(kind));
    protobuf_close(out, start);
    return protobuf_open(out, 2);
}

static void write_string(struct buffer *out, int number, struct text value)
{
    size_t start = protobuf_open(out, number);
    json_unquote(out, value);
    protobuf_close(out, start);
}

static void write_field(struct buffer *out, const struct field *field, struct text value);

static void write_union(struct buffer *out, const struct type *type, struct text value)
{
    enum json_kind given = json_kind(value);
    VECTOR_EACH (field, &type->fields) {
        if (field->kind == VALUE_BOOL)
            write_integer(out, field->number, !text_is(value, "false")); /* a schema allows too */
        else if (given == (field->shape == FIELD_LIST ? JSON_ARRAY : JSON_OBJECT))
            write_field(out, field, value);
    }
}

/* The contents of a value that protobuf sends with a length. */
static void write_contents(struct buffer *out, const struct field *field, struct text value)
{
    bool is_string = json_kind(value) == JSON_STRING;
    struct timestamp timestamp;
    int64_t integer = 0;
    switch (field->kind) {
    case VALUE_STRING:
        json_unquote(out, value);
        break;
    case VALUE_BYTES:
        base64_decode(out, json_word(value));
        break;
    case VALUE_TIME:
    case VALUE_MICROTIME:
        if (timestamp_parse(json_word(value), &timestamp)) {
            write_integer(out, 1, timestamp.seconds);
            write_integer(out, 2, field->kind == VALUE_MICROTIME ? timestamp.nanos : 0);
        }
        break;
    case VALUE_QUANTITY:
        protobuf_write_bytes(out, 1, is_string ? json_word(value) : value);
        break;
    case VALUE_INT_OR_STRING:
        text_to_integer(value, &integer);
        write_integer(out, 1, is_string);
        write_integer(out, 2, integer);
        write_string(out, 3, value);
        break;
    case VALUE_RAW:
        protobuf_write_bytes(out, 1, value);
        break;
    case VALUE_STRINGS:
        JSON_ELEMENTS (element, value)
            write_string(out, 1, element.value);
        break;
    case VALUE_MESSAGE:
        (field->type->is_union ? write_union : protobuf_write_fields)(out, field->type, value);
        break;
    default:
        break;
    }
}

static void write_single(struct buffer *out, int number, const struct field *field,
                         struct text value)
{
    int64_t integer;
    if (field->kind == VALUE_BOOL) {
        write_integer(out, number, text_is(value, "true"));
    } else if (field->kind == VALUE_INT32 || field->kind == VALUE_INT64) {
        if (text_to_integer(value, &integer))
            write_integer(out, number, integer);
    } else if (field->kind == VALUE_DOUBLE) {
        double real = strtod(value.data, NULL); /* the enclosing object ends the number */
        uint64_t bits;
        memcpy(&bits, &real, sizeof bits);
        put_tag(out, number, WIRE_FIXED64);
        for (int shift = 0; shift < 64; shift += 8)
            buffer_put(out, (char)(bits >> shift));
    } else {
        size_t start = protobuf_open(out, number);
        write_contents(out, field, value);
        protobuf_close(out, start);
    }
}

static void write_field(struct buffer *out, const struct field *field, struct text value)
{
    if (field->shape == FIELD_LIST) {
        JSON_ELEMENTS (element, value)
            write_single(out, field->number, field, element.value);
    } else if (field->shape == FIELD_MAP) {
        JSON_MEMBERS (member, value) {
            size_t start = protobuf_open(out, field->number);
            write_string(out, 1, (struct text){member.key.data - 1, member.key.size + 2});
            write_single(out, 2, field, member.value);
            protobuf_close(out, start);
        }
    } else if (json_kind(value) != JSON_NULL && field->kind != VALUE_OPAQUE) {
        write_single(out, field->number, field, value);
    }
}

void protobuf_write_fields(struct buffer *out, const struct type *type, struct text object)
{
    JSON_MEMBERS (member, object) {
        const struct field *field = type_own_field(type, member.key);
        if (field)
            write_field(out, field, member.value);
    }
    if (type->has_inline)
        VECTOR_EACH (field, &type->fields)
            if (field->is_inline)
                write_field(out, field, object);
}
