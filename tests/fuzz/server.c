/* Targets for what clients send. */
#include "fakeapi/codec/normalise.h"
#include "fakeapi/codec/patch.h"
#include "fakeapi/codec/protobuf.h"
#include "fakeapi/load.h"
#include "fakeapi/store/snapshot.h"
#include "fakeapi/webhooks/transport.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/client.h"

enum { MOST_REQUESTS = 8 };

/* The calls to webhooks that have no answer yet. */
static VECTOR(struct http_stream *) calls;

static struct http_stream *post(UNUSED void *context,
                                UNUSED const struct webhook_destination *destination,
                                UNUSED const char *target, UNUSED struct error *error)
{
    VECTOR_PUSH(&calls, NEW(struct http_stream));
    return calls.items[calls.count - 1];
}

/* Ends the oldest call, with no answer if `body` is absent. A "$" stands for the review's UID. */
static void answer_call(struct text body)
{
    struct http_stream *stream = calls.items[0];
    VECTOR_REMOVE(&calls, 0);
    stream->incoming = (struct http_message){.status = 200, .has_head = true, .is_complete = true};
    buffer_append(&stream->incoming.body, text_cut(&body, '$'));
    buffer_append(&stream->incoming.body,
                  json_get_word(buffer_text(&stream->outgoing.body), "request.uid"));
    buffer_append(&stream->incoming.body, body);
    if (body.size && stream->on_input)
        stream->on_input(stream->owner);
    http_stream_close(stream, NULL);
}

struct fakeapi *fuzz_server(void)
{
    static struct clock clock;
    static const webhook_mappings none;
    static const struct webhook_transport transport = {.post = post, .mappings = &none};
    static struct fakeapi *api;
    if (!api) {
        api = fakeapi_new(&clock, (struct fakeapi_options){.history = 100, .seed = 1});
        load_bootstrap(api);
        webhooks_use(api, &transport);
    }
    return api;
}

/* "METHOD TARGET", lines of "name: value", an empty line, and the body. */
static struct http_stream *send_request(struct fakeapi *api, struct text rest)
{
    struct text line = text_cut(&rest, '\n');
    struct text method = text_cut(&line, ' ');
    struct http_stream *stream = client_prepare(api, method, line);
    while ((line = text_cut(&rest, '\n')).size) {
        AUTO_FREE char *name = text_copy(text_cut(&line, ':'));
        http_add_header(&stream->incoming, name, text_trim(line));
    }
    buffer_append(&stream->incoming.body, rest);
    fakeapi_serve(api, stream);
    return stream;
}

static void check_answer(struct http_stream *stream)
{
    AUTO_BUFFER body = {0};
    while (stream->outgoing.body.size)
        client_read(stream, &body);
    int status = stream->outgoing.status;
    REQUIRE(status == 101 || (status >= 200 && status < 600));
    if (!text_starts(text_of(http_header(&stream->outgoing, "content-type")), "application/json"))
        return;
    struct error error;
    for (struct text rest = buffer_text(&body), value; text_trim(rest).size;)
        REQUIRE(json_take(&rest, &value, &error));
}

/* Requests, parted by form feeds. Watches stay open until the last has been answered. A part that
 * starts with "<" is a webhook's answer. */
void fuzz_request(struct text input)
{
    static struct snapshot *start;
    struct fakeapi *api = fuzz_server();
    if (!start)
        start = snapshot_take(fakeapi_store(api));
    struct http_stream *streams[MOST_REQUESTS];
    size_t count = 0;
    while (input.size && count < MOST_REQUESTS) {
        struct text part = text_cut(&input, '\f');
        if (!text_skip(&part, "<"))
            streams[count++] = send_request(api, part);
        else if (calls.count)
            answer_call(part);
        clock_advance(fakeapi_clock(api), fakeapi_clock(api)->now + MILLISECOND);
    }
    for (size_t index = 0; index < count; index++) {
        while (!streams[index]->outgoing.status && clock_next(fakeapi_clock(api)) != NEVER)
            clock_advance(fakeapi_clock(api), clock_next(fakeapi_clock(api)));
        check_answer(streams[index]);
        http_stream_close(streams[index], NULL);
    }
    while (calls.count)
        answer_call(NO_TEXT);
    snapshot_restore(start, fakeapi_store(api));
}

/* The first line of an input names a type, such as "core/v1.Pod". */
static const struct type *take_type(struct text *input)
{
    AUTO_FREE char *name = text_copy(text_cut(input, '\n'));
    return schema_type(&fakeapi_catalog(fuzz_server())->schema, name);
}

