#include "fakeapi/codec/render.h"

#include "fakeapi/codec/convert.h"
#include "fakeapi/codec/custom.h"
#include "fakeapi/codec/protobuf.h"
#include "fakeapi/store/renditions.h"

#include <assert.h>

const char *view_content_type(const struct view *view, bool is_watch)
{
    if (!view->is_protobuf)
        return "application/json";
    return is_watch ? PROTOBUF_TYPE ";stream=watch" : PROTOBUF_TYPE;
}

bool render_is_as_stored(const struct resource *resource, const struct object *object)
{
    return text_is(object->api_version, resource->api_version) &&
           (object->is_verbatim || custom_is_read_as_stored(resource, object->revision));
}

void render_json(const struct schema *schema, const struct resource *resource,
                 const struct object *object, struct buffer *out)
{
    if (render_is_as_stored(resource, object))
        buffer_append(out, object->json);
    else
        convert_version(schema, resource, object, out);
}

/* The forms of renditions. Editions start at 1. */
enum { METADATA_PROTOBUF_FORM = 1 };

static uint64_t json_form(const struct view *view)
{
    return 2 * view->resource->edition;
}

static uint64_t protobuf_form(const struct view *view)
{
    return view->metadata_version ? METADATA_PROTOBUF_FORM : json_form(view) + 1;
}

/* Valid until something else is rendered. */
static struct text json_of(const struct view *view, struct object *object)
{
    if (render_is_as_stored(view->resource, object))
        return object->json;
    struct text kept = renditions_find(object->renditions, json_form(view));
    if (kept.data)
        return kept;
    AUTO_BUFFER json = {0};
    convert_version(view->schema, view->resource, object, &json);
    return renditions_keep(&object->renditions, json_form(view), buffer_text(&json));
}

/* Returns whether no field is left out. */
static bool encode_fields(const struct view *view, struct object *object, struct buffer *out,
                          string_list *left_out)
{
    if (!view->metadata_version)
        return protobuf_write_fields(out, view->resource->type, json_of(view, object), left_out);
    AUTO_BUFFER scratch = {0};
    struct field metadata = {.name = TEXT("metadata"),
                             .number = 1,
                             .kind = VALUE_MESSAGE,
                             .type = schema_type(view->schema, "meta/v1.ObjectMeta")};
    const struct type partial = {.fields = {&metadata, 1, 1}};
    json_write(&scratch, "{'metadata':%.*s}", TEXT_ARG(object->metadata));
    return protobuf_write_fields(out, &partial, buffer_text(&scratch), left_out);
}

static const char *api_version_of(const struct view *view)
{
    return view->metadata_version ? view->metadata_version : view->resource->api_version;
}

/* Valid until something else is rendered. The rendition's first byte says whether it is whole. */
static struct text fields_of(const struct view *view, struct object *object)
{
    uint64_t form = protobuf_form(view);
    struct text kept = renditions_find(object->renditions, form);
    if (!kept.data) {
        AUTO_BUFFER fields = {0};
        buffer_reserve(&fields, object->json.size);
        buffer_put(&fields, 0);
        bool is_whole = encode_fields(view, object, &fields, NULL);
        fields.data[0] = (char)is_whole;
        kept = renditions_keep(&object->renditions, form, buffer_text(&fields));
    }
    object->encoded_form = form;
    object->encoded_size = kept.size - 1;
    object->is_encoded_whole = kept.data[0];
    return text_from(kept, 1);
}

static void measure(const struct view *view, struct object *object)
{
    if (object->encoded_form != protobuf_form(view))
        fields_of(view, object);
}

bool render_is_whole(const struct view *view, struct object *object)
{
    measure(view, object);
    return object->is_encoded_whole;
}

void render_list_left_out(const struct view *view, struct object *object, string_list *fields)
{
    AUTO_BUFFER ignored = {0};
    encode_fields(view, object, &ignored, fields);
}

static void begin_table(const struct view *view, struct text metadata, struct table *table,
                        struct buffer *out)
{
    *table = (struct table){view->resource, view->table_version, view->rows_hold,
                            .now = clock_wall(view->clock)};
    table_begin(table, metadata, out);
}

static void write_row(const struct view *view, const struct table *table, struct object *object,
                      struct buffer *out)
{
    table_add_row(table, json_of(view, object), object->metadata, out);
}

/* That of a bookmark has no row. */
static void write_table(const struct view *view, struct object *object, struct buffer *out)
{
    AUTO_BUFFER metadata = {0};
    json_write(&metadata, "{'resourceVersion':'%lld'}", (long long)object->revision);
    SCOPED(table_free) struct table table;
    begin_table(view, buffer_text(&metadata), &table, out);
    if (*object->name)
        write_row(view, &table, object, out);
    table_end(out);
}

static const char *kind_of(const struct view *view)
{
    return view->metadata_version ? "PartialObjectMetadata" : view->resource->kind;
}

/* All of a body but the object's fields, which have this size. */
static void start_protobuf_object(const struct view *view, size_t size, struct buffer *out)
{
    protobuf_close_before(out, protobuf_open_body(out, api_version_of(view), kind_of(view)), size);
}

