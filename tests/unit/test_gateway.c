/* Which servers the environment sends through a proxy. Nothing here opens a socket. */
#include "common/net/tunnel.h"
#include "tests/unit/unit.h"

TEST(no_proxy_follows_the_rules_of_go)
{
    static const struct {
        struct address target;
        const char *exempt;
        bool is_proxied;
    } cases[] = {
        {{"api.example.com", 443}, "", true},
        {{"api.example.com", 443}, "*", false},
        {{"api.example.com", 443}, "other.com, EXAMPLE.com", false},
        {{"example.com", 443}, "example.com", false},
        {{"example.com", 443}, ".example.com", true},
        {{"api.example.com", 443}, "*.example.com", false},
        {{"badexample.com", 443}, "example.com", true},
        {{"example.com", 443}, "example.com:443", false},
        {{"example.com", 6443}, "example.com:443", true},
        {{"192.0.2.130", 443}, "192.0.2.128/25", false},
        {{"192.0.2.127", 443}, "192.0.2.128/25", true},
        {{"192.0.2.1", 443}, "192.0.2.1:443", false},
        {{"192.0.2.1", 443}, "2.1", true},
        {{"2001:db8::1", 443}, "2001:db8::/32", false},
        {{"2001:db8::1", 443}, "[2001:db8::1]:443", false},
        {{"2001:db8::1", 443}, "2001:db8::2", true},
        {{"localhost", 443}, "", false},
        {{"127.1.2.3", 443}, "", false},
        {{"::1", 443}, "", false},
    };
    AUTO_BUFFER wrong = {0};
    setenv("HTTPS_PROXY", "proxy.example.com:3128", 1);
    unsetenv("NO_PROXY");
    ARRAY_EACH (each, cases) {
        struct gateway gateway;
        struct error error;
        setenv("no_proxy", each->exempt, 1);
        assert_true(gateway_from_environment(&each->target, true, &gateway, &error));
        if (gateway.address.port != (each->is_proxied ? 3128 : 0))
            buffer_printf(&wrong, "%s with no_proxy=%s; ", each->target.host, each->exempt);
    }
    assert_string_equal(buffer_string(&wrong), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_proxy_follows_the_rules_of_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
