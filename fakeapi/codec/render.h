/* Writes stored objects as a client asked for them: in its version, its encoding, and whole, as
 * metadata or as a table. Each function appends to `out`. */
#pragma once

#include "common/base/clock.h"
#include "fakeapi/printers/table.h"
#include "fakeapi/schema/catalog.h"
#include "fakeapi/store/object.h"

/* It owns nothing. */
struct view {
    const struct schema *schema;
    const struct resource *resource;
    bool is_protobuf;
    const char *metadata_version; /* of PartialObjectMetadata, or NULL for whole objects */
    const char *table_version;    /* of Table, or NULL */
    enum row_content rows_hold;
    const struct clock *clock; /* for a table's ages */
};

const char *view_content_type(const struct view *view, bool is_watch);

/* Whether the stored JSON is what a client of this resource gets. */
bool render_is_as_stored(const struct resource *resource, const struct object *object);

/* The object's JSON in another version of its resource. */
void render_json(const struct schema *schema, const struct resource *resource,
                 const struct object *object, struct buffer *out);

/* For a view in protobuf: whether that carries every field of the object; and the paths of those
 * that it does not. */
bool render_is_whole(const struct view *view, struct object *object);
void render_list_left_out(const struct view *view, struct object *object, string_list *fields);

void render_object(const struct view *view, struct object *object, struct buffer *out);

/* A list comes in pieces. `metadata` is the JSON of a ListMeta. `table` starts as zeros, and the
 * caller frees it. */
void render_list_start(const struct view *view, struct text metadata, const object_list *objects,
                       struct table *table, struct buffer *out);
void render_list_item(const struct view *view, const struct table *table, struct object *object,
                      bool is_first, struct buffer *out);
void render_list_end(const struct view *view, struct buffer *out);

/* JSON that is no stored object: of any built-in kind, and of a Status. */
void render_document(const struct view *view, const struct type *type, struct text document,
                     struct buffer *out);
void render_status(const struct view *view, struct text status, struct buffer *out);

/* Watch events. An object is converted or encoded once for all its watchers. */
void render_event(const struct view *view, const char *type, struct object *object,
                  struct buffer *out);
void render_error_event(const struct view *view, struct text status, struct buffer *out);