static void encode(const struct type *type, struct text json, struct buffer *out)
{
    size_t start = protobuf_open_body(out, "v1", "Kind");
    SCOPED(string_list_free) string_list left_out = {0};
    bool is_whole = protobuf_write_fields(out, type, json, &left_out);
    REQUIRE(is_whole == !left_out.count);
    protobuf_close(out, start);
}

/* A type, and then a body in protobuf or an object in JSON. */
void fuzz_protobuf(struct text input)
{
    const struct type *type = take_type(&input);
    if (!type)
        return;
    struct error error;
    AUTO_BUFFER json = {0};
    SCOPED(string_list_free) string_list left_out = {0};
    if (json_validate(&input, &error))
        json_compact(&json, input);
    else if (!protobuf_decode(type, input, &json, &left_out, &error))
        return;
    REQUIRE(is_json(buffer_text(&json)));
    AUTO_BUFFER encoded = {0};
    encode(type, buffer_text(&json), &encoded);
    AUTO_BUFFER decoded = {0};
    if (protobuf_decode(type, buffer_text(&encoded), &decoded, NULL, &error))
        REQUIRE(is_json(buffer_text(&decoded)));
}

static void open_all(tree *value)
{
    TREE_EACH (each, value)
        open_all(each.member->value);
    TREE_ELEMENTS (element, value)
        open_all(element);
}

/* A repeated key is printed twice until its object has been opened. */
static char *spell(tree *value)
{
    AUTO_TREE *copy = tree_copy(value);
    open_all(copy);
    struct buffer printed = {0};
    tree_print(&printed, copy);
    return buffer_take(&printed);
}

/* Moving one part into another may nest the result too deeply, which the verb then refuses. */
static void check_tree(tree *result)
{
    AUTO_FREE char *printed = spell(result);
    struct text json = text_of(printed);
    struct error error;
    REQUIRE(json_validate(&json, &error) || text_starts(text_of(error.message), "nested more"));
}

static void check_merge(struct text object, tree *patch)
{
    AUTO_TREE *merged = tree_merge_patch(tree_parse(object), patch);
    check_tree(merged);
    AUTO_FREE char *once = spell(merged);
    merged = tree_merge_patch(merged, patch);
    AUTO_FREE char *twice = spell(merged);
    REQUIRE(string_equal(once, twice));
}

/* A type, an object and a patch, which is tried as each kind of patch that it could be. */
void fuzz_patch(struct text input)
{
    const struct type *type = take_type(&input);
    struct error error;
    struct text object, changes;
    if (!json_take(&input, &object, &error) || !json_take(&input, &changes, &error) ||
        json_kind(object) != JSON_OBJECT)
        return;
    AUTO_TREE *patch = tree_parse(changes);
    AUTO_FREE char *before = spell(patch);
    check_merge(object, patch);
    AUTO_TREE *target = tree_parse(object);
    if (tree_is_object(patch) ? patch_strategic(type, target, patch, &error)
                              : patch_json(&target, patch, &error))
        check_tree(target);
    AUTO_FREE char *after = spell(patch);
    REQUIRE(string_equal(before, after));
}

static char *spell_normal(const struct resource *resource, tree *object)
{
    struct error error;
    const struct schema *schema = &fakeapi_catalog(fuzz_server())->schema;
    bool fits = normalise_tree(schema, resource, object, (struct normalise_options){0}, &error);
    struct buffer printed = {0};
    if (fits)
        tree_print(&printed, object);
    return fits ? buffer_take(&printed) : NULL;
}

/* "GROUP/VERSION PLURAL", an object and a patch. To fit only what the patch has changed must give
 * the same as to fit all of the result. */
void fuzz_normal(struct text input)
{
    struct text plural = text_cut(&input, '\n'), version = text_cut(&plural, ' '), object, changes;
    const struct resource *resource = catalog_find(fakeapi_catalog(fuzz_server()), version, plural);
    struct error error;
    if (!resource || !resource->type || !json_take(&input, &object, &error) ||
        !json_take(&input, &changes, &error))
        return;
    AUTO_TREE *given = tree_parse(object);
    AUTO_FREE char *stored = spell_normal(resource, given);
    if (!stored)
        return;
    AUTO_TREE *patch = tree_parse(changes), *target = tree_parse_compact(text_of(stored));
    normalise_vouch(resource, target);
    if (!(tree_is_object(patch) ? patch_strategic(resource->type, target, patch, &error)
                                : patch_json(&target, patch, &error)))
        return;
    AUTO_FREE char *patched = spell(target);
    if (!is_json(text_of(patched)))
        return;
    AUTO_TREE *anew = tree_parse(text_of(patched));
    AUTO_FREE char *in_part = spell_normal(resource, target), *whole = spell_normal(resource, anew);
    REQUIRE(string_equal(in_part, whole));
}
