#include "common/net/tunnel.h"

#include "common/base/encoding.h"

enum { LONGEST_ANSWER = 16 * 1024 };
enum { SOCKS = 5, SOCKS_OPEN = 0, SOCKS_PASSWORD = 2, SOCKS_CONNECT = 1 };
enum { SOCKS_IPV4 = 1, SOCKS_NAME = 3, SOCKS_IPV6 = 4 };

struct tunnel {
    const struct forward_proxy *proxy;
    const struct address *target;
    struct tls_session *tls;
    /* Consumes the answer that is due, if all of it is in `received`. NULL once the way is open. */
    bool (*expect)(struct tunnel *tunnel, struct error *error);
    struct buffer received, unsent, held;
};

static bool expect_http(struct tunnel *tunnel, struct error *error)
{
    struct text answer = buffer_text(&tunnel->received), line = answer;
    const char *end = memmem(answer.data, answer.size, "\r\n\r\n", 4);
    if (answer.size > LONGEST_ANSWER || (answer.size >= 5 && !text_starts(answer, "HTTP/")))
        return fail(error, "the proxy does not speak HTTP");
    if (!end)
        return true;
    line = text_cut(&line, '\r');
    text_cut(&line, ' ');
    if (!text_starts(line, "2"))
        return fail(error, "the proxy answered %.*s", TEXT_ARG(line));
    buffer_consume(&tunnel->received, (size_t)(end - answer.data) + 4);
    tunnel->expect = NULL;
    return true;
}

static void ask_http(struct tunnel *tunnel)
{
    AUTO_FREE char *target = address_format(tunnel->target);
    buffer_printf(&tunnel->unsent, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target, target);
    if (*tunnel->proxy->user) {
        AUTO_FREE char *pair = string_format("%s:%s", tunnel->proxy->user, tunnel->proxy->password);
        buffer_add(&tunnel->unsent, "Proxy-Authorization: Basic ");
        base64_encode(&tunnel->unsent, text_of(pair));
        buffer_add(&tunnel->unsent, "\r\n");
    }
    buffer_add(&tunnel->unsent, "\r\n");
    tunnel->expect = expect_http;
}

static bool expect_socks_reply(struct tunnel *tunnel, struct error *error)
{
    static const char *const reasons[] = {"",
                                          "it failed",
                                          "its rules forbid it",
                                          "the network is unreachable",
                                          "the host is unreachable",
                                          "the connection was refused",
                                          "it timed out"};
    const unsigned char *reply = (const unsigned char *)tunnel->received.data;
    if (tunnel->received.size >= 2 && reply[1])
        return fail(error, "the proxy did not connect: %s",
                    reasons[reply[1] < COUNT(reasons) ? reply[1] : 1]);
    if (tunnel->received.size < 5)
        return true;
    size_t size = 6 + (reply[3] == SOCKS_IPV4 ? 4 : reply[3] == SOCKS_IPV6 ? 16 : 1 + reply[4]);
    if (tunnel->received.size >= size) {
        buffer_consume(&tunnel->received, size);
        tunnel->expect = NULL;
    }
    return true;
}

static void put_counted(struct buffer *out, const char *string)
{
    buffer_printf(out, "%c%s", (int)strlen(string), string);
}

static void ask_socks(struct tunnel *tunnel)
{
    struct buffer *out = &tunnel->unsent;
    struct in6_addr ip;
    size_t size = (size_t)ip_parse(tunnel->target->host, &ip) / 8;
    int type = size == 4 ? SOCKS_IPV4 : size ? SOCKS_IPV6 : SOCKS_NAME;
    buffer_printf(out, "%c%c%c%c", SOCKS, SOCKS_CONNECT, 0, type);
    if (size)
        buffer_append(out, (struct text){(const char *)ip.s6_addr + sizeof ip - size, size});
    else
        put_counted(out, tunnel->target->host);
    buffer_printf(out, "%c%c", tunnel->target->port >> 8, tunnel->target->port & 0xff);
    tunnel->expect = expect_socks_reply;
}

