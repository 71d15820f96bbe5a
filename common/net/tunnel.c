#include "common/net/tunnel.h"

#include "common/encoding.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

/* Choosing a proxy */

static bool decode_into(char *slot, size_t room, struct text encoded)
{
    AUTO_BUFFER decoded = {0};
    return url_decode(&decoded, encoded, false) &&
           (size_t)snprintf(slot, room, "%s", buffer_string(&decoded)) < room;
}

bool gateway_parse(struct text url, struct gateway *gateway, struct error *error)
{
    static const struct {
        const char *scheme;
        enum gateway_kind kind;
        int port;
    } schemes[] = {{"http://", GATEWAY_HTTP, 80},
                   {"https://", GATEWAY_HTTPS, 443},
                   {"socks5://", GATEWAY_SOCKS, 1080},
                   {"socks5h://", GATEWAY_SOCKS, 1080}};
    *gateway = (struct gateway){.kind = GATEWAY_HTTP, .address.port = 80};
    ARRAY_EACH (known, schemes)
        if (text_skip(&url, known->scheme))
            *gateway = (struct gateway){.kind = known->kind, .address.port = known->port};
    if (text_contains(url, "://"))
        return fail(error, "a proxy's scheme must be http, https or socks5");
    const char *at = url.size ? memrchr(url.data, '@', url.size) : NULL;
    if (at) {
        struct text password = {url.data, (size_t)(at - url.data)};
        url = text_from(url, password.size + 1);
        if (!decode_into(gateway->user, sizeof gateway->user, text_cut(&password, ':')) ||
            !decode_into(gateway->password, sizeof gateway->password, password))
            return fail(error, "the proxy's user or password is too long, or has a bad %% escape");
    }
    struct error ignored;
    return (address_parse(text_cut(&url, '/'), gateway->address.port, &gateway->address,
                          &ignored) &&
            gateway->address.host[0]) ||
           fail(error, "it is not a URL such as http://HOST:3128");
}

/* IPv4 is mapped into IPv6. Returns the address's own width in bits, or 0 for a name. */
static int parse_ip(const char *host, struct in6_addr *ip)
{
    *ip = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    if (inet_pton(AF_INET, host, &ip->s6_addr[12]) == 1)
        return 32;
    return inet_pton(AF_INET6, host, ip) == 1 ? 128 : 0;
}

