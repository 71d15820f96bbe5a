/* Which proxy leads to a server, as a URL or the environment says. */
#pragma once

#include "common/net/tcp.h"

enum forward_proxy_kind {
    FORWARD_PROXY_NONE,
    FORWARD_PROXY_HTTP,
    FORWARD_PROXY_HTTPS,
    FORWARD_PROXY_SOCKS
};

/* A proxy to go through. All zeros is none. */
struct forward_proxy {
    enum forward_proxy_kind kind;
    struct address address;
    char user[256], password[256];
};

/* "SCHEME://[USER:PASSWORD@]HOST[:PORT]". An error never repeats the password. */
bool forward_proxy_parse(struct text url, struct forward_proxy *proxy, struct error *error);

/* What HTTPS_PROXY or HTTP_PROXY, and NO_PROXY, choose for `target`, by Go's rules. */
bool forward_proxy_from_environment(const struct address *target, bool uses_tls,
                                    struct forward_proxy *proxy, struct error *error);
