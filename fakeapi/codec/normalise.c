#include "fakeapi/codec/normalise.h"

#include "common/base/encoding.h"
#include "common/kube/quantity.h"
#include "fakeapi/codec/place.h"

struct normaliser {
    struct normalise_options options;
    struct buffer *out;
    struct error *error;
};

struct member {
    struct text key, value;
    bool is_known;
};
typedef VECTOR(struct member) members;

static void members_free(members *list)
{
    free(list->items);
}

static members read_members(struct text object)
{
    enum { USUAL_MOST = 16 };
    members list = {memory_resize(NULL, USUAL_MOST, sizeof *list.items), 0, USUAL_MOST};
    JSON_MEMBERS (member, object)
        VECTOR_PUSH(&list, (struct member){member.key, member.value, false});
    return list;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = text_compare(a->key, b->key);
    return order ? order : (a->key.data > b->key.data) - (a->key.data < b->key.data);
}

static bool is_in_order(const members *list)
{
    for (size_t i = 1; i < list->count; i++)
        if (text_compare(list->items[i - 1].key, list->items[i].key) >= 0)
            return false;
    return true;
}

/* By key. Of a repeated key the last stays, as in Go. */
static members sorted_members(struct text object)
{
    members list = read_members(object);
    if (is_in_order(&list))
        return list;
    VECTOR_SORT(&list, compare_members);
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++)
        if (i + 1 == list.count || !text_equal(list.items[i].key, list.items[i + 1].key))
            list.items[kept++] = list.items[i];
    list.count = kept;
    return list;
}

static struct text take_member(members *list, struct text key)
{
    struct text value = NO_TEXT;
    VECTOR_EACH (member, list) {
        if (text_equal(member->key, key)) {
            member->is_known = true;
            value = member->value;
        }
    }
    return json_kind(value) == JSON_NULL ? NO_TEXT : value;
}

static bool mismatch(struct normaliser *self, const struct place *place, struct text value,
                     const char *wanted)
{
    AUTO_FREE char *path = place_path(place);
    /* The value itself is left out: it may be a secret. */
    return fail(self->error, "cannot unmarshal %s into field %s: it must be %s",
                json_kind_name(json_kind(value)), path, wanted);
}

void normalise_untyped(struct buffer *out, struct text value)
{
    if (json_kind(value) == JSON_OBJECT && !text_is(value, "{}")) {
        SCOPED(members_free) members list = sorted_members(value);
        buffer_put(out, '{');
        VECTOR_EACH (member, &list) {
            json_key(out, member->key);
            normalise_untyped(out, member->value);
        }
        buffer_put(out, '}');
    } else if (json_kind(value) == JSON_ARRAY) {
        buffer_put(out, '[');
        JSON_ELEMENTS (element, value) {
            json_comma(out);
            normalise_untyped(out, element.value);
        }
        buffer_put(out, ']');
    } else {
        buffer_append(out, value);
    }
}

static bool is_integer(struct text value, int64_t least, int64_t most)
{
    int64_t number;
    return text_to_integer(value, &number) && number >= least && number <= most;
}

static bool write_time(struct buffer *out, struct text value, int fraction_digits)
{
    struct timestamp timestamp;
    if (!timestamp_parse(json_word(value), &timestamp))
        return false;
    json_write(out, "%s", timestamp_format(timestamp, fraction_digits).text);
    return true;
}

static bool write_quantity(struct buffer *out, struct text value, quantity step)
{
    quantity amount;
    enum quantity_style style;
    struct text spelled = json_kind(value) == JSON_STRING ? json_word(value) : value;
    if (!quantity_parse(text_trim(spelled), &amount, &style))
        return false;
    if (amount % step)
        amount += (amount < 0 ? -step : step) - amount % step;
    json_write(out, "%s", quantity_format(amount, style).text);
    return true;
}

