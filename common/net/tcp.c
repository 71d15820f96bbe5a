#include "common/net/tcp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

enum { SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };
#define CONNECT_TIMEOUT (10 * SECOND)

bool address_parse(struct text text, int default_port, struct address *address, struct error *error)
{
    struct text rest = text;
    bool bracketed = text_skip(&rest, "[");
    struct text host = text_cut(&rest, bracketed ? ']' : ':');
    bool has_port = bracketed ? text_skip(&rest, ":") : rest.data != NULL;
    int64_t port = default_port;
    if ((has_port ? !text_to_integer(rest, &port) : rest.size > 0) || port < 0 || port > 65535 ||
        host.size >= sizeof address->host)
        return fail(error, "\"%.*s\" is not an address such as 127.0.0.1:6443", TEXT_ARG(text));
    snprintf(address->host, sizeof address->host, "%.*s", TEXT_ARG(host));
    address->port = (int)port;
    return true;
}

char *address_format(const struct address *address)
{
    return strchr(address->host, ':') ? string_format("[%s]:%d", address->host, address->port)
                                      : string_format("%s:%d", address->host, address->port);
}

bool host_is_loopback(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    return string_equal(host, "localhost") ||
           (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

int ip_parse(const char *host, struct in6_addr *ip)
{
    *ip = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    if (inet_pton(AF_INET, host, &ip->s6_addr[12]) == 1)
        return 32;
    return inet_pton(AF_INET6, host, ip) == 1 ? 128 : 0;
}

static void set_option(int descriptor, int level, int name, int value)
{
    setsockopt(descriptor, level, name, &value, sizeof value);
}

/* A watch can be silent for minutes; this notices within one that its peer is gone. */
static void keep_alive(int descriptor)
{
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 30);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

/* Returns a bound descriptor, or -1. */
static int bind_to(struct address *address, struct error *error)
{
    AUTO_FREE char *service = string_format("%d", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE}, *found;
    int code = getaddrinfo(address->host[0] ? address->host : NULL, service, &hints, &found);
    if (code) {
        error_set(error, "%s", gai_strerror(code));
        return -1;
    }
    union {
        struct sockaddr any;
        struct sockaddr_in6 wide; /* its port is where IPv4 has it */
    } bound = {0};
    socklen_t size = sizeof bound;
    int descriptor = socket(found->ai_family, SOCKET_TYPE, 0);
    if (descriptor >= 0)
        set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    if (descriptor < 0 || bind(descriptor, found->ai_addr, found->ai_addrlen) ||
        getsockname(descriptor, &bound.any, &size)) {
        error_set(error, "%s", strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        descriptor = -1;
    } else {
        address->port = ntohs(bound.wide.sin6_port);
    }
    freeaddrinfo(found);
    return descriptor;
}

int tcp_reserve_port(int *holder, struct error *error)
{
    struct address address = {"127.0.0.1", 0};
    *holder = bind_to(&address, error);
    if (*holder < 0)
        error_prefix(error, "cannot find a free port");
    return address.port;
}

struct tcp_listener {
    struct loop *loop;
    int descriptor;
    struct loop_poll *poll;
    struct timer resume;
    void (*on_accept)(void *context, int descriptor);
    void *context;
};

static void accept_waiting(void *context)
{
    struct tcp_listener *listener = context;
    int descriptor = accept4(listener->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor >= 0) {
        keep_alive(descriptor);
        listener->on_accept(listener->context, descriptor);
    } else if (errno == EMFILE || errno == ENFILE) {
        /* The client waits in the backlog; polling on would spin. */
        loop_poll_free(listener->poll);
        listener->poll = NULL;
        timer_after(loop_clock(listener->loop), &listener->resume, 100 * MILLISECOND);
    }
}

static void start_accepting(void *context)
{
    struct tcp_listener *listener = context;
    listener->poll = loop_poll_new(listener->loop, listener->descriptor, LOOP_READABLE,
                                   accept_waiting, listener);
}

struct tcp_listener *tcp_listen(struct loop *loop, struct address *address,
                                void (*on_accept)(void *context, int descriptor), void *context,
                                struct error *error)
{
    AUTO_FREE char *name = address_format(address);
    int descriptor = bind_to(address, error);
    if (descriptor >= 0 && listen(descriptor, SOMAXCONN)) {
        error_set(error, "%s", strerror(errno));
        close(descriptor);
        descriptor = -1;
    }
    if (descriptor < 0) {
        error_prefix(error, "cannot listen on %s", name);
        return NULL;
    }
    struct tcp_listener *listener = NEW(struct tcp_listener);
    *listener = (struct tcp_listener){.loop = loop,
                                      .descriptor = descriptor,
                                      .resume = {.fire = start_accepting, .context = listener},
                                      .on_accept = on_accept,
                                      .context = context};
    start_accepting(listener);
    return listener;
}

void tcp_listener_free(struct tcp_listener *listener)
{
    if (!listener)
        return;
    timer_stop(loop_clock(listener->loop), &listener->resume);
    loop_poll_free(listener->poll);
    close(listener->descriptor);
    free(listener);
}

struct tcp_dial {
    struct loop *loop;
    uv_getaddrinfo_t lookup;
    bool is_looking_up;
    struct addrinfo *addresses, *next;
    int descriptor;
    struct loop_poll *poll;
    struct timer deadline;
    const char *failure;
    tcp_dial_done *done; /* NULL once cancelled */
    void *context;
};

static void end_attempt(struct tcp_dial *dial)
{
    timer_stop(loop_clock(dial->loop), &dial->deadline);
    loop_poll_free(dial->poll);
    dial->poll = NULL;
    if (dial->descriptor >= 0)
        close(dial->descriptor);
    dial->descriptor = -1;
}

void tcp_dial_cancel(struct tcp_dial *dial)
{
    if (!dial)
        return;
    dial->done = NULL;
    if (dial->is_looking_up) {
        uv_cancel((uv_req_t *)&dial->lookup);
        return;
    }
    end_attempt(dial);
    uv_freeaddrinfo(dial->addresses);
    free(dial);
}

static void finish_dial(struct tcp_dial *dial, const char *failure)
{
    struct tcp_dial finished = *dial;
    dial->descriptor = -1;
    tcp_dial_cancel(dial);
    finished.done(finished.context, finished.descriptor, failure);
}

static void try_next(void *context);

static void check_connected(void *context)
{
    struct tcp_dial *dial = context;
    int code = 0;
    socklen_t size = sizeof code;
    getsockopt(dial->descriptor, SOL_SOCKET, SO_ERROR, &code, &size);
    if (code) {
        dial->failure = strerror(code);
        try_next(dial);
        return;
    }
    keep_alive(dial->descriptor);
    finish_dial(dial, NULL);
}

static void try_next(void *context)
{
    struct tcp_dial *dial = context;
    for (end_attempt(dial); dial->next; end_attempt(dial)) {
        const struct addrinfo *target = dial->next;
        dial->next = target->ai_next;
        dial->descriptor = socket(target->ai_family, SOCKET_TYPE, 0);
        if (dial->descriptor >= 0 &&
            (!connect(dial->descriptor, target->ai_addr, target->ai_addrlen) ||
             errno == EINPROGRESS)) {
            dial->failure = strerror(ETIMEDOUT);
            dial->poll =
                loop_poll_new(dial->loop, dial->descriptor, LOOP_WRITABLE, check_connected, dial);
            timer_after(loop_clock(dial->loop), &dial->deadline, CONNECT_TIMEOUT);
            return;
        }
        dial->failure = strerror(errno);
    }
    finish_dial(dial, dial->failure);
}

static void use_addresses(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses)
{
    struct tcp_dial *dial = lookup->data;
    loop_refresh(dial->loop);
    dial->is_looking_up = false;
    dial->addresses = addresses;
    dial->next = addresses;
    dial->failure = status ? "the name does not resolve" : NULL;
    if (dial->done)
        try_next(dial);
    else
        tcp_dial_cancel(dial);
}

struct tcp_dial *tcp_dial(struct loop *loop, const struct address *address, tcp_dial_done *done,
                          void *context)
{
    struct tcp_dial *dial = NEW(struct tcp_dial);
    *dial = (struct tcp_dial){.loop = loop,
                              .lookup.data = dial,
                              .descriptor = -1,
                              .deadline = {.fire = try_next, .context = dial},
                              .failure = "the name is not valid",
                              .done = done,
                              .context = context};
    AUTO_FREE char *service = string_format("%d", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    dial->is_looking_up = !uv_getaddrinfo(loop_uv(loop), &dial->lookup, use_addresses,
                                          address->host, service, &hints);
    if (!dial->is_looking_up)
        timer_after(loop_clock(loop), &dial->deadline, 0);
    return dial;
}
