#include "common/net/forward_proxy.h"

#include "common/base/encoding.h"

#include <stdio.h>
#include <strings.h>

static bool decode_into(char *slot, size_t room, struct text encoded)
{
    AUTO_BUFFER decoded = {0};
    return url_decode(&decoded, encoded, false) &&
           (size_t)snprintf(slot, room, "%s", buffer_string(&decoded)) < room;
}

bool forward_proxy_parse(struct text url, struct forward_proxy *proxy, struct error *error)
{
    static const struct {
        const char *scheme;
        enum forward_proxy_kind kind;
        int port;
    } schemes[] = {{"http://", FORWARD_PROXY_HTTP, 80},
                   {"https://", FORWARD_PROXY_HTTPS, 443},
                   {"socks5://", FORWARD_PROXY_SOCKS, 1080},
                   {"socks5h://", FORWARD_PROXY_SOCKS, 1080}};
    *proxy = (struct forward_proxy){.kind = FORWARD_PROXY_HTTP, .address.port = 80};
    ARRAY_EACH (known, schemes)
        if (text_skip_caseless(&url, known->scheme))
            *proxy = (struct forward_proxy){.kind = known->kind, .address.port = known->port};
    if (text_contains(url, "://"))
        return fail(error, "a proxy's scheme must be http, https or socks5");
    const char *at = url.size ? memrchr(url.data, '@', url.size) : NULL;
    if (at) {
        struct text password = {url.data, (size_t)(at - url.data)};
        url = text_from(url, password.size + 1);
        if (!decode_into(proxy->user, sizeof proxy->user, text_cut(&password, ':')) ||
            !decode_into(proxy->password, sizeof proxy->password, password))
            return fail(error, "the proxy's user or password is too long, or has a bad %% escape");
    }
    struct error ignored;
    if (address_parse(text_cut(&url, '/'), proxy->address.port, &proxy->address, &ignored) &&
        proxy->address.host[0])
        return true;
    return fail(error, "it is not a URL such as http://HOST:3128");
}

static bool is_in_network(const char *host, struct text network)
{
    AUTO_FREE char *base = text_copy(text_cut(&network, '/'));
    struct in6_addr ours, theirs;
    int width = ip_parse(base, &theirs);
    int64_t bits = width;
    if (!width || !ip_parse(host, &ours) || (network.data && !text_to_integer(network, &bits)) ||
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
    if (ip_parse(target->host, &ip))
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

bool forward_proxy_from_environment(const struct address *target, bool uses_tls,
                                    struct forward_proxy *proxy, struct error *error)
{
    const char *name = uses_tls ? "HTTPS_PROXY" : "HTTP_PROXY";
    struct text url = either_variable(name, uses_tls ? "https_proxy" : "http_proxy");
    *proxy = (struct forward_proxy){0};
    if (!url.size || string_equal(target->host, "localhost") ||
        is_in_network(target->host, TEXT("127.0.0.0/8")) ||
        is_in_network(target->host, TEXT("::1")))
        return true;
    TEXT_EACH (entry, either_variable("NO_PROXY", "no_proxy"), ',')
        if (is_exempt(target, text_trim(entry)))
            return true;
    if (!forward_proxy_parse(url, proxy, error))
        return fail_within(error, "%s", name);
    return true;
}
