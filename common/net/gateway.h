/* Which proxy leads to a server, as a URL or the environment says. */
#pragma once

#include "common/net/tcp.h"

enum gateway_kind { GATEWAY_NONE, GATEWAY_HTTP, GATEWAY_HTTPS, GATEWAY_SOCKS };

/* A proxy to go through. All zeros is none. */
struct gateway {
    enum gateway_kind kind;
    struct address address;
    char user[256], password[256];
};

/* "SCHEME://[USER:PASSWORD@]HOST[:PORT]". An error never repeats the password. */
bool gateway_parse(struct text url, struct gateway *gateway, struct error *error);

/* What HTTPS_PROXY or HTTP_PROXY, and NO_PROXY, choose for `target`, by Go's rules. */
bool gateway_from_environment(const struct address *target, bool uses_tls, struct gateway *gateway,
                              struct error *error);
