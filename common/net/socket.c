#include "common/net/socket.h"

#include <assert.h>
#include <bsd/sys/queue.h>
#include <signal.h>
#include <unistd.h>
#include <uv.h>

struct socket_layer {
    uv_loop_t *uv;
    void (*before_event)(void *context);
    void *context;
    TAILQ_HEAD(, socket) queue; /* those that have something to do at the next flush */
    uint64_t flushes, events;
    struct buffer output; /* of the socket whose turn it is */
    char input[SOCKET_READ_SIZE];
};

struct socket {
    uv_tcp_t handle;
    uv_write_t write;
    struct socket_layer *layer;
    const struct socket_events *events; /* NULL once released */
    void *owner;
    struct buffer unsent; /* libuv's while it is not empty */
    bool wants_write;
    bool is_finishing; /* it closes once `unsent` has gone */
    bool is_held;
    bool has_read_its_share; /* of this turn of the loop */
    bool is_queued;
    uint64_t queued_at; /* the layer's `flushes` then */
    TAILQ_ENTRY(socket) in_queue;
};

static void begin_event(struct socket_layer *layer)
{
    layer->events++;
    layer->before_event(layer->context);
}

static uv_stream_t *stream_of(struct socket *socket)
{
    return (uv_stream_t *)&socket->handle;
}

static bool is_closing(const struct socket *socket)
{
    return uv_is_closing((const uv_handle_t *)&socket->handle);
}

static void dequeue(struct socket *socket)
{
    if (socket->is_queued)
        TAILQ_REMOVE(&socket->layer->queue, socket, in_queue);
    socket->is_queued = false;
}

static bool is_due_a_turn(const struct socket *socket)
{
    return socket->wants_write && !socket->unsent.size;
}

static void enqueue_if_ready(struct socket *socket)
{
    if (socket->is_queued || is_closing(socket) ||
        !(is_due_a_turn(socket) || socket->has_read_its_share))
        return;
    TAILQ_INSERT_TAIL(&socket->layer->queue, socket, in_queue);
    socket->is_queued = true;
    socket->queued_at = socket->layer->flushes;
}

static void on_closed(uv_handle_t *handle)
{
    AUTO_FREE struct socket *socket = handle->data;
    buffer_free(&socket->unsent);
    if (!socket->events)
        return;
    begin_event(socket->layer);
    socket->events->on_close(socket->owner);
}

void socket_abort(struct socket *socket)
{
    if (is_closing(socket))
        return;
    dequeue(socket);
    socket->layer->events++;
    /* A forked child may still hold the descriptor, and the peer must hear at once. */
    uv_os_fd_t descriptor;
    if (uv_fileno((uv_handle_t *)&socket->handle, &descriptor) == 0)
        shutdown(descriptor, SHUT_RDWR);
    uv_close((uv_handle_t *)&socket->handle, on_closed);
}

static void lend_input(uv_handle_t *handle, UNUSED size_t suggested, uv_buf_t *room)
{
    struct socket_layer *layer = ((struct socket *)handle->data)->layer;
    *room = (uv_buf_t){.base = layer->input, .len = sizeof layer->input};
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room)
{
    struct socket *socket = stream->data;
    if (size < 0)
        socket_abort(socket);
    if (size <= 0)
        return;
    /* libuv would go on for 32 buffers, and a proxy would take in more than it can pass on. */
    if ((size_t)size == room->len) {
        socket->has_read_its_share = true;
        uv_read_stop(stream);
        enqueue_if_ready(socket);
    }
    begin_event(socket->layer);
    socket->events->on_data(socket->owner, (struct text){room->base, (size_t)size});
}

static void read_if_allowed(struct socket *socket)
{
    if (!socket->is_held && !socket->has_read_its_share)
        uv_read_start(stream_of(socket), lend_input, on_read);
}

static void end_turn(struct socket *socket, bool has_failed)
{
    buffer_free(&socket->unsent);
    if (has_failed || socket->is_finishing)
        socket_abort(socket);
    else
        enqueue_if_ready(socket);
}

static void on_written(uv_write_t *write, int status)
{
    end_turn(write->handle->data, status != 0);
}

static void take_turn(struct socket *socket)
{
    struct buffer *output = &socket->layer->output;
    assert(!socket->unsent.size && !socket->is_finishing);
    socket->wants_write = false;
    buffer_truncate(output, 0);
    socket->is_finishing = !socket->events->on_writable(socket->owner, output);
    if (is_closing(socket))
        return;
    /* A socket nearly always has room, and a queued write costs another turn of the loop. */
    uv_buf_t bytes = {.base = output->data, .len = output->size};
    int written = bytes.len ? uv_try_write(stream_of(socket), &bytes, 1) : 0;
    if (written == (ssize_t)bytes.len) {
        end_turn(socket, false);
        return;
    }
    size_t sent = (size_t)MAX(written, 0); /* an error comes again */
    buffer_append(&socket->unsent, text_from(buffer_text(output), sent));
    bytes = (uv_buf_t){.base = socket->unsent.data, .len = socket->unsent.size};
    if (uv_write(&socket->write, stream_of(socket), &bytes, 1, on_written))
        end_turn(socket, true);
}

bool socket_layer_flush(struct socket_layer *layer)
{
    layer->flushes++;
    struct socket *socket;
    while ((socket = TAILQ_FIRST(&layer->queue)) && socket->queued_at < layer->flushes) {
        dequeue(socket);
        if (socket->has_read_its_share) {
            socket->has_read_its_share = false;
            read_if_allowed(socket);
        }
        if (is_due_a_turn(socket)) {
            begin_event(layer);
            take_turn(socket);
        }
    }
    return socket != NULL;
}

struct socket_layer *socket_layer_new(struct uv_loop_s *uv, void (*before_event)(void *context),
                                      void *context)
{
    signal(SIGPIPE, SIG_IGN); /* libuv asks this of its users */
    struct socket_layer *layer = NEW(struct socket_layer);
    layer->uv = uv;
    layer->before_event = before_event;
    layer->context = context;
    TAILQ_INIT(&layer->queue);
    return layer;
}

void socket_layer_free(struct socket_layer *layer)
{
    assert(TAILQ_EMPTY(&layer->queue));
    buffer_free(&layer->output);
    free(layer);
}

uint64_t socket_layer_events(const struct socket_layer *layer)
{
    return layer->events;
}

struct socket *socket_adopt(struct socket_layer *layer, int descriptor,
                            const struct socket_events *events, void *owner)
{
    struct socket *socket = NEW(struct socket);
    *socket = (struct socket){.layer = layer, .owner = owner};
    uv_tcp_init(layer->uv, &socket->handle);
    socket->handle.data = socket;
    if (uv_tcp_open(&socket->handle, descriptor)) {
        close(descriptor);
        socket_abort(socket);
        return NULL;
    }
    socket->events = events;
    uv_tcp_nodelay(&socket->handle, true);
    read_if_allowed(socket);
    return socket;
}

void socket_want_write(struct socket *socket)
{
    socket->wants_write = true;
    enqueue_if_ready(socket);
}

void socket_hold_input(struct socket *socket, bool is_held)
{
    if (is_held == socket->is_held || is_closing(socket))
        return;
    socket->is_held = is_held;
    if (is_held)
        uv_read_stop(stream_of(socket));
    else
        read_if_allowed(socket);
}

void socket_release(struct socket *socket)
{
    assert(socket->events);
    socket->events = NULL;
    socket_abort(socket);
}
