#include "fakeapi/proxy/list_reader.h"

#include "fakeapi/codec/protobuf.h"
#include "fakeapi/proxy/wire.h"

/* An item that has not ended after so many bytes is damaged. */
enum { MOST_UNREAD = 256 * 1024 * 1024 };

enum list_place { BEFORE_LIST, AMONG_MEMBERS, AMONG_ITEMS, AFTER_LIST, IN_DAMAGE };

struct list_reader {
    struct request *request;
    enum wire_format format;
    struct decompressor *decompressor;
    struct buffer unread, metadata;
    enum list_place place;
    int64_t newest;
    /* Of protobuf: the envelope before the list, and how many bytes of the list are to come. */
    struct buffer envelope;
    size_t left;
};

struct list_reader *list_reader_new(struct request *request, const struct http_message *response)
{
    struct list_reader *self = NEW(struct list_reader);
    *self = (struct list_reader){.request = request,
                                 .format = wire_format_of(response),
                                 .decompressor = decompressor_new(response)};
    if (self->format == FORMAT_UNKNOWN)
        self->place = IN_DAMAGE;
    return self;
}

void list_reader_free(struct list_reader *self)
{
    if (!self)
        return;
    decompressor_free(self->decompressor);
    buffer_free(&self->unread);
    buffer_free(&self->metadata);
    buffer_free(&self->envelope);
    free(self);
}

static void add_item(struct list_reader *self, struct text json)
{
    struct object *object = wire_object(self->request, json, DEPTH_WHOLE);
    if (!object)
        return;
    self->newest = MAX(self->newest, wire_version(object->metadata));
    VECTOR_PUSH(&self->request->listing.objects, object);
}

static void note_metadata(struct list_reader *self, struct text json)
{
    if (!self->metadata.size && json_get_word(json, "resourceVersion").size)
        buffer_append(&self->metadata, json);
}

/* Each `take_` function reads one part off `rest`. It returns false if that has not wholly come,
 * and `rest` is then of no use. */

/* JSON */

static bool take_sign(struct text *rest, const char *sign)
{
    while (rest->size && rest->data[0] && strchr(" \t\r\n", rest->data[0]))
        *rest = text_from(*rest, 1);
    return text_skip(rest, sign);
}

/* A number may go on, so something must follow. */
static bool take_value(struct text *rest, struct text *value)
{
    struct error ignored;
    take_sign(rest, ",");
    return json_take(rest, value, &ignored) && rest->size;
}

static bool take_member(struct list_reader *self, struct text *rest)
{
    struct text key, value;
    if (!take_value(rest, &key) || !take_sign(rest, ":"))
        return false;
    if (text_in_list(json_word(key), "items,rows") && take_sign(rest, "[")) {
        self->place = AMONG_ITEMS;
        return true;
    }
    if (!take_value(rest, &value))
        return false;
    if (text_is(json_word(key), "metadata"))
        note_metadata(self, value);
    return true;
}

static bool take_json(struct list_reader *self, struct text *rest)
{
    if (take_sign(rest, self->place == BEFORE_LIST   ? "{"
                        : self->place == AMONG_ITEMS ? "]"
                                                     : "}")) {
        self->place = self->place == AMONG_MEMBERS ? AFTER_LIST : AMONG_MEMBERS;
        return true;
    }
    if (self->place == AMONG_MEMBERS)
        return take_member(self, rest);
    struct text item;
    if (self->place != AMONG_ITEMS || !take_value(rest, &item))
        return false;
    add_item(self, item);
    return true;
}

/* Protobuf */

/* The envelope has the type in its first field, and the list in its second. */
static bool take_envelope(struct list_reader *self, struct text *rest)
{
    const char *start = rest->data;
    *rest = text_from(*rest, PROTOBUF_MAGIC.size);
    int number;
    size_t size;
    if (!protobuf_take_head(rest, &number, &size) || number != 1 || size > rest->size)
        return false;
    *rest = text_from(*rest, size);
    struct text envelope = {start, (size_t)(rest->data - start)};
    if (!protobuf_take_head(rest, &number, &self->left) || number != 2)
        return false;
    buffer_append(&self->envelope, envelope);
    self->place = self->left ? AMONG_ITEMS : AFTER_LIST;
    return true;
}

/* The metadata or an item, which is decoded as a list that has nothing else. */
static bool take_field(struct list_reader *self, struct text *rest)
{
    struct text after = *rest;
    int number;
    size_t size;
    if (!protobuf_take_head(&after, &number, &size) || size > after.size)
        return false;
    struct text field = {rest->data, rest->size - after.size + size};
    *rest = text_from(*rest, field.size);
    AUTO_BUFFER body = {0}, scratch = {0};
    buffer_append(&body, buffer_text(&self->envelope));
    protobuf_write_bytes(&body, 2, field);
    struct text json =
        wire_read(self->request, FORMAT_PROTOBUF, buffer_text(&body), DEPTH_WHOLE, &scratch);
    if (!json.size || field.size > self->left) {
        self->place = IN_DAMAGE;
        return false;
    }
    note_metadata(self, json_get(json, "metadata"));
    JSON_ELEMENTS (item, wire_items(json))
        add_item(self, item.value);
    self->left -= field.size;
    if (!self->left)
        self->place = AFTER_LIST;
    return true;
}

static bool take_part(struct list_reader *self, struct text *rest)
{
    if (self->place >= AFTER_LIST || !rest->size)
        return false;
    if (self->format == FORMAT_JSON)
        return take_json(self, rest);
    return self->place == BEFORE_LIST ? take_envelope(self, rest) : take_field(self, rest);
}

int64_t list_reader_add(struct list_reader *self, struct text bytes)
{
    self->newest = 0;
    if (self->place >= AFTER_LIST)
        return 0;
    if (!decompressor_add(self->decompressor, bytes, &self->unread, MOST_UNREAD))
        self->place = IN_DAMAGE;
    struct text unread = buffer_text(&self->unread);
    for (struct text rest = unread; take_part(self, &rest);)
        unread = rest;
    buffer_consume(&self->unread, self->unread.size - unread.size);
    return self->newest;
}

bool list_reader_is_whole(const struct list_reader *self)
{
    return self->place == AFTER_LIST;
}

struct text list_reader_metadata(const struct list_reader *self)
{
    return buffer_text(&self->metadata);
}
