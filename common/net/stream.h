/* One HTTP request and its response, the same for client and server and for HTTP/1.1 and HTTP/2.
 *
 * The owner fills `outgoing` and calls `http_flush`; it reads `incoming`, and may consume its body.
 * After a response with status 101, each body carries the bytes of the new protocol one way.
 * A stream is plain data, so code that does no I/O can be tested with one that has no connection.
 */
#pragma once

#include "common/base/buffer.h"

#include <bsd/sys/queue.h>

enum {
    HTTP_LARGEST_REQUEST = 3 * 1024 * 1024, /* kube-apiserver's limit */
    HTTP_LARGEST_HEAD = 80 * 1024,
};

struct http_header {
    char *name; /* lower case */
    char *value;
};

struct http_message {
    char *method, *target; /* of a request */
    int status;            /* of a response */
    VECTOR(struct http_header) headers;
    struct buffer body; /* what has not been sent yet, or not consumed */
    bool has_head;      /* all above the body is there */
    bool is_complete;   /* no more of the body will be added */
    bool is_oversize;   /* a request's body passed the limit and was dropped */
};

struct http_stream;

/* What a stream asks of the connection that carries it. */
struct http_transport {
    void (*flush)(struct http_stream *stream);
    void (*abort)(struct http_stream *stream);
    void (*pause)(struct http_stream *stream, bool is_paused);
    void (*remove)(struct http_stream *stream);
};

struct http_stream {
    struct http_message incoming, outgoing;

    /* Each may be NULL. None is called from inside a function of this header. */
    void (*on_input)(void *owner); /* more of `incoming` is there; on a server, after a 101 */
    void (*on_drain)(void *owner); /* all of `outgoing.body` has gone, and it is not complete */
    void (*on_close)(void *owner, const char *failure); /* the last call; NULL if all went well */
    void *owner;

    /* The connection's own. */
    const struct http_transport *transport; /* NULL while it has no connection */
    struct connection *connection;
    TAILQ_ENTRY(http_stream) link;
    int32_t id;
    size_t head_size;  /* of `incoming`, as HTTP/2 counts it */
    size_t unconsumed; /* what HTTP/2 has not given back to its window */
    bool head_sent, is_aborted, is_multiplexed, is_paused;
};

TAILQ_HEAD(http_streams, http_stream);

/* The first value of a header, or "". The message owns it, and copies what is added. */
const char *http_header(const struct http_message *message, const char *name);
void http_add_header(struct http_message *message, const char *name, struct text value);
void http_message_free(struct http_message *message);

/* Has what is in `outgoing` sent, once it has a head. */
void http_flush(struct http_stream *stream);

/* Starts a response. The body follows in `outgoing.body`. */
void http_begin_response(struct http_stream *stream, int status, const char *content_type);
void http_finish(struct http_stream *stream);

/* Stops reading, or goes on. Over HTTP/2 a stream's window may still come, and only a client can
 * pause. */
void http_pause(struct http_stream *stream, bool is_paused);

/* Whether its connection carries other streams too, and is pinged when it falls silent. */
bool http_is_multiplexed(const struct http_stream *stream);

/* The owner lets go, and gets no more calls. `http_abort` also breaks the stream off. */
void http_disown(struct http_stream *stream);
void http_abort(struct http_stream *stream);

/* For the connection: tells the owner, then frees the stream. */
void http_stream_close(struct http_stream *stream, const char *failure);
