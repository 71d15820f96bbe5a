/* Targets for what clients send. */
#include "fakeapi/codec/patch.h"
#include "fakeapi/codec/protobuf.h"
#include "fakeapi/load.h"
#include "fakeapi/store/snapshot.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/client.h"

enum { MOST_REQUESTS = 8 };

/* One serves all inputs, as making it takes longer than most of them. */
static struct fakeapi *server(void)
{
    static struct clock clock;
    static struct fakeapi *api;
    if (!api) {
        api = fakeapi_new(&clock, (struct fakeapi_options){.history = 100, .seed = 1});
        load_bootstrap(api);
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

/* Requests, parted by form feeds. Watches stay open until the last has been answered. */
void fuzz_request(struct text input)
{
    static struct snapshot *start;
    struct fakeapi *api = server();
    if (!start)
        start = snapshot_take(fakeapi_store(api));
    struct http_stream *streams[MOST_REQUESTS];
    size_t count = 0;
    while (input.size && count < MOST_REQUESTS) {
        streams[count++] = send_request(api, text_cut(&input, '\f'));
        clock_advance(fakeapi_clock(api), fakeapi_clock(api)->now + MILLISECOND);
    }
    /* A call to a webhook fails at the next tick, and a write may make several. */
    for (size_t index = 0; index < count; index++) {
        while (!streams[index]->outgoing.status && clock_next(fakeapi_clock(api)) != NEVER)
            clock_advance(fakeapi_clock(api), clock_next(fakeapi_clock(api)));
        check_answer(streams[index]);
        http_stream_close(streams[index], NULL);
    }
    snapshot_restore(start, fakeapi_store(api));
}

/* The first line of an input names a type, such as "core/v1.Pod". */
static const struct type *take_type(struct text *input)
{
    AUTO_FREE char *name = text_copy(text_cut(input, '\n'));
    return schema_type(&fakeapi_catalog(server())->schema, name);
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

static char *spell(tree *value)
{
    struct buffer printed = {0};
    tree_print(&printed, value);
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
