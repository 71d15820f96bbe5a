/* Usage: transcode MINOR exact|like STEM...
 *
 * For test_releases.py. Takes each STEM.json and STEM.pb through the server's codecs,
 * as the server is set up for that release, and prints a line of JSON for the pair. It does without
 * the verbs, which would refuse the pairs' made-up values. */
#include "common/base/encoding.h"
#include "common/os/file.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/codec/protobuf.h"

#include <stdio.h>

static const struct resource *resource_of(const struct catalog *catalog, struct text json)
{
    MAP_EACH (entry, &catalog->resources) {
        const struct resource *resource = entry->value;
        if (resource->type && text_is(json_get_word(json, "kind"), resource->kind) &&
            text_is(json_get_word(json, "apiVersion"), resource->kind_api_version))
            return resource;
    }
    return NULL;
}

static bool read_half(const char *stem, const char *extension, struct buffer *out,
                      struct error *error)
{
    AUTO_FREE char *path = string_format("%s.%s", stem, extension);
    return file_read(path, out, error);
}

static bool transcode(const struct catalog *catalog, const char *stem, struct buffer *out,
                      struct error *error)
{
    AUTO_BUFFER given = {0}, json = {0}, wire = {0}, encoded = {0}, decoded = {0};
    if (!read_half(stem, "json", &given, error) || !read_half(stem, "pb", &wire, error))
        return false;
    struct text valid = buffer_text(&given);
    if (!json_validate(&valid, error))
        return false;
    json_compact(&json, valid);
    const struct resource *resource = resource_of(catalog, buffer_text(&json));
    if (!resource)
        return fail(error, "its kind is not served");

    SCOPED(string_list_free) string_list lost = {0};
    size_t start = protobuf_open_body(&encoded, resource->kind_api_version, resource->kind);
    protobuf_write_fields(&encoded, resource->type, buffer_text(&json), &lost);
    protobuf_close(&encoded, start);
    buffer_add(out, "{\"protobuf\":\"");
    base64_encode(out, buffer_text(&encoded));

    buffer_add(out, "\",\"json\":");
    struct normalise_options options = {.omits_defaults = true, .unknown = &lost};
    if (!protobuf_decode(resource->type, buffer_text(&wire), &decoded, &lost, error) ||
        !normalise_object(&catalog->schema, resource, buffer_text(&decoded), options, out, error))
        return false;

    buffer_add(out, ",\"named\":[");
    VECTOR_EACH (field, &lost) {
        json_comma(out);
        json_write(out, "%s", *field);
    }
    buffer_add(out, "]}");
    return true;
}

int main(int count, char **arguments)
{
    int64_t minor;
    if (count < 4 || !text_to_integer(text_of(arguments[1]), &minor))
        return 2;
    struct catalog catalog;
    (string_equal(arguments[2], "exact") ? catalog_load : catalog_load_like)(&catalog, (int)minor);
    for (int i = 3; i < count; i++) {
        AUTO_BUFFER line = {0};
        struct error error;
        if (!transcode(&catalog, arguments[i], &line, &error)) {
            buffer_truncate(&line, 0);
            json_write(&line, "{'error':%s}", error.message);
        }
        puts(buffer_string(&line));
    }
    catalog_free(&catalog);
    return 0;
}