static bool expect_socks_welcome(struct tunnel *tunnel, struct error *error)
{
    if (tunnel->received.size < 2)
        return true;
    if (tunnel->received.data[1])
        return fail(error, "the proxy refused the user and password");
    buffer_consume(&tunnel->received, 2);
    ask_socks(tunnel);
    return true;
}

static bool expect_socks_method(struct tunnel *tunnel, struct error *error)
{
    if (tunnel->received.size < 2)
        return true;
    if (tunnel->received.data[0] != SOCKS)
        return fail(error, "the proxy does not speak SOCKS5");
    char method = tunnel->received.data[1];
    buffer_consume(&tunnel->received, 2);
    if (method == SOCKS_OPEN) {
        ask_socks(tunnel);
        return true;
    }
    if (method != SOCKS_PASSWORD || !*tunnel->proxy->user)
        return fail(error, "the proxy wants credentials that its URL does not give");
    buffer_put(&tunnel->unsent, 1);
    put_counted(&tunnel->unsent, tunnel->proxy->user);
    put_counted(&tunnel->unsent, tunnel->proxy->password);
    tunnel->expect = expect_socks_welcome;
    return true;
}

struct tunnel *tunnel_new(const struct forward_proxy *proxy, struct tls_context *tls,
                          const struct address *target)
{
    struct tunnel *tunnel = NEW(struct tunnel);
    *tunnel = (struct tunnel){proxy, target, tls ? tls_session_new(tls) : NULL,
                              .expect = expect_socks_method};
    if (proxy->kind != FORWARD_PROXY_SOCKS)
        ask_http(tunnel);
    else if (*proxy->user)
        buffer_printf(&tunnel->unsent, "%c%c%c%c", SOCKS, 2, SOCKS_OPEN, SOCKS_PASSWORD);
    else
        buffer_printf(&tunnel->unsent, "%c%c%c", SOCKS, 1, SOCKS_OPEN);
    return tunnel;
}

void tunnel_free(struct tunnel *tunnel)
{
    if (!tunnel)
        return;
    tls_session_free(tunnel->tls);
    buffer_free(&tunnel->received);
    buffer_free(&tunnel->unsent);
    buffer_free(&tunnel->held);
    free(tunnel);
}

bool tunnel_receive(struct tunnel *tunnel, struct text wire, struct text *payload,
                    struct error *error)
{
    if (!tunnel->expect)
        buffer_truncate(&tunnel->received, 0);
    if (!tunnel->tls)
        buffer_append(&tunnel->received, wire);
    else if (!tls_receive(tunnel->tls, wire, &tunnel->received, error))
        return fail_within(error, "the proxy");
    if (tunnel->expect && !tunnel->expect(tunnel, error))
        return false;
    if (!tunnel->expect) {
        buffer_append(&tunnel->unsent, buffer_text(&tunnel->held));
        buffer_free(&tunnel->held);
    }
    *payload = tunnel->expect ? NO_TEXT : buffer_text(&tunnel->received);
    return true;
}

void tunnel_send(struct tunnel *tunnel, struct text payload, struct buffer *wire)
{
    buffer_append(tunnel->expect ? &tunnel->held : &tunnel->unsent, payload);
    bool can_speak = !tunnel->tls || tls_is_ready(tunnel->tls);
    if (tunnel->tls)
        tls_send(tunnel->tls, can_speak ? buffer_text(&tunnel->unsent) : NO_TEXT, wire);
    else
        buffer_append(wire, buffer_text(&tunnel->unsent));
    if (can_speak)
        buffer_truncate(&tunnel->unsent, 0);
}

bool tunnel_is_open(const struct tunnel *tunnel)
{
    return !tunnel->expect;
}

bool tunnel_has_output(const struct tunnel *tunnel)
{
    return tunnel->unsent.size || (tunnel->tls && tls_has_output(tunnel->tls));
}
