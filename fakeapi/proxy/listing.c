#include "fakeapi/proxy/listing.h"

#include "fakeapi/proxy/list_reader.h"
#include "fakeapi/proxy/transport.h"
#include "fakeapi/proxy/wire.h"

/* An item is scanned again with each piece until it has ended, so these must not be small. */
enum { PIECE = 128 * 1024 };

void listing_read(struct relay *relay, struct text bytes)
{
    if (!relay->reader)
        relay->reader = list_reader_new(relay->request, &relay->response);
    int64_t newest = list_reader_add(relay->reader, bytes);
    relay->newest = MAX(relay->newest, newest);
}

void listing_identify(struct relay *relay)
{
    const object_list *objects = &relay->request->listing.objects;
    const struct mirrored *mirrored = relay_mirrored(relay);
    for (; relay->identified < objects->count; relay->identified++) {
        struct object **object = &objects->items[relay->identified];
        object_assign(object, mirrored_identify(mirrored, *object));
    }
}

bool listing_complete(struct relay *relay)
{
    struct request *request = relay->request;
    struct mirrored *mirrored = relay_mirrored(relay);
    if (!relay->reader || !list_reader_is_whole(relay->reader) || !mirrored->has_loaded)
        return false;
    struct text metadata = list_reader_metadata(relay->reader);
    struct listing *listing = &request->listing;
    listing->is_first_page = !*request_query(request, "continue");
    listing->is_last_page = !json_get_word(metadata, "continue").size;
    listing->revision =
        mirrored_list_revision(mirrored, wire_version(metadata), listing->is_last_page);
    return true;
}

/* Passes on the next piece, and returns whether it could. */
static bool pass_piece(struct relay *relay)
{
    struct request *request = relay->request;
    struct buffer *in = &relay->response.body, *out = &request->stream->outgoing.body;
    if (!relay->piece) {
        if (out->size >= PIECE || in->size < (relay->has_ended ? 1 : PIECE))
            return false;
        relay->piece = MIN(in->size, PIECE);
        listing_read(relay, (struct text){in->data, relay->piece});
    }
    const struct mirrored *mirrored = relay_mirrored(relay);
    if (!relay_await(relay, mirrored->position >= relay->newest))
        return false;
    listing_identify(relay);
    if (listing_complete(relay)) {
        FAKEAPI_NOTIFY(request->api, on_listed, request);
        relay->step = relay_pass_down;
    }
    /* With no mirror to share them with, nobody will be told of the objects. */
    if (!mirrored->has_loaded)
        relay->step = relay_pass_down;
    buffer_append(out, (struct text){in->data, relay->piece});
    buffer_consume(in, relay->piece);
    relay->piece = 0;
    return true;
}

static void pass_pieces(struct relay *relay)
{
    while (relay->step == pass_pieces && pass_piece(relay))
        continue;
    if (relay->step != pass_pieces || (relay->has_ended && !relay->response.body.size)) {
        object_list_free(&relay->request->listing.objects);
        relay->step = relay_pass_down;
        relay_pass_down(relay);
        return;
    }
    relay_pause(relay, relay->response.body.size > RELAY_UNSENT);
    http_flush(relay->request->stream);
}

void listing_pass_on(struct relay *relay)
{
    relay_pass_through(relay, pass_pieces);
}
