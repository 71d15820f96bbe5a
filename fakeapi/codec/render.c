#include "fakeapi/codec/render.h"

#include "fakeapi/codec/convert.h"
#include "fakeapi/codec/custom.h"
#include "fakeapi/codec/protobuf.h"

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

/* Borrows the stored bytes where it can, and uses `scratch` otherwise. */
static struct text json_in(const struct view *view, const struct object *object,
                           struct buffer *scratch)
{
    if (render_is_as_stored(view->resource, object))
        return object->json;
    convert_version(view->schema, view->resource, object, scratch);
    return buffer_text(scratch);
}

void render_json(const struct schema *schema, const struct resource *resource,
                 const struct object *object, struct buffer *out)
{
    AUTO_BUFFER scratch = {0};
    struct view view = {.schema = schema, .resource = resource};
    buffer_append(out, json_in(&view, object, &scratch));
}

/* Returns whether no field is left out. */
static bool encode_fields(const struct view *view, const struct object *object, struct buffer *out,
                          string_list *left_out)
{
    AUTO_BUFFER scratch = {0};
    if (!view->metadata_version)
        return protobuf_write_fields(out, view->resource->type, json_in(view, object, &scratch),
                                     left_out);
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

/* An object is encoded once for all who get, list or watch it. */
static struct text fields_of(const struct view *view, struct object *object)
{
    if (object->encoded_as != api_version_of(view)) {
        AUTO_BUFFER fields = {0};
        buffer_reserve(&fields, object->json.size);
        object->is_encoded_whole = encode_fields(view, object, &fields, NULL);
        free((char *)object->encoded.data);
        object->encoded = (struct text){text_copy(buffer_text(&fields)), fields.size};
        object->encoded_as = api_version_of(view);
    }
    return object->encoded;
}

bool render_is_whole(const struct view *view, struct object *object)
{
    fields_of(view, object);
    return object->is_encoded_whole;
}

void render_list_left_out(const struct view *view, const struct object *object, string_list *fields)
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

static void write_row(const struct view *view, const struct table *table,
                      const struct object *object, struct buffer *out)
{
    AUTO_BUFFER scratch = {0};
    table_add_row(table, json_in(view, object, &scratch), object->metadata, out);
}

/* That of a bookmark has no row. */
static void write_table(const struct view *view, const struct object *object, struct buffer *out)
{
    AUTO_BUFFER metadata = {0};
    json_write(&metadata, "{'resourceVersion':'%lld'}", (long long)object->revision);
    SCOPED(table_free) struct table table;
    begin_table(view, buffer_text(&metadata), &table, out);
    if (*object->name)
        write_row(view, &table, object, out);
    table_end(out);
}

static void write_object(const struct view *view, struct object *object, struct buffer *out)
{
    const char *kind = view->metadata_version ? "PartialObjectMetadata" : view->resource->kind;
    if (view->table_version) {
        write_table(view, object, out);
    } else if (view->is_protobuf) {
        size_t start = protobuf_open_body(out, api_version_of(view), kind);
        buffer_append(out, fields_of(view, object));
        protobuf_close(out, start);
    } else if (view->metadata_version) {
        json_write(out, "{'kind':%s,'apiVersion':%s,'metadata':%.*s}", kind, view->metadata_version,
                   TEXT_ARG(object->metadata));
    } else {
        render_json(view->schema, view->resource, object, out);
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
    AUTO_BUFFER scratch = {0};
    struct text json = json_in(view, object, &scratch), version = json_get(json, "apiVersion");
    buffer_put(out, '{');
    buffer_append(out, text_from(json, (size_t)(version.data - json.data) + version.size + 1));
}

/* A message starts with its length, so each object is encoded before any is sent. */
static void start_protobuf_list(const struct view *view, const char *kind, struct text metadata,
                                const object_list *objects, struct buffer *out)
{
    size_t items = 0;
    VECTOR_EACH (object, objects)
        items += protobuf_size_of_bytes(2, fields_of(view, *object).size);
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

/* A length of four bytes, then a WatchEvent. */
static void write_frame(const char *type, struct text body, struct buffer *out)
{
    size_t frame = out->size;
    buffer_append(out, TEXT("\0\0\0\0"));
    protobuf_write_bytes(out, 1, text_of(type));
    size_t start = protobuf_open(out, 2);
    protobuf_write_bytes(out, 1, body);
    protobuf_close(out, start);
    size_t size = out->size - frame - 4;
    for (size_t i = 0; i < 4; i++)
        out->data[frame + i] = (char)(size >> (24 - 8 * i));
}

void render_event(const struct view *view, const char *type, struct object *object,
                  struct buffer *out)
{
    if (!view->is_protobuf) {
        json_write(out, "{'type':%s,'object':", type);
        write_object(view, object, out);
        buffer_add(out, "}\n");
        return;
    }
    AUTO_BUFFER body = {0};
    write_object(view, object, &body);
    write_frame(type, buffer_text(&body), out);
}

void render_error_event(const struct view *view, struct text status, struct buffer *out)
{
    if (view->is_protobuf) {
        AUTO_BUFFER body = {0};
        render_status(view, status, &body);
        write_frame("ERROR", buffer_text(&body), out);
    } else {
        json_write(out, "{'type':'ERROR','object':%.*s}\n", TEXT_ARG(status));
    }
}