static bool write_bytes(struct buffer *out, struct text value)
{
    AUTO_BUFFER encoded = {0};
    AUTO_BUFFER bytes = {0};
    json_unquote(&encoded, value);
    if (json_kind(value) != JSON_STRING || !base64_decode(&bytes, buffer_text(&encoded)))
        return false;
    buffer_put(out, '"');
    base64_encode(out, buffer_text(&bytes));
    buffer_put(out, '"');
    return true;
}

static bool copy_if(bool is_right, struct buffer *out, struct text value)
{
    buffer_append(out, value);
    return is_right;
}

static bool write_scalar(struct buffer *out, const struct field *field, struct text value)
{
    enum json_kind given = json_kind(value);
    switch (field->kind) {
    case VALUE_STRING:
        return copy_if(given == JSON_STRING, out, value);
    case VALUE_BOOL:
        return copy_if(given == JSON_BOOL, out, value);
    case VALUE_INT32:
        return copy_if(is_integer(value, INT32_MIN, INT32_MAX), out, value);
    case VALUE_INT64:
        return copy_if(is_integer(value, INT64_MIN, INT64_MAX), out, value);
    case VALUE_DOUBLE:
        return copy_if(given == JSON_NUMBER, out, value);
    case VALUE_INT_OR_STRING:
        return copy_if(given == JSON_STRING || is_integer(value, INT32_MIN, INT32_MAX), out, value);
    case VALUE_STRINGS:
        return copy_if(given == JSON_ARRAY, out, value);
    case VALUE_BYTES:
        return write_bytes(out, value);
    case VALUE_TIME:
        return write_time(out, value, 0);
    case VALUE_MICROTIME:
        return write_time(out, value, 6);
    case VALUE_QUANTITY:
        /* A list of resources counts in thousandths. */
        return write_quantity(out, value, field->shape == FIELD_MAP ? QUANTITY_ONE / 1000 : 1);
    default:
        normalise_untyped(out, value);
        return true;
    }
}

static const struct {
    const char *zero;
    const char *wanted;
    bool is_struct; /* in Go, so "omitempty" never omits it */
} kinds[] = {
    [VALUE_STRING] = {"\"\"", "a string", false},
    [VALUE_BOOL] = {"false", "true or false", false},
    [VALUE_INT32] = {"0", "an integer of 32 bits", false},
    [VALUE_INT64] = {"0", "an integer", false},
    [VALUE_DOUBLE] = {"0", "a number", false},
    [VALUE_BYTES] = {"\"\"", "base64", false},
    [VALUE_TIME] = {"null", "an RFC 3339 time", true},
    [VALUE_MICROTIME] = {"null", "an RFC 3339 time", true},
    [VALUE_QUANTITY] = {"\"0\"", "a quantity such as 100m or 2Gi", true},
    [VALUE_INT_OR_STRING] = {"0", "an integer or a string", true},
    [VALUE_RAW] = {"null", "", true},
    [VALUE_FIELD_SET] = {"null", "", true},
    [VALUE_STRINGS] = {"null", "a list of strings", false},
    [VALUE_MESSAGE] = {"{}", "an object", true},
};

static bool write_fields(struct normaliser *self, const struct type *type, members *list,
                         const struct place *place);
static bool write_shaped(struct normaliser *self, const struct field *field, struct text value,
                         const struct place *place);

static void handle_unknown(struct normaliser *self, const members *list, const struct place *place)
{
    VECTOR_EACH (member, list) {
        if (member->is_known)
            continue;
        if (self->options.keeps_unknown) {
            json_key(self->out, member->key);
            normalise_untyped(self->out, member->value);
        } else if (self->options.unknown) {
            VECTOR_PUSH(self->options.unknown, place_path(&(struct place){place, member->key, 0}));
        }
    }
}

