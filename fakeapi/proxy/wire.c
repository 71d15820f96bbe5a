#include "fakeapi/proxy/wire.h"

#include "fakeapi/codec/protobuf.h"

#include <zlib.h>

struct decompressor {
    z_stream stream;
};

enum wire_format wire_format_of(const struct http_message *response)
{
    struct text media = text_of(http_header(response, "content-type"));
    struct text type = text_trim(text_cut(&media, ';'));
    struct text encoding = text_of(http_header(response, "content-encoding"));
    if (encoding.size && !text_in_list(encoding, "gzip,identity"))
        return FORMAT_UNKNOWN;
    return text_is(type, "application/json") ? FORMAT_JSON
           : text_is(type, PROTOBUF_TYPE)    ? FORMAT_PROTOBUF
                                             : FORMAT_UNKNOWN;
}

struct decompressor *decompressor_new(const struct http_message *response)
{
    enum { WITH_GZIP_HEADER = 16 };
    if (!string_equal(http_header(response, "content-encoding"), "gzip"))
        return NULL;
    struct decompressor *decompressor = NEW(struct decompressor);
    bool ok = inflateInit2(&decompressor->stream, MAX_WBITS + WITH_GZIP_HEADER) == Z_OK;
    return memory_check(ok ? decompressor : NULL);
}

void decompressor_free(struct decompressor *decompressor)
{
    if (decompressor)
        inflateEnd(&decompressor->stream);
    free(decompressor);
}

bool decompressor_add(struct decompressor *decompressor, struct text bytes, struct buffer *out,
                      size_t most)
{
    enum { CHUNK = 64 * 1024 };
    if (!decompressor) {
        buffer_append(out, bytes);
        return out->size <= most;
    }
    z_stream *stream = &decompressor->stream;
    do {
        stream->next_in = (Bytef *)bytes.data;
        stream->avail_in = (uInt)MIN(bytes.size, CHUNK);
        stream->next_out = (Bytef *)buffer_reserve(out, CHUNK);
        stream->avail_out = CHUNK;
        int code = inflate(stream, Z_SYNC_FLUSH);
        buffer_commit(out, CHUNK - stream->avail_out);
        bytes = text_from(bytes, MIN(bytes.size, CHUNK) - stream->avail_in);
        if (code == Z_STREAM_END) /* another member may follow */
            code = inflateReset(stream);
        if ((code != Z_OK && code != Z_BUF_ERROR) || out->size > most)
            return false;
    } while (bytes.size || !stream->avail_out);
    return true;
}

/* An event ends its line, but one that is indented has more lines before that. */
static bool take_json_event(struct text *rest, struct wire_event *event)
{
    struct text after = *rest, value;
    struct error ignored;
    if (!rest->size || !memchr(rest->data, '\n', rest->size) ||
        !json_take(&after, &value, &ignored))
        return false;
    const char *past = value.data + value.size;
    const char *end = memchr(past, '\n', (size_t)(after.data - past));
    if (!end)
        return false;
    *event = (struct wire_event){{rest->data, (size_t)(end - rest->data) + 1},
                                 json_get_word(value, "type"),
                                 json_get(value, "object")};
    *rest = text_from(*rest, event->frame.size);
    return true;
}

static bool take_protobuf_event(struct text *rest, struct wire_event *event)
{
    enum { PREFIX = 4 };
    if (rest->size < PREFIX)
        return false;
    size_t size = 0;
    for (size_t i = 0; i < PREFIX; i++)
        size = size << 8 | (unsigned char)rest->data[i];
    if (rest->size - PREFIX < size)
        return false;
    struct text message = {rest->data + PREFIX, size};
    *event = (struct wire_event){{rest->data, PREFIX + size},
                                 protobuf_read_bytes(message, 1),
                                 protobuf_read_bytes(protobuf_read_bytes(message, 2), 1)};
    *rest = text_from(*rest, event->frame.size);
    return true;
}

bool wire_take_event(enum wire_format format, struct text *rest, struct wire_event *event)
{
    return format == FORMAT_JSON ? take_json_event(rest, event) : take_protobuf_event(rest, event);
}

static struct field message_field(const char *name, int number, const struct type *type)
{
    return (struct field){
        .name = text_of(name), .number = number, .kind = VALUE_MESSAGE, .type = type};
}

/* Every object has its metadata in field 1, and every list its items in field 2. So a kind that is
 * newer than our tables can be read that far. */
static bool decode(const struct request *request, struct text body, enum wire_depth depth,
                   struct buffer *out)
{
    const struct schema *schema = request->view.schema;
    struct text envelope = text_from(body, PROTOBUF_MAGIC.size);
    struct text kind = protobuf_read_bytes(protobuf_read_bytes(envelope, 1), 2);
    struct field metadata = message_field("metadata", 1, schema_type(schema, "meta/v1.ObjectMeta"));
    struct type bare = {.fields = {&metadata, 1, 1}};
    bool is_whole = depth == DEPTH_WHOLE && request->resource->type &&
                    text_starts(kind, request->resource->kind);
    const struct type *item = is_whole ? request->resource->type : &bare;
    struct field members[] = {message_field("metadata", 1, schema_type(schema, "meta/v1.ListMeta")),
                              message_field("items", 2, item)};
    members[1].shape = FIELD_LIST;
    struct type list = {.fields = {members, COUNT(members), COUNT(members)}};
    struct error ignored;
    return protobuf_decode(text_is(kind, "Status")   ? schema_type(schema, "meta/v1.Status")
                           : text_ends(kind, "List") ? &list
                                                     : item,
                           body, out, NULL, &ignored);
}

struct text wire_read(const struct request *request, enum wire_format format, struct text bytes,
                      enum wire_depth depth, struct buffer *scratch)
{
    struct error ignored;
    if (format == FORMAT_PROTOBUF)
        return decode(request, bytes, depth, scratch) ? buffer_text(scratch) : NO_TEXT;
    return format == FORMAT_JSON && json_validate(&bytes, &ignored) ? bytes : NO_TEXT;
}

struct text wire_items(struct text json)
{
    return json_get(json, text_is(json_get_word(json, "kind"), "Table") ? "rows" : "items");
}

struct object *wire_object(const struct request *request, struct text json, enum wire_depth depth)
{
    if (json_get(json, "cells").size)
        json = json_get(json, "object");
    else if (text_is(json_get_word(json, "kind"), "Table"))
        JSON_ELEMENTS (row, wire_items(json))
            return wire_object(request, row.value, depth);
    struct text metadata = json_get(json, "metadata");
    if (json_kind(metadata) != JSON_OBJECT)
        return NULL;
    AUTO_BUFFER copy = {0};
    json_write(&copy, "{'kind':%s,'apiVersion':%s", request->resource->kind,
               request->resource->api_version);
    JSON_MEMBERS (member, json) {
        if (depth == DEPTH_WHOLE ? !text_in_list(member.key, "kind,apiVersion")
                                 : text_is(member.key, "metadata")) {
            json_key(&copy, member.key);
            json_compact(&copy, member.value);
        }
    }
    buffer_put(&copy, '}');
    return object_new_as(request->collection, buffer_text(&copy), 0,
                         json_get(metadata, "resourceVersion"), true);
}

int64_t wire_version(struct text metadata)
{
    int64_t version;
    return text_to_integer(json_get_word(metadata, "resourceVersion"), &version) ? MAX(version, 0)
                                                                                 : 0;
}