static bool is_in_network(const char *host, struct text network)
{
    AUTO_FREE char *base = text_copy(text_cut(&network, '/'));
    struct in6_addr ours, theirs;
    int width = parse_ip(base, &theirs);
    int64_t bits = width;
    if (!width || !parse_ip(host, &ours) || (network.data && !text_to_integer(network, &bits)) ||
        bits < 0 || bits > width)
        return false;
    for (int bit = 0; bit < 128 - width + bits; bit++)
        if ((ours.s6_addr[bit / 8] ^ theirs.s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

/* "example.com" stands for itself and its subdomains, ".example.com" for those alone. */
static bool is_exempt(const struct address *target, struct text entry)
{
    struct address named;
    struct error ignored;
    if (text_is(entry, "*") || is_in_network(target->host, entry))
        return true;
    if (!address_parse(entry, 0, &named, &ignored) || !named.host[0] ||
        (named.port && named.port != target->port))
        return false;
    struct in6_addr ip;
    if (parse_ip(target->host, &ip))
        return is_in_network(target->host, text_of(named.host));
    const char *domain = named.host + (strncmp(named.host, "*.", 2) == 0);
    size_t size = strlen(domain), whole = text_of(target->host).size;
    return whole && whole >= size && strcasecmp(target->host + whole - size, domain) == 0 &&
           (domain[0] == '.' || whole == size || target->host[whole - size - 1] == '.');
}

static struct text either_variable(const char *upper, const char *lower)
{
    struct text value = text_trim(text_of(getenv(upper)));
    return value.size ? value : text_trim(text_of(getenv(lower)));
}

bool gateway_from_environment(const struct address *target, bool uses_tls, struct gateway *gateway,
                              struct error *error)
{
    const char *name = uses_tls ? "HTTPS_PROXY" : "HTTP_PROXY";
    struct text url = either_variable(name, uses_tls ? "https_proxy" : "http_proxy");
    *gateway = (struct gateway){0};
    if (!url.size || string_equal(target->host, "localhost") ||
        is_in_network(target->host, TEXT("127.0.0.0/8")) ||
        is_in_network(target->host, TEXT("::1")))
        return true;
    TEXT_EACH (entry, either_variable("NO_PROXY", "no_proxy"), ',')
        if (is_exempt(target, text_trim(entry)))
            return true;
    return gateway_parse(url, gateway, error) || fail_within(error, "%s", name);
}

/* Going through it */

enum { LONGEST_ANSWER = 16 * 1024 };
enum { SOCKS = 5, SOCKS_OPEN = 0, SOCKS_PASSWORD = 2, SOCKS_CONNECT = 1 };
enum { SOCKS_IPV4 = 1, SOCKS_NAME = 3, SOCKS_IPV6 = 4 };

struct tunnel {
    const struct gateway *gateway;
    const struct address *target;
    struct tls_session *tls;
    /* Consumes the answer that is due, if all of it is in `heard`. NULL once the way is open. */
    bool (*expect)(struct tunnel *tunnel, struct error *error);
    struct buffer heard, to_say, held;
};

static bool expect_http(struct tunnel *tunnel, struct error *error)
{
    struct text answer = buffer_text(&tunnel->heard), line = answer;
    const char *end = memmem(answer.data, answer.size, "\r\n\r\n", 4);
    if (answer.size > LONGEST_ANSWER || (answer.size >= 5 && !text_starts(answer, "HTTP/")))
        return fail(error, "the proxy does not speak HTTP");
    if (!end)
        return true;
    line = text_cut(&line, '\r');
    text_cut(&line, ' ');
    if (!text_starts(line, "2"))
        return fail(error, "the proxy answered %.*s", TEXT_ARG(line));
    buffer_consume(&tunnel->heard, (size_t)(end - answer.data) + 4);
    tunnel->expect = NULL;
    return true;
}

static void ask_http(struct tunnel *tunnel)
{
    AUTO_FREE char *target = address_format(tunnel->target);
    buffer_printf(&tunnel->to_say, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target, target);
    if (*tunnel->gateway->user) {
        AUTO_FREE char *pair =
            string_format("%s:%s", tunnel->gateway->user, tunnel->gateway->password);
        buffer_add(&tunnel->to_say, "Proxy-Authorization: Basic ");
        base64_encode(&tunnel->to_say, text_of(pair));
        buffer_add(&tunnel->to_say, "\r\n");
    }
    buffer_add(&tunnel->to_say, "\r\n");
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
    const unsigned char *reply = (const unsigned char *)tunnel->heard.data;
    if (tunnel->heard.size >= 2 && reply[1])
        return fail(error, "the proxy did not connect: %s",
                    reasons[reply[1] < COUNT(reasons) ? reply[1] : 1]);
    if (tunnel->heard.size < 5)
        return true;
    size_t size = 6 + (reply[3] == SOCKS_IPV4 ? 4 : reply[3] == SOCKS_IPV6 ? 16 : 1 + reply[4]);
    if (tunnel->heard.size >= size) {
        buffer_consume(&tunnel->heard, size);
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
    struct buffer *out = &tunnel->to_say;
    struct in6_addr ip;
    size_t size = (size_t)parse_ip(tunnel->target->host, &ip) / 8;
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
    if (tunnel->heard.size < 2)
        return true;
    if (tunnel->heard.data[1])
        return fail(error, "the proxy refused the user and password");
    buffer_consume(&tunnel->heard, 2);
    ask_socks(tunnel);
    return true;
}

static bool expect_socks_method(struct tunnel *tunnel, struct error *error)
{
    if (tunnel->heard.size < 2)
        return true;
    if (tunnel->heard.data[0] != SOCKS)
        return fail(error, "the proxy does not speak SOCKS5");
    char method = tunnel->heard.data[1];
    buffer_consume(&tunnel->heard, 2);
    if (method == SOCKS_OPEN) {
        ask_socks(tunnel);
        return true;
    }
    if (method != SOCKS_PASSWORD || !*tunnel->gateway->user)
        return fail(error, "the proxy wants credentials that its URL does not give");
    buffer_put(&tunnel->to_say, 1);
    put_counted(&tunnel->to_say, tunnel->gateway->user);
    put_counted(&tunnel->to_say, tunnel->gateway->password);
    tunnel->expect = expect_socks_welcome;
    return true;
}

struct tunnel *tunnel_new(const struct gateway *gateway, struct tls_context *tls,
                          const struct address *target)
{
    struct tunnel *tunnel = NEW(struct tunnel);
    *tunnel = (struct tunnel){gateway, target, tls ? tls_session_new(tls) : NULL,
                              .expect = expect_socks_method};
    if (gateway->kind != GATEWAY_SOCKS)
        ask_http(tunnel);
    else if (*gateway->user)
        buffer_printf(&tunnel->to_say, "%c%c%c%c", SOCKS, 2, SOCKS_OPEN, SOCKS_PASSWORD);
    else
        buffer_printf(&tunnel->to_say, "%c%c%c", SOCKS, 1, SOCKS_OPEN);
    return tunnel;
}

void tunnel_free(struct tunnel *tunnel)
{
    if (!tunnel)
        return;
    tls_session_free(tunnel->tls);
    buffer_free(&tunnel->heard);
    buffer_free(&tunnel->to_say);
    buffer_free(&tunnel->held);
    free(tunnel);
}

bool tunnel_receive(struct tunnel *tunnel, struct text wire, struct text *payload,
                    struct error *error)
{
    if (!tunnel->expect)
        buffer_truncate(&tunnel->heard, 0);
    if (!tunnel->tls)
        buffer_append(&tunnel->heard, wire);
    else if (!tls_receive(tunnel->tls, wire, &tunnel->heard, error))
        return fail_within(error, "the proxy");
    if (tunnel->expect && !tunnel->expect(tunnel, error))
        return false;
    if (!tunnel->expect) {
        buffer_append(&tunnel->to_say, buffer_text(&tunnel->held));
        buffer_free(&tunnel->held);
    }
    *payload = tunnel->expect ? NO_TEXT : buffer_text(&tunnel->heard);
    return true;
}

void tunnel_send(struct tunnel *tunnel, struct text payload, struct buffer *wire)
{
    buffer_append(tunnel->expect ? &tunnel->held : &tunnel->to_say, payload);
    bool can_speak = !tunnel->tls || tls_is_ready(tunnel->tls);
    if (tunnel->tls)
        tls_send(tunnel->tls, can_speak ? buffer_text(&tunnel->to_say) : NO_TEXT, wire);
    else
        buffer_append(wire, buffer_text(&tunnel->to_say));
    if (can_speak)
        buffer_truncate(&tunnel->to_say, 0);
}

bool tunnel_is_open(const struct tunnel *tunnel)
{
    return !tunnel->expect;
}

bool tunnel_has_output(const struct tunnel *tunnel)
{
    return tunnel->to_say.size || (tunnel->tls && tls_has_output(tunnel->tls));
}
