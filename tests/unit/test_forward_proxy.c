/* Which servers the environment sends through a proxy. Nothing here opens a socket. */
#include "common/net/forward_proxy.h"
#include "tests/unit/unit.h"

TEST(no_proxy_follows_the_rules_of_go)
{
    static const struct {
        const char *host;
        const char *exempt;
        int port;
        bool is_proxied;
    } cases[] = {
        {"api.example.com", "", 443, true},
        {"api.example.com", "*", 443, false},
        {"api.example.com", "other.com, EXAMPLE.com", 443, false},
        {"example.com", "example.com", 443, false},
        {"example.com", ".example.com", 443, true},
        {"api.example.com", "*.example.com", 443, false},
        {"badexample.com", "example.com", 443, true},
        {"example.com", "example.com:443", 443, false},
        {"example.com", "example.com:443", 6443, true},
        {"192.0.2.130", "192.0.2.128/25", 443, false},
        {"192.0.2.127", "192.0.2.128/25", 443, true},
        {"192.0.2.1", "192.0.2.1:443", 443, false},
        {"192.0.2.1", "2.1", 443, true},
        {"2001:db8::1", "2001:db8::/32", 443, false},
        {"2001:db8::1", "[2001:db8::1]:443", 443, false},
        {"2001:db8::1", "2001:db8::2", 443, true},
        {"localhost", "", 443, false},
        {"127.1.2.3", "", 443, false},
        {"::1", "", 443, false},
    };
    AUTO_BUFFER wrong = {0};
    setenv("HTTPS_PROXY", "proxy.example.com:3128", 1);
    unsetenv("NO_PROXY");
    ARRAY_EACH (each, cases) {
        struct address target = {.port = each->port};
        memcpy(target.host, each->host, strlen(each->host));
        struct forward_proxy proxy;
        struct error error;
        setenv("no_proxy", each->exempt, 1);
        assert_true(forward_proxy_from_environment(&target, true, &proxy, &error));
        if (proxy.address.port != (each->is_proxied ? 3128 : 0))
            buffer_printf(&wrong, "%s with no_proxy=%s; ", each->host, each->exempt);
    }
    assert_string_equal(buffer_string(&wrong), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_proxy_follows_the_rules_of_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