static bool write_message(struct normaliser *self, const struct type *type, struct text value,
                          const struct place *place)
{
    enum json_kind given = json_kind(value);
    if (type->is_union)
        VECTOR_EACH (field, &type->fields)
            if (given == (field->shape == FIELD_LIST ? JSON_ARRAY
                          : field->type              ? JSON_OBJECT
                                                     : JSON_BOOL))
                return write_shaped(self, field, value, place);
    if (given != JSON_OBJECT)
        return mismatch(self, place, value, kinds[VALUE_MESSAGE].wanted);
    SCOPED(members_free) members list = read_members(value);
    /* The tables leave these out, and a template that spells them is not at fault. */
    if (!type_own_field(type, TEXT("kind")) && type_own_field(type, TEXT("metadata"))) {
        take_member(&list, TEXT("kind"));
        take_member(&list, TEXT("apiVersion"));
    }
    buffer_put(self->out, '{');
    if (string_equal(type->name, "core/v1.PersistentVolumeClaim")) /* a StatefulSet's template */
        json_write(self->out, "'kind':'PersistentVolumeClaim','apiVersion':'v1'");
    if (!write_fields(self, type, &list, place))
        return false;
    handle_unknown(self, &list, place);
    buffer_put(self->out, '}');
    return true;
}

static bool write_single(struct normaliser *self, const struct field *field, struct text value,
                         const struct place *place)
{
    bool is_missing = json_kind(value) <= JSON_NULL;
    if (field->type)
        return write_message(self, field->type, is_missing ? TEXT("{}") : value, place);
    if (is_missing)
        return copy_if(true, self->out, text_of(kinds[field->kind].zero));
    return write_scalar(self->out, field, value) ||
           mismatch(self, place, value, kinds[field->kind].wanted);
}

static bool write_shaped(struct normaliser *self, const struct field *field, struct text value,
                         const struct place *place)
{
    if (field->shape == FIELD_LIST) {
        if (json_kind(value) != JSON_ARRAY)
            return mismatch(self, place, value, "a list");
        struct place inner = {.parent = place};
        buffer_put(self->out, '[');
        JSON_ELEMENTS (element, value) {
            json_comma(self->out);
            if (!write_single(self, field, element.value, &inner))
                return false;
            inner.index++;
        }
        buffer_put(self->out, ']');
    } else if (field->shape == FIELD_MAP) {
        if (json_kind(value) != JSON_OBJECT)
            return mismatch(self, place, value, "an object");
        SCOPED(members_free) members list = sorted_members(value);
        buffer_put(self->out, '{');
        VECTOR_EACH (member, &list) {
            json_key(self->out, member->key);
            if (!write_single(self, field, member->value, &(struct place){place, member->key, 0}))
                return false;
        }
        buffer_put(self->out, '}');
    } else {
        return write_single(self, field, value, place);
    }
    return true;
}

static bool is_zero(const struct field *field, struct text value)
{
    if (!value.size || field->shape == FIELD_POINTER)
        return !value.size;
    if (field->shape == FIELD_VALUE)
        return !field->type && text_is(value, kinds[field->kind].zero);
    return text_is(value, field->shape == FIELD_LIST ? "[]" : "{}");
}

/* Lowercase letters and digits, with single separators between them. */
static bool is_repository_step(struct text step)
{
    bool is_after_word = false;
    for (size_t i = 0; i < step.size; i++) {
        char c = step.data[i];
        bool is_word = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
        bool is_doubled = i && c == step.data[i - 1] && c != '.';
        if (!is_word && (!c || !strchr("._-", c) || !(is_after_word || is_doubled)))
            return false;
        is_after_word = is_word;
    }
    return is_after_word;
}

