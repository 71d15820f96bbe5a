#include "common/net/socket.h"

#include <bsd/sys/queue.h>
#include <libwebsockets.h>
#include <netinet/tcp.h>
#include <uv.h>

/* libwebsockets' default sizes stream at a quarter of the speed. */
enum { CHUNK = 64 * 1024 };

struct socket_layer {
    struct loop *loop;
    struct lws_context *context;
    struct lws_vhost *host;
    TAILQ_HEAD(, socket) queue; /* for the next flush */
    bool is_flushing;
};

struct socket {
    struct lws *handle;
    struct loop *loop;
    const struct socket_events *events; /* NULL once released */
    void *owner;
    struct buffer unsent;
    bool wants_write, finishing, reading_paused;
    bool is_clogged, is_held; /* either pauses reading */
    bool is_queued;
    TAILQ_ENTRY(socket) in_queue;
};

static void update_reading(struct socket *socket)
{
    bool paused = socket->is_clogged || socket->is_held;
    if (paused != socket->reading_paused)
        lws_rx_flow_control(socket->handle, !paused);
    socket->reading_paused = paused;
}

static void fill(struct socket *socket)
{
    if (!socket->unsent.size && socket->wants_write && !socket->finishing) {
        socket->wants_write = false;
        socket->finishing = !socket->events->on_writable(socket->owner, &socket->unsent);
    }
}

static void dequeue(struct socket *socket)
{
    if (socket->is_queued)
        TAILQ_REMOVE(&loop_sockets(socket->loop)->queue, socket, in_queue);
    socket->is_queued = false;
}

/* libwebsockets writes only here: a partial write from another callback can stall for good. */
static bool write_some(struct socket *socket)
{
    struct buffer *unsent = &socket->unsent;
    fill(socket);
    size_t size = MIN(unsent->size, CHUNK);
    if (!size && socket->finishing)
        return false;
    if (size && lws_write(socket->handle, (unsigned char *)unsent->data, size, LWS_WRITE_RAW) < 0)
        return false;
    buffer_consume(unsent, size);
    /* While libwebsockets holds part of a write it reads nothing, yet spins if asked to. */
    socket->is_clogged = lws_partial_buffered(socket->handle);
    update_reading(socket);
    if (unsent->size || socket->wants_write || socket->finishing || socket->is_clogged)
        lws_callback_on_writable(socket->handle);
    return true;
}

/* A socket nearly always has room, and to be told so costs four changes to epoll's set. Whatever
 * does not go at once, through an error too, is left to `write_some`. */
static void write_at_once(struct socket *socket)
{
    struct buffer *unsent = &socket->unsent;
    if (socket->events && !socket->is_clogged) {
        fill(socket);
        int descriptor = lws_get_socket_fd(socket->handle);
        ssize_t sent =
            unsent->size ? send(descriptor, unsent->data, unsent->size, MSG_DONTWAIT) : 0;
        buffer_consume(unsent, (size_t)MAX(sent, 0));
    }
    if (unsent->size || socket->wants_write || socket->finishing)
        lws_callback_on_writable(socket->handle);
}

void socket_layer_flush(struct socket_layer *layer)
{
    layer->is_flushing = true;
    for (struct socket *socket; (socket = TAILQ_FIRST(&layer->queue));) {
        dequeue(socket);
        loop_refresh(layer->loop);
        write_at_once(socket);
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
    loop_refresh(socket->loop);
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
    {.name = "raw", .callback = dispatch, .rx_buffer_size = CHUNK, .tx_packet_size = 2 * CHUNK},
    {0},
};

struct socket_layer *socket_layer_new(struct loop *loop, struct error *error)
{
    lws_set_log_level(0, NULL);
    struct socket_layer *layer = NEW(struct socket_layer);
    void *loops[] = {loop_uv(loop)};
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
    layer->loop = loop;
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
        uv_run(loop_uv(layer->loop), UV_RUN_DEFAULT);
    }
    free(layer);
}

struct socket *socket_adopt(struct loop *loop, int descriptor, const struct socket_events *events,
                            void *owner)
{
    int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    lws_sock_file_fd_type wrapped = {.sockfd = descriptor};
    struct lws *handle = lws_adopt_descriptor_vhost(loop_sockets(loop)->host, LWS_ADOPT_SOCKET,
                                                    wrapped, "raw", NULL);
    if (!handle)
        return NULL;
    struct socket *socket = NEW(struct socket);
    *socket = (struct socket){.handle = handle, .loop = loop, .events = events, .owner = owner};
    lws_set_opaque_user_data(handle, socket);
    lws_set_timeout(handle, NO_PENDING_TIMEOUT, 0);
    return socket;
}

void socket_want_write(struct socket *socket)
{
    struct socket_layer *layer = loop_sockets(socket->loop);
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
    socket->is_held = is_held;
    update_reading(socket);
}

void socket_abort(struct socket *socket)
{
    socket_hold_input(socket, false); /* or the hang-up would go unnoticed */
    /* The hang-up reaches libwebsockets even if the peer has stopped reading. */
    shutdown(lws_get_socket_fd(socket->handle), SHUT_RDWR);
}

void socket_release(struct socket *socket)
{
    socket->events = NULL;
    socket_abort(socket);
}
