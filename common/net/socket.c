#include "common/net/socket.h"

#include <assert.h>
#include <bsd/sys/queue.h>
#include <errno.h>
#include <libwebsockets.h>
#include <netinet/tcp.h>
#include <uv.h>

/* libwebsockets' default size streams at a quarter of the speed. */
enum { CHUNK = 64 * 1024 };

struct socket_layer {
    uv_loop_t *uv;
    void (*before_event)(void *context);
    void *event_context;
    struct lws_context *context;
    struct lws_vhost *host;
    TAILQ_HEAD(, socket) queue; /* for the next flush */
    bool is_flushing;
};

struct socket {
    struct lws *handle;
    struct socket_layer *layer;
    const struct socket_events *events; /* NULL once released */
    void *owner;
    struct buffer unsent;
    bool wants_write;
    bool is_finishing; /* it closes once `unsent` has gone */
    bool is_held;
    bool is_queued;
    TAILQ_ENTRY(socket) in_queue;
};

static void dequeue(struct socket *socket)
{
    if (socket->is_queued)
        TAILQ_REMOVE(&socket->layer->queue, socket, in_queue);
    socket->is_queued = false;
}

/* Gives the socket one turn, and asks for another if there is more. False if it is to be closed. */
static bool write_some(struct socket *socket)
{
    struct buffer *unsent = &socket->unsent;
    if (!unsent->size && socket->wants_write && !socket->is_finishing) {
        socket->wants_write = false;
        socket->is_finishing = !socket->events->on_writable(socket->owner, unsent);
    }
    if (unsent->size) {
        int descriptor = lws_get_socket_fd(socket->handle);
        ssize_t sent = send(descriptor, unsent->data, unsent->size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            return false;
        buffer_consume(unsent, (size_t)MAX(sent, 0));
    }
    if (unsent->size || socket->wants_write)
        lws_callback_on_writable(socket->handle);
    return unsent->size || !socket->is_finishing;
}

void socket_layer_flush(struct socket_layer *layer)
{
    assert(!layer->is_flushing);
    layer->is_flushing = true;
    for (struct socket *socket; (socket = TAILQ_FIRST(&layer->queue));) {
        dequeue(socket);
        layer->before_event(layer->event_context);
        /* Only a callback of libwebsockets' can close a socket. */
        if (socket->events && !write_some(socket))
            lws_callback_on_writable(socket->handle);
    }
    layer->is_flushing = false;
}

static int dispatch(struct lws *handle, enum lws_callback_reasons reason, UNUSED void *user,
                    void *data, size_t size)
{
    bool is_ours = reason == LWS_CALLBACK_RAW_RX || reason == LWS_CALLBACK_RAW_WRITEABLE ||
                   reason == LWS_CALLBACK_RAW_CLOSE;
    struct socket *socket = is_ours ? lws_get_opaque_user_data(handle) : NULL;
    if (!socket)
        return 0;
    socket->layer->before_event(socket->layer->event_context);
    if (reason == LWS_CALLBACK_RAW_CLOSE) {
        lws_set_opaque_user_data(handle, NULL);
        dequeue(socket);
        struct socket closed = *socket;
        buffer_free(&socket->unsent);
        free(socket);
        if (closed.events)
            closed.events->on_close(closed.owner);
        return 0;
    }
    if (!socket->events)
        return -1;
    if (reason == LWS_CALLBACK_RAW_WRITEABLE)
        return write_some(socket) ? 0 : -1;
    socket->events->on_data(socket->owner, (struct text){data, size});
    return 0;
}

static const struct lws_protocols protocols[] = {
    {.name = "raw", .callback = dispatch, .rx_buffer_size = CHUNK},
    {0},
};

struct socket_layer *socket_layer_new(struct uv_loop_s *uv, void (*before_event)(void *context),
                                      void *context, struct error *error)
{
    lws_set_log_level(0, NULL);
    struct socket_layer *layer = NEW(struct socket_layer);
    void *loops[] = {uv};
    struct lws_context_creation_info settings = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .foreign_loops = loops,
        .pcontext = &layer->context,
        .pt_serv_buf_size = CHUNK,
        .http_proxy_address = "",
        .gid = -1,
        .uid = -1,
    };
    layer->uv = uv;
    layer->before_event = before_event;
    layer->event_context = context;
    TAILQ_INIT(&layer->queue);
    layer->context = lws_create_context(&settings);
    layer->host = layer->context ? lws_create_vhost(layer->context, &settings) : NULL;
    if (layer->host)
        return layer;
    error_set(error, "cannot start libwebsockets; is its libuv plugin installed? On Debian that is "
                     "the package libwebsockets-evlib-uv");
    socket_layer_free(layer);
    return NULL;
}

void socket_layer_free(struct socket_layer *layer)
{
    if (!layer)
        return;
    /* On a loop that it does not own, the first call closes handles and the second frees. */
    for (int call = 0; call < 2 && layer->context; call++) {
        lws_context_destroy(layer->context);
        uv_run(layer->uv, UV_RUN_DEFAULT);
    }
    free(layer);
}

struct socket *socket_adopt(struct socket_layer *layer, int descriptor,
                            const struct socket_events *events, void *owner)
{
    int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    lws_sock_file_fd_type wrapped = {.sockfd = descriptor};
    struct lws *handle =
        lws_adopt_descriptor_vhost(layer->host, LWS_ADOPT_SOCKET, wrapped, "raw", NULL);
    if (!handle)
        return NULL;
    struct socket *socket = NEW(struct socket);
    *socket = (struct socket){.handle = handle, .layer = layer, .events = events, .owner = owner};
    lws_set_opaque_user_data(handle, socket);
    lws_set_timeout(handle, NO_PENDING_TIMEOUT, 0);
    return socket;
}

void socket_want_write(struct socket *socket)
{
    struct socket_layer *layer = socket->layer;
    /* A flush gives each socket one turn, so that a long answer keeps nobody waiting. */
    if (layer->is_flushing && !socket->wants_write) {
        lws_callback_on_writable(socket->handle);
    } else if (!socket->wants_write && !socket->is_queued) {
        TAILQ_INSERT_TAIL(&layer->queue, socket, in_queue);
        socket->is_queued = true;
    }
    socket->wants_write = true;
}

void socket_hold_input(struct socket *socket, bool is_held)
{
    if (is_held != socket->is_held)
        lws_rx_flow_control(socket->handle, !is_held);
    socket->is_held = is_held;
}

void socket_abort(struct socket *socket)
{
    socket_hold_input(socket, false); /* or the hang-up would go unnoticed */
    /* The hang-up reaches libwebsockets even if the peer has stopped reading. */
    shutdown(lws_get_socket_fd(socket->handle), SHUT_RDWR);
}

void socket_release(struct socket *socket)
{
    assert(socket->events);
    socket->events = NULL;
    socket_abort(socket);
}
