#include "fakeapi/codec/place.h"

static void write_path(struct buffer *out, const struct place *place, bool has_indexes)
{
    if (!place)
        return;
    write_path(out, place->parent, has_indexes);
    if (place->key.data)
        buffer_printf(out, "%s%.*s", out->size ? "." : "", TEXT_ARG(place->key));
    else if (has_indexes)
        buffer_printf(out, "[%zu]", place->index);
}

char *place_path(const struct place *place)
{
    struct buffer path = {0};
    write_path(&path, place, true);
    return buffer_take(&path);
}

void place_note_field(const struct place *place, string_list *fields)
{
    enum { MOST_FIELDS = 64 };
    if (!fields || fields->count >= MOST_FIELDS)
        return;
    AUTO_BUFFER path = {0};
    write_path(&path, place, false);
    VECTOR_EACH (field, fields)
        if (string_equal(*field, buffer_string(&path)))
            return;
    VECTOR_PUSH(fields, buffer_take(&path));
}
