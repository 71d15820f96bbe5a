#include "common/net/websocket.h"

#include "common/base/encoding.h"

#include <assert.h>
#include <openssl/sha.h>
#include <strings.h>

/* Section 5.2. */
enum opcode { OPCODE_TEXT = 1, OPCODE_BINARY = 2, OPCODE_CLOSE = 8, OPCODE_PING, OPCODE_PONG };
enum {
    FINAL_BIT = 0x80,
    OPCODE_BITS = 0x0f,
    MASKED_BIT = 0x80,
    LENGTH_BITS = 0x7f,
    LONGEST_SHORT = 125, /* and the most that a control frame may hold */
    LENGTH_IN_2_BYTES = 126,
    LENGTH_IN_8_BYTES = 127,
    MASK_SIZE = 4,
    LONGEST_HEAD = 10,
};

/* A client that pings and never reads gets no more pongs while this much is unsent. */
enum { PONG_BACKLOG = 4 * HTTP_LARGEST_REQUEST };

bool websocket_is_asked(const struct http_message *request)
{
    if (strcasecmp(http_header(request, "upgrade"), "websocket") != 0)
        return false;
    AUTO_FREE char *connection = string_lower(string_copy(http_header(request, "connection")));
    return text_contains(text_of(connection), "upgrade");
}

/* These are the rules and words of golang.org/x/net/websocket, which kube-apiserver uses. */
struct websocket_refusal websocket_check(const struct http_message *request)
{
    if (!*http_header(request, "sec-websocket-key"))
        return (struct websocket_refusal){400, "mismatch challenge/response"};
    if (!string_equal(http_header(request, "sec-websocket-version"), "13"))
        return (struct websocket_refusal){400, "missing or bad WebSocket Version"};
    const char *origin = http_header(request, "origin");
    if (*origin != '/' && !strchr(origin, ':'))
        return (struct websocket_refusal){403, ""};
    if (strchr(http_header(request, "sec-websocket-protocol"), ','))
        return (struct websocket_refusal){400, ""};
    return (struct websocket_refusal){0};
}

void websocket_accept(struct http_stream *stream)
{
    struct http_message *request = &stream->incoming, *response = &stream->outgoing;
    assert(!response->has_head && !websocket_check(request).status);
    /* Section 4.2.2. */
    AUTO_FREE char *challenge = string_format("%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11",
                                              http_header(request, "sec-websocket-key"));
    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)challenge, strlen(challenge), digest);
    AUTO_BUFFER proof = {0};
    base64_encode(&proof, (struct text){(const char *)digest, sizeof digest});
    http_add_header(response, "upgrade", TEXT("websocket"));
    http_add_header(response, "connection", TEXT("Upgrade"));
    http_add_header(response, "sec-websocket-accept", buffer_text(&proof));
    const char *protocol = http_header(request, "sec-websocket-protocol");
    if (*protocol)
        http_add_header(response, "sec-websocket-protocol", text_of(protocol));
    response->status = 101;
    response->has_head = true;
    buffer_truncate(&request->body, 0);
}

static void wrap(struct buffer *out, size_t start, enum opcode opcode)
{
    uint64_t size = out->size - start;
    size_t extra = size <= LONGEST_SHORT ? 0 : size <= UINT16_MAX ? 2 : 8;
    char head[LONGEST_HEAD] = {(char)(FINAL_BIT | opcode)};
    head[1] = (char)(!extra ? size : extra == 2 ? LENGTH_IN_2_BYTES : LENGTH_IN_8_BYTES);
    for (size_t i = 0; i < extra; i++)
        head[2 + i] = (char)(size >> 8 * (extra - 1 - i));
    buffer_splice(out, start, 0, (struct text){head, 2 + extra});
}

void websocket_wrap(struct buffer *out, size_t start, bool is_text)
{
    wrap(out, start, is_text ? OPCODE_TEXT : OPCODE_BINARY);
}

void websocket_close(struct buffer *out)
{
    size_t start = out->size;
    buffer_append(out, TEXT("\x03\xe8")); /* 1000, a normal closure */
    wrap(out, start, OPCODE_CLOSE);
}

struct frame_head {
    int opcode;
    bool is_masked;
    size_t size; /* with the mask, which comes last */
    uint64_t payload_size;
};

/* Returns false if it has not wholly arrived. */
static bool read_head(const struct buffer *in, struct frame_head *head)
{
    const unsigned char *bytes = (const unsigned char *)in->data;
    if (in->size < 2)
        return false;
    unsigned length = bytes[1] & LENGTH_BITS;
    size_t extra = length == LENGTH_IN_8_BYTES ? 8 : length == LENGTH_IN_2_BYTES ? 2 : 0;
    head->opcode = bytes[0] & OPCODE_BITS;
    head->is_masked = bytes[1] & MASKED_BIT;
    head->size = 2 + extra + (head->is_masked ? MASK_SIZE : 0);
    if (in->size < head->size)
        return false;
    head->payload_size = extra ? 0 : length;
    for (size_t i = 0; i < extra; i++)
        head->payload_size = head->payload_size << 8 | bytes[2 + i];
    return true;
}

static void write_pong(const struct buffer *in, struct frame_head ping, struct buffer *out)
{
    const char *payload = in->data + ping.size, *mask = payload - MASK_SIZE;
    size_t start = out->size;
    for (size_t i = 0; i < ping.payload_size; i++)
        buffer_put(out, (char)(payload[i] ^ mask[i % MASK_SIZE]));
    wrap(out, start, OPCODE_PONG);
}

bool websocket_receive(struct http_stream *stream, uint64_t *to_skip)
{
    struct buffer *in = &stream->incoming.body, *out = &stream->outgoing.body;
    while (in->size) {
        size_t skipped = MIN(*to_skip, in->size);
        buffer_consume(in, skipped);
        *to_skip -= skipped;
        struct frame_head head;
        if (!read_head(in, &head))
            break;
        if (!head.is_masked || head.opcode == OPCODE_CLOSE)
            return false;
        if (head.opcode == OPCODE_PING) {
            if (head.payload_size > LONGEST_SHORT)
                return false;
            if (in->size < head.size + head.payload_size)
                break;
            if (out->size < PONG_BACKLOG)
                write_pong(in, head, out);
        }
        buffer_consume(in, head.size);
        *to_skip = head.payload_size;
    }
    return true;
}
