#include "fakeapi/codec/protobuf.h"

#include "common/base/encoding.h"
#include "common/base/times.h"
#include "fakeapi/codec/place.h"

enum { LONGEST_VARINT = 10 };

static size_t spell_varint(char bytes[LONGEST_VARINT], uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (char)(value | 0x80);
    bytes[size++] = (char)value;
    return size;
}

static inline void put_varint(struct buffer *out, uint64_t value)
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

size_t protobuf_size_of_bytes(int number, size_t size)
{
    char digits[LONGEST_VARINT];
    return spell_varint(digits, (uint64_t)number << 3) + spell_varint(digits, size) + size;
}

void protobuf_close(struct buffer *out, size_t start)
{
    protobuf_close_before(out, start, 0);
}

void protobuf_close_before(struct buffer *out, size_t start, size_t more)
{
    char length[LONGEST_VARINT];
    size_t size = spell_varint(length, out->size - start + more);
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

struct encoder {
    struct buffer *out;
    string_list *left_out;
    bool is_whole;
};

static void leave_out(struct encoder *self, const struct place *place)
{
    self->is_whole = false;
    place_note_field(place, self->left_out);
}

/* Those that take a cursor get it from `json_reach`, and pass its value. So a container is gone
 * through without having been measured first. */
static void write_field(struct encoder *self, const struct field *field, struct json_cursor *at,
                        const struct place *place);

static void write_measured(struct encoder *self, const struct field *field, struct text value,
                           const struct place *place)
{
    struct json_cursor at = {.value = value, .end = value.data + value.size};
    write_field(self, field, &at, place);
}

static void write_union(struct encoder *self, const struct type *type, struct text value,
                        const struct place *place)
{
    enum json_kind given = json_kind(value);
    VECTOR_EACH (field, &type->fields) {
        if (field->kind == VALUE_BOOL) /* a schema allows too */
            write_integer(self->out, field->number, !text_is(value, "false"));
        else if (given == (field->shape == FIELD_LIST ? JSON_ARRAY : JSON_OBJECT))
            write_measured(self, field, value, place);
    }
}

static const struct field *own_field(const struct type *type, struct text name)
{
    return type->has_inline ? type_own_field(type, name) : type_field(type, name);
}

static const struct field *hidden_field(const struct type *type, struct text name)
{
    VECTOR_EACH (field, &type->hidden)
        if (text_equal(field->name, name))
            return field;
    return NULL;
}

/* An inline member gets the whole of its parent's object, in which the rest is not unknown.
 * Returns the cursor that has gone through the object. */
static struct json_cursor write_members(struct encoder *self, const struct type *type,
                                        struct text object, bool is_inline,
                                        const struct place *place)
{
    struct json_cursor member = json_open(object, JSON_OBJECT);
    while (json_reach(&member)) {
        const struct place inner = {place, member.key, 0};
        const struct field *field = own_field(type, member.key);
        if (!field)
            field = hidden_field(type, member.key);
        if (field) {
            write_field(self, field, &member, &inner);
            continue;
        }
        json_pass(&member, NULL);
        if (!is_inline && json_kind(member.value) != JSON_NULL && !type_implies(type, member.key) &&
            !type_wire_field(type, member.key))
            leave_out(self, &inner);
    }
    if (!type->has_inline)
        return member;
    VECTOR_EACH (field, &type->fields) {
        if (field->is_inline) {
            size_t start = protobuf_open(self->out, field->number);
            write_members(self, field->type, object, true, place);
            protobuf_close(self->out, start);
        }
    }
    return member;
}

/* The contents of a value that protobuf sends with a length. Returns whether it is of its kind. */
static bool write_contents(struct encoder *self, const struct field *field, struct text value,
                           const struct place *place)
{
    struct buffer *out = self->out;
    enum json_kind given = json_kind(value);
    struct timestamp timestamp;
    int64_t integer = 0;
    switch (field->kind) {
    case VALUE_STRING:
        json_unquote(out, value);
        return given == JSON_STRING;
    case VALUE_BYTES: {
        AUTO_BUFFER encoded = {0};
        json_unquote(&encoded, value);
        return base64_decode(out, buffer_text(&encoded)) && given == JSON_STRING;
    }
    case VALUE_TIME:
    case VALUE_MICROTIME:
        if (!timestamp_parse(json_word(value), &timestamp))
            return false;
        write_integer(out, 1, timestamp.seconds);
        write_integer(out, 2, field->kind == VALUE_MICROTIME ? timestamp.nanos : 0);
        return true;
    case VALUE_QUANTITY:
        protobuf_write_bytes(out, 1, given == JSON_STRING ? json_word(value) : value);
        return true;
    case VALUE_INT_OR_STRING: {
        bool is_integer = text_to_integer(value, &integer);
        write_integer(out, 1, given == JSON_STRING);
        write_integer(out, 2, integer);
        write_string(out, 3, value);
        return is_integer || given == JSON_STRING;
    }
    case VALUE_RAW:
        protobuf_write_bytes(out, 1, value);
        return true;
    case VALUE_FIELD_SET:
        write_measured(self,
                       &(struct field){.number = 1, .shape = FIELD_MAP, .kind = VALUE_FIELD_SET},
                       value, place);
        return true;
    case VALUE_STRINGS:
        JSON_ELEMENTS (element, value)
            write_string(out, 1, element.value);
        return given == JSON_ARRAY;
    case VALUE_MESSAGE:
        if (field->type->is_union)
            write_union(self, field->type, value, place);
        else
            write_members(self, field->type, value, false, place);
        return field->type->is_union;
    default:
        return false;
    }
}

static void write_single(struct encoder *self, int number, const struct field *field,
                         struct json_cursor *at, const struct place *place)
{
    struct buffer *out = self->out;
    if (field->kind == VALUE_MESSAGE && !field->type->is_union &&
        json_kind(at->value) == JSON_OBJECT) {
        size_t start = protobuf_open(out, number);
        struct json_cursor members = write_members(self, field->type, at->value, false, place);
        protobuf_close(out, start);
        json_pass(at, &members);
        return;
    }
    json_pass(at, NULL);
    struct text value = at->value;
    bool fits;
    if (field->kind == VALUE_BOOL) {
        write_integer(out, number, text_is(value, "true"));
        fits = json_kind(value) == JSON_BOOL;
    } else if (field->kind == VALUE_INT32 || field->kind == VALUE_INT64) {
        int64_t integer;
        fits = text_to_integer(value, &integer);
        if (fits)
            write_integer(out, number, integer);
    } else if (field->kind == VALUE_DOUBLE) {
        double real = strtod(value.data, NULL); /* the enclosing object ends the number */
        uint64_t bits;
        memcpy(&bits, &real, sizeof bits);
        put_tag(out, number, WIRE_FIXED64);
        for (int shift = 0; shift < 64; shift += 8)
            buffer_put(out, (char)(bits >> shift));
        fits = json_kind(value) == JSON_NUMBER;
    } else {
        size_t start = protobuf_open(out, number);
        fits = write_contents(self, field, value, place);
        protobuf_close(out, start);
    }
    if (!fits && json_kind(value) != JSON_NULL)
        leave_out(self, place);
}

static void write_field(struct encoder *self, const struct field *field, struct json_cursor *at,
                        const struct place *place)
{
    enum json_kind given = json_kind(at->value);
    struct json_cursor inner = {0};
    if (field->shape == FIELD_LIST && given == JSON_ARRAY) {
        for (inner = json_open(at->value, JSON_ARRAY); json_reach(&inner);)
            write_single(self, field->number, field, &inner, place);
    } else if (field->shape == FIELD_MAP && given == JSON_OBJECT) {
        for (inner = json_open(at->value, JSON_OBJECT); json_reach(&inner);) {
            size_t start = protobuf_open(self->out, field->number);
            write_string(self->out, 1, (struct text){inner.key.data - 1, inner.key.size + 2});
            write_single(self, 2, field, &inner, place);
            protobuf_close(self->out, start);
        }
    } else if (given != JSON_NULL && (field->shape == FIELD_LIST || field->shape == FIELD_MAP)) {
        leave_out(self, place);
    } else if (given != JSON_NULL) {
        write_single(self, field->number, field, at, place);
        return;
    }
    json_pass(at, &inner);
}

bool protobuf_write_fields(struct buffer *out, const struct type *type, struct text object,
                           string_list *left_out)
{
    struct encoder self = {out, left_out, .is_whole = true};
    write_members(&self, type, object, false, NULL);
    return self.is_whole;
}
