#include "fakeapi/codec/protobuf.h"

#include "common/base/encoding.h"
#include "common/base/times.h"
#include "fakeapi/codec/place.h"

#include <math.h>

/* One field as it was sent. All zeros reads as every type's zero value. */
struct item {
    int number;
    enum wire_type wire;
    uint64_t integer;
    struct text bytes;
};

struct decoder {
    struct buffer *out;
    int depth; /* of the JSON written */
    bool is_damaged;
    const struct place *place;
    string_list *left_out;
};

static bool take_varint(struct text *rest, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 70 && rest->size; shift += 7) {
        unsigned char byte = (unsigned char)rest->data[0];
        *rest = text_from(*rest, 1);
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_payload(struct text *rest, struct item *item)
{
    if (item->wire == WIRE_VARINT)
        return take_varint(rest, &item->integer);
    uint64_t size = item->wire == WIRE_FIXED64 ? 8 : 4;
    if (item->wire == WIRE_BYTES ? !take_varint(rest, &size)
                                 : item->wire != WIRE_FIXED64 && item->wire != WIRE_FIXED32)
        return false;
    item->bytes = (struct text){rest->data, size};
    bool fits = size <= rest->size;
    *rest = text_from(*rest, size);
    return fits;
}

static bool next_item(struct decoder *self, struct text *rest, struct item *item)
{
    if (!rest->size || self->is_damaged)
        return false;
    uint64_t tag;
    bool has_tag = take_varint(rest, &tag) && tag >> 3 && tag <= UINT32_MAX;
    *item = (struct item){.number = (int)(tag >> 3), .wire = (enum wire_type)(tag & 7)};
    self->is_damaged = !has_tag || !take_payload(rest, item);
    return !self->is_damaged;
}

/* Each item of `message` that has the number `wanted`. */
#define PROTOBUF_EACH(each, self, message, wanted)                                                 \
    for (struct item each, each##_rest = {.bytes = (message)};                                     \
         next_item(self, &each##_rest.bytes, &each);)                                              \
        if (each.number == (wanted))

static struct item last_item(struct decoder *self, struct text message, int number)
{
    struct item last = {0};
    PROTOBUF_EACH (item, self, message, number)
        last = item;
    return last;
}

struct text protobuf_read_bytes(struct text message, int number)
{
    struct decoder self = {0};
    return last_item(&self, message, number).bytes;
}

static void enter(struct decoder *self, char opener)
{
    self->is_damaged |= ++self->depth >= JSON_DEEPEST;
    buffer_put(self->out, opener);
}

static void leave(struct decoder *self, char closer)
{
    self->depth--;
    buffer_put(self->out, closer);
}

static void write_time(struct decoder *self, struct text message, int fraction_digits)
{
    const int64_t year_1 = -62135596800, year_10000 = 253402300800;
    int64_t seconds = (int64_t)last_item(self, message, 1).integer;
    uint64_t nanos = last_item(self, message, 2).integer;
    self->is_damaged |= seconds < year_1 || seconds >= year_10000 || nanos >= SECOND;
    if (!message.size || self->is_damaged)
        buffer_add(self->out, "null");
    else
        json_write(
            self->out, "%s",
            timestamp_format((struct timestamp){seconds, (int32_t)nanos}, fraction_digits).text);
}

static void write_double(struct decoder *self, struct text bytes)
{
    uint64_t bits = 0;
    for (size_t i = MIN(bytes.size, sizeof bits); i--;)
        bits = bits << 8 | (unsigned char)bytes.data[i];
    double real;
    memcpy(&real, &bits, sizeof real);
    self->is_damaged |= !isfinite(real);
    AUTO_FREE char *shorter = string_format("%.15g", real);
    buffer_printf(self->out, "%.*g", strtod(shorter, NULL) == real ? 15 : 17, real);
}

static void write_raw(struct decoder *self, struct text json)
{
    struct error ignored;
    if (json.size && json_validate(&json, &ignored)) {
        json_compact(self->out, json);
    } else {
        self->is_damaged |= json.size > 0;
        buffer_add(self->out, "null");
    }
}

static void write_fields(struct decoder *self, const struct type *type, struct text message);
static void write_shaped(struct decoder *self, const struct field *field, struct text message);

/* The last alternative that is there: a schema wins over "allows". */
static void write_union(struct decoder *self, const struct type *type, struct text message)
{
    const struct field *chosen = NULL;
    VECTOR_EACH (field, &type->fields)
        if (last_item(self, message, field->number).number || field->kind == VALUE_BOOL)
            chosen = field;
    if (chosen)
        write_shaped(self, chosen, message);
    else
        buffer_add(self->out, "null");
}

static void write_message(struct decoder *self, const struct type *type, struct text message)
{
    if (type->is_union) {
        write_union(self, type, message);
        return;
    }
    enter(self, '{');
    write_fields(self, type, message);
    leave(self, '}');
}

static bool is_varint(const struct field *field)
{
    return field->kind >= VALUE_BOOL && field->kind <= VALUE_INT64;
}

static void write_single(struct decoder *self, const struct field *field, struct item item)
{
    static const struct field strings = {.number = 1, .shape = FIELD_LIST, .kind = VALUE_STRING};
    static const struct field members = {.number = 1, .shape = FIELD_MAP, .kind = VALUE_FIELD_SET};
    struct buffer *out = self->out;
    enum wire_type wire = is_varint(field)              ? WIRE_VARINT
                          : field->kind == VALUE_DOUBLE ? WIRE_FIXED64
                                                        : WIRE_BYTES;
    self->is_damaged |= item.number && item.wire != wire;
    switch (field->kind) {
    case VALUE_STRING:
        json_quote(out, item.bytes);
        break;
    case VALUE_BOOL:
        buffer_append(out, json_truth(item.integer));
        break;
    case VALUE_INT32:
        json_write(out, "%d", (int32_t)item.integer);
        break;
    case VALUE_INT64:
        json_write(out, "%lld", (long long)item.integer);
        break;
    case VALUE_DOUBLE:
        write_double(self, item.bytes);
        break;
    case VALUE_BYTES:
        buffer_put(out, '"');
        base64_encode(out, item.bytes);
        buffer_put(out, '"');
        break;
    case VALUE_TIME:
    case VALUE_MICROTIME:
        write_time(self, item.bytes, field->kind == VALUE_TIME ? 0 : 6);
        break;
    case VALUE_QUANTITY:
        json_quote(out, item.bytes.size ? last_item(self, item.bytes, 1).bytes : TEXT("0"));
        break;
    case VALUE_INT_OR_STRING:
        if (last_item(self, item.bytes, 1).integer)
            json_quote(out, last_item(self, item.bytes, 3).bytes);
        else
            json_write(out, "%d", (int32_t)last_item(self, item.bytes, 2).integer);
        break;
    case VALUE_RAW:
        write_raw(self, last_item(self, item.bytes, 1).bytes);
        break;
    case VALUE_FIELD_SET:
        if (item.bytes.size)
            write_shaped(self, &members, item.bytes);
        else
            buffer_add(out, "null");
        break;
    case VALUE_STRINGS:
        write_shaped(self, &strings, item.bytes);
        break;
    case VALUE_MESSAGE:
        write_message(self, field->type, item.bytes);
        break;
    }
}

static void write_elements(struct decoder *self, const struct field *field, struct item item)
{
    bool is_packed = item.wire == WIRE_BYTES && is_varint(field);
    for (struct item element = {0}; is_packed && item.bytes.size && !self->is_damaged;) {
        self->is_damaged = !take_varint(&item.bytes, &element.integer);
        write_elements(self, field, element);
    }
    if (!is_packed) {
        json_comma(self->out);
        write_single(self, field, item);
    }
}

/* The field's value, gathered from the message that holds it. */
static void write_shaped(struct decoder *self, const struct field *field, struct text message)
{
    if (field->shape == FIELD_LIST) {
        enter(self, '[');
        PROTOBUF_EACH (item, self, message, field->number)
            write_elements(self, field, item);
        leave(self, ']');
    } else if (field->shape == FIELD_MAP) {
        enter(self, '{');
        PROTOBUF_EACH (entry, self, message, field->number) {
            json_comma(self->out);
            json_quote(self->out, last_item(self, entry.bytes, 1).bytes);
            buffer_put(self->out, ':');
            write_single(self, field, last_item(self, entry.bytes, 2));
        }
        leave(self, '}');
    } else {
        write_single(self, field, last_item(self, message, field->number));
    }
}

/* Go writes each field that is no pointer even when it is not set: as a zero, an empty string or a
 * message of those. */
static bool is_blank(struct item item, int depth)
{
    enum { DEEPEST = 8 };
    if (item.wire != WIRE_BYTES) {
        for (size_t i = 0; i < item.bytes.size; i++)
            item.integer |= (unsigned char)item.bytes.data[i];
        return !item.integer;
    }
    struct decoder reader = {0};
    struct item inner;
    while (next_item(&reader, &item.bytes, &inner))
        if (depth == DEEPEST || !is_blank(inner, depth + 1))
            return false;
    return !reader.is_damaged;
}

/* A set of field numbers, in which all that are high are one. */
static uint64_t bit_of(int number)
{
    return UINT64_C(1) << MIN(number, 63);
}

static bool has_number(const struct type *type, int number)
{
    VECTOR_EACH (field, &type->fields)
        if (field->number == number)
            return true;
    VECTOR_EACH (field, &type->hidden)
        if (field->number == number)
            return true;
    return false;
}

static void note_unknown(struct decoder *self, const struct type *type, struct text message)
{
    struct item item;
    while (next_item(self, &message, &item)) {
        if (has_number(type, item.number) || is_blank(item, 0))
            continue;
        AUTO_FREE char *key = string_format("#%d", item.number);
        place_note_field(&(struct place){self->place, text_of(key), 0}, self->left_out);
    }
}

static void write_field(struct decoder *self, const struct field *field, struct text message)
{
    struct item item = last_item(self, message, field->number);
    if (!item.number || (field->is_foreign && field->shape == FIELD_VALUE && is_blank(item, 0)))
        return;
    if (field->is_inline) {
        write_fields(self, field->type, item.bytes);
        return;
    }
    const struct place *outer = self->place, inner = {outer, field->name, 0};
    self->place = &inner;
    json_key(self->out, field->name);
    write_shaped(self, field, message);
    self->place = outer;
}

static void write_fields(struct decoder *self, const struct type *type, struct text message)
{
    uint64_t present = 0, known = 0;
    struct item item;
    for (struct text rest = message; next_item(self, &rest, &item);)
        present |= bit_of(item.number);
    VECTOR_EACH (field, &type->fields) {
        known |= bit_of(field->number);
        if (present & bit_of(field->number))
            write_field(self, field, message);
    }
    if (!(present & (~known | bit_of(INT32_MAX))))
        return;
    VECTOR_EACH (field, &type->hidden)
        write_field(self, field, message);
    if (self->left_out)
        note_unknown(self, type, message);
}

bool protobuf_decode(const struct type *type, struct text body, struct buffer *out,
                     string_list *left_out, struct error *error)
{
    struct text magic = PROTOBUF_MAGIC;
    if (!text_equal((struct text){body.data, MIN(body.size, magic.size)}, magic))
        return fail(error, "provided data does not appear to be a protobuf message");
    struct decoder self = {.out = out, .left_out = left_out};
    struct text envelope = text_from(body, magic.size), names = last_item(&self, envelope, 1).bytes;
    size_t start = out->size;
    enter(&self, '{');
    json_key(out, TEXT("apiVersion"));
    json_quote(out, last_item(&self, names, 1).bytes);
    json_key(out, TEXT("kind"));
    json_quote(out, last_item(&self, names, 2).bytes);
    write_fields(&self, type, last_item(&self, envelope, 2).bytes);
    leave(&self, '}');
    struct text written = text_from(buffer_text(out), start);
    return self.is_damaged ? fail(error, "the protobuf message is damaged")
                           : json_validate(&written, error); /* raw JSON adds to the depth */
}

bool protobuf_take_head(struct text *rest, int *number, size_t *size)
{
    struct text after = *rest;
    uint64_t tag, length;
    if (!take_varint(&after, &tag) || tag > UINT32_MAX || (tag & 7) != WIRE_BYTES ||
        !take_varint(&after, &length))
        return false;
    *number = (int)(tag >> 3);
    *size = length;
    *rest = after;
    return true;
}