/* An image that cannot be read has no tag, and so is not the latest. */
static struct text pull_policy(struct text image)
{
    enum { LONGEST_PATH = 255 };
    bool has_digest = text_contains(image, "@");
    struct text path = text_cut(&image, '@'), rest = path, host = text_cut(&rest, '/');
    bool has_host = rest.data && (text_contains(host, ".") || text_contains(host, ":"));
    struct text tag = has_host ? rest : path;
    path = text_cut(&tag, ':');
    size_t implied = rest.data ? 0 : strlen("library/");
    bool is_readable = path.size && path.size + implied <= LONGEST_PATH && !text_ends(path, "/") &&
                       !text_starts(host, ".") && !text_contains(host, " ");
    TEXT_EACH (step, path, '/')
        is_readable &= is_repository_step(step);
    bool is_latest = tag.data ? text_is(tag, "latest") : !has_digest;
    return is_readable && is_latest ? TEXT("\"Always\"") : TEXT("\"IfNotPresent\"");
}

static struct text fallback_of(const struct field *field, members *siblings)
{
    /* A volume with no source has nothing beside its name. */
    if (text_is(field->fallback_unless, "crowded")) {
        size_t count = 0;
        VECTOR_EACH (sibling, siblings)
            count += json_kind(sibling->value) != JSON_NULL && !text_is(sibling->key, "name");
        return count ? NO_TEXT : field->fallback;
    }
    struct text word = field->fallback_unless, key = text_cut(&word, '=');
    TEXT_EACH (excluded, word, ',')
        if (text_equal(json_word(take_member(siblings, key)), excluded))
            return NO_TEXT;
    if (text_is(field->fallback, "@pull-policy"))
        return pull_policy(json_word(take_member(siblings, TEXT("image"))));
    struct text fallback = field->fallback;
    return text_skip(&fallback, "@") ? take_member(siblings, fallback) : fallback;
}

static bool write_field(struct normaliser *self, const struct field *field, members *list,
                        const struct place *parent)
{
    struct text value = take_member(list, field->name);
    /* Most fields of most objects end here. */
    if (!value.size && !field->fallback.size && field->omits_empty && field->shape != FIELD_VALUE)
        return true;
    if (field->fallback.size && !self->options.omits_defaults && is_zero(field, value))
        value = fallback_of(field, list);
    bool is_value = field->shape == FIELD_VALUE, is_empty = is_zero(field, value);
    bool always_there = is_value && kinds[field->kind].is_struct;
    if (is_empty && (field->omits_zero || (field->omits_empty && !always_there)))
        return true;
    json_key(self->out, field->name);
    /* Storage keeps no difference between an empty list and none. */
    if (is_empty && !is_value)
        return copy_if(true, self->out, TEXT("null"));
    return write_shaped(self, field, value, &(struct place){parent, field->name, 0});
}

static bool write_fields(struct normaliser *self, const struct type *type, members *list,
                         const struct place *place)
{
    VECTOR_EACH (field, &type->fields)
        if (!(field->is_inline ? write_fields(self, field->type, list, place)
                               : write_field(self, field, list, place)))
            return false;
    return true;
}

bool normalise_object(const struct schema *schema, const struct resource *resource,
                      struct text object, struct normalise_options options, struct buffer *out,
                      struct error *error)
{
    struct normaliser self = {options, out, error};
    if (json_kind(object) != JSON_OBJECT)
        return fail(error, "cannot unmarshal %s into an object", json_kind_name(json_kind(object)));
    SCOPED(members_free) members list = sorted_members(object);
    take_member(&list, TEXT("kind"));
    take_member(&list, TEXT("apiVersion"));
    json_write(out, "{'kind':%s,'apiVersion':%s", resource->kind, resource->kind_api_version);
    const struct field metadata = {.name = TEXT("metadata"),
                                   .kind = VALUE_MESSAGE,
                                   .type = schema_type(schema, "meta/v1.ObjectMeta")};
    if (!(resource->type ? write_fields(&self, resource->type, &list, NULL)
                         : write_field(&self, &metadata, &list, NULL)))
        return false;
    self.options.keeps_unknown |= !resource->type;
    handle_unknown(&self, &list, NULL);
    buffer_put(out, '}');
    return true;
}
