/* The target for what a real apiserver answers to the proxy. */
#include "fakeapi/codec/protobuf.h"
#include "fakeapi/proxy/list_reader.h"
#include "fakeapi/proxy/wire.h"
#include "fakeapi/request/route.h"
#include "tests/fuzz/targets.h"

/* Appends all that is read of a list that comes in pieces of this size. */
static bool read_list(struct request *request, const struct http_message *head, struct text body,
                      size_t piece, struct buffer *out)
{
    struct list_reader *reader = list_reader_new(request, head);
    for (; body.size; body = text_from(body, piece))
        list_reader_add(reader, (struct text){body.data, MIN(piece, body.size)});
    bool is_whole = list_reader_is_whole(reader);
    buffer_append(out, list_reader_metadata(reader));
    list_reader_free(reader);
    VECTOR_EACH (object, &request->listing.objects) {
        REQUIRE(is_json((*object)->json));
        buffer_append(out, (*object)->json);
    }
    object_list_free(&request->listing.objects);
    return is_whole;
}

static void read_events(const struct request *request, enum wire_format format, struct text body)
{
    for (struct wire_event event; format && wire_take_event(format, &body, &event);) {
        for (enum wire_depth depth = DEPTH_METADATA; depth <= DEPTH_WHOLE; depth++) {
            AUTO_BUFFER scratch = {0};
            struct text json = wire_read(request, format, event.object, depth, &scratch);
            AUTO_OBJECT *object = json.size ? wire_object(request, json, depth) : NULL;
            REQUIRE(!object || is_json(object->json));
        }
    }
}

/* A byte that chooses the encodings, and a body, which is read as a list of pods and as a watch. */
void fuzz_cluster(struct text input)
{
    if (!input.size)
        return;
    SCOPED(http_message_free) struct http_message head = {.status = 200};
    http_add_header(&head, "content-type",
                    text_of(input.data[0] & 1 ? PROTOBUF_TYPE : "application/json"));
    if (input.data[0] & 2)
        http_add_header(&head, "content-encoding", TEXT("gzip"));
    struct text body = text_from(input, 1);
    struct request *request =
        request_new_internal(fuzz_server(), AUTHOR_CLIENT, "GET", "/api/v1/pods");
    REQUIRE(request_route(request));
    AUTO_BUFFER at_once = {0}, in_pieces = {0};
    if (read_list(request, &head, body, input.size, &at_once) &&
        read_list(request, &head, body, 1 + input.size / 9, &in_pieces))
        REQUIRE(text_equal(buffer_text(&at_once), buffer_text(&in_pieces)));
    read_events(request, wire_format_of(&head), body);
    request_free(request);
}