static void write_object(const struct view *view, struct object *object, struct buffer *out)
{
    if (view->table_version) {
        write_table(view, object, out);
    } else if (view->is_protobuf) {
        struct text fields = fields_of(view, object);
        start_protobuf_object(view, fields.size, out);
        buffer_append(out, fields);
    } else if (view->metadata_version) {
        json_write(out, "{'kind':%s,'apiVersion':%s,'metadata':%.*s}", kind_of(view),
                   view->metadata_version, TEXT_ARG(object->metadata));
    } else {
        buffer_append(out, json_of(view, object));
    }
}

void render_object(const struct view *view, struct object *object, struct buffer *out)
{
    write_object(view, object, out);
    if (!view->is_protobuf)
        buffer_put(out, '\n');
}

/* Items of a built-in list do not repeat their kind and version, which lead a stored object. */
static void write_item(const struct view *view, struct object *object, struct buffer *out)
{
    if (view->metadata_version || !view->resource->type) {
        write_object(view, object, out);
        return;
    }
    struct text json = json_of(view, object), version = json_get(json, "apiVersion");
    buffer_put(out, '{');
    buffer_append(out, text_from(json, (size_t)(version.data - json.data) + version.size + 1));
}

/* A message starts with its length, so each object is encoded before any is sent. */
static void start_protobuf_list(const struct view *view, const char *kind, struct text metadata,
                                const object_list *objects, struct buffer *out)
{
    size_t items = 0;
    VECTOR_EACH (object, objects) {
        measure(view, *object);
        items += protobuf_size_of_bytes(2, (*object)->encoded_size);
    }
    size_t body = protobuf_open_body(out, api_version_of(view), kind);
    size_t start = protobuf_open(out, 1);
    protobuf_write_fields(out, schema_type(view->schema, "meta/v1.ListMeta"), metadata, NULL);
    protobuf_close(out, start);
    protobuf_close_before(out, body, items);
}

void render_list_start(const struct view *view, struct text metadata, const object_list *objects,
                       struct table *table, struct buffer *out)
{
    const char *kind =
        view->metadata_version ? "PartialObjectMetadataList" : view->resource->list_kind;
    if (view->table_version)
        begin_table(view, metadata, table, out);
    else if (view->is_protobuf)
        start_protobuf_list(view, kind, metadata, objects, out);
    else
        json_write(out, "{'kind':%s,'apiVersion':%s,'metadata':%.*s,'items':[", kind,
                   api_version_of(view), TEXT_ARG(metadata));
}

void render_list_item(const struct view *view, const struct table *table, struct object *object,
                      bool is_first, struct buffer *out)
{
    if (view->is_protobuf) {
        protobuf_write_bytes(out, 2, fields_of(view, object));
        return;
    }
    if (!is_first)
        buffer_put(out, ',');
    if (view->table_version)
        write_row(view, table, object, out);
    else
        write_item(view, object, out);
}

void render_list_end(const struct view *view, struct buffer *out)
{
    if (view->table_version)
        table_end(out);
    else if (!view->is_protobuf)
        buffer_add(out, "]}\n");
}

void render_document(const struct view *view, const struct type *type, struct text document,
                     struct buffer *out)
{
    if (view->is_protobuf) {
        AUTO_FREE char *version = json_get_string(document, "apiVersion"),
                       *kind = json_get_string(document, "kind");
        size_t start = protobuf_open_body(out, version, kind);
        protobuf_write_fields(out, type, document, NULL);
        protobuf_close(out, start);
    } else {
        json_write(out, "%.*s\n", TEXT_ARG(document));
    }
}

void render_status(const struct view *view, struct text status, struct buffer *out)
{
    render_document(view, schema_type(view->schema, "meta/v1.Status"), status, out);
}

/* A length of four bytes, then a WatchEvent, whose body is to be appended next. */
struct frame {
    size_t start, extension, body;
};

static struct frame open_frame(const char *type, struct buffer *out)
{
    struct frame frame = {.start = out->size};
    buffer_append(out, TEXT("\0\0\0\0"));
    protobuf_write_bytes(out, 1, text_of(type));
    frame.extension = protobuf_open(out, 2);
    frame.body = protobuf_open(out, 1);
    return frame;
}

/* The lengths are settled before the `rest` of the body is there, so that it is never moved. */
static void close_frame(struct frame frame, struct text rest, struct buffer *out)
{
    protobuf_close_before(out, frame.body, rest.size);
    protobuf_close_before(out, frame.extension, rest.size);
    buffer_append(out, rest);
    size_t size = out->size - frame.start - 4;
    for (size_t i = 0; i < 4; i++)
        out->data[frame.start + i] = (char)(size >> (24 - 8 * i));
}

void render_event(const struct view *view, const char *type, struct object *object,
                  struct buffer *out)
{
    if (!view->is_protobuf) {
        buffer_add(out, "{\"type\":\"");
        buffer_add(out, type);
        buffer_add(out, "\",\"object\":");
        write_object(view, object, out);
        buffer_add(out, "}\n");
        return;
    }
    assert(!view->table_version);
    struct text fields = fields_of(view, object);
    struct frame frame = open_frame(type, out);
    start_protobuf_object(view, fields.size, out);
    close_frame(frame, fields, out);
}

void render_error_event(const struct view *view, struct text status, struct buffer *out)
{
    if (view->is_protobuf) {
        struct frame frame = open_frame("ERROR", out);
        render_status(view, status, out);
        close_frame(frame, NO_TEXT, out);
    } else {
        json_write(out, "{'type':'ERROR','object':%.*s}\n", TEXT_ARG(status));
    }
}
