#include "common/net/tunnel.h"
#include "tests/unit/unit.h"

static const struct address target = {"api", 6443};

static struct tunnel *open_tunnel(const char *url, struct forward_proxy *proxy)
{
    struct error error;
    assert_true(forward_proxy_parse(text_of(url), proxy, &error));
    return tunnel_new(proxy, NULL, &target);
}

static void check_sent(struct tunnel *tunnel, struct text payload, struct text expected)
{
    AUTO_BUFFER wire = {0};
    tunnel_send(tunnel, payload, &wire);
    assert_int_equal(wire.size, expected.size);
    assert_memory_equal(buffer_string(&wire), expected.data, expected.size);
}

/* Feeds it a byte at a time, and checks what comes through. */
static void check_received(struct tunnel *tunnel, struct text wire, const char *expected)
{
    AUTO_BUFFER all = {0};
    for (size_t i = 0; i < wire.size; i++) {
        struct text payload;
        struct error error;
        assert_true(tunnel_receive(tunnel, (struct text){wire.data + i, 1}, &payload, &error));
        buffer_append(&all, payload);
    }
    assert_string_equal(buffer_string(&all), expected);
}

TEST(the_payload_waits_for_an_http_proxy_to_connect)
{
    struct forward_proxy proxy;
    struct tunnel *tunnel = open_tunnel("http://proxy:3128", &proxy);
    check_sent(tunnel, TEXT("hello"), TEXT("CONNECT api:6443 HTTP/1.1\r\nHost: api:6443\r\n\r\n"));
    check_received(tunnel, TEXT("HTTP/1.1 200 OK\r\nVia: x\r\n\r\nearly"), "early");
    check_sent(tunnel, TEXT("!"), TEXT("hello!"));
    tunnel_free(tunnel);
}

TEST(a_refusal_is_passed_on)
{
    struct forward_proxy proxy;
    struct tunnel *tunnel = open_tunnel("http://proxy:3128", &proxy);
    struct text payload;
    struct error error;
    assert_false(tunnel_receive(tunnel, TEXT("HTTP/1.1 403 Forbidden\r\n\r\n"), &payload, &error));
    assert_string_equal(error.message, "the proxy answered 403 Forbidden");
    tunnel_free(tunnel);
}

TEST(a_socks_proxy_is_given_the_name_to_resolve)
{
    struct forward_proxy proxy;
    struct tunnel *tunnel = open_tunnel("socks5://proxy:1080", &proxy);
    check_sent(tunnel, TEXT("hello"), TEXT("\5\1\0"));
    check_received(tunnel, TEXT("\5\0"), "");
    check_sent(tunnel, NO_TEXT, TEXT("\5\1\0\3\3api\x19\x2b"));
    assert_false(tunnel_is_open(tunnel));
    check_received(tunnel, TEXT("\5\0\0\1\177\0\0\1\0\1early"), "early");
    check_sent(tunnel, NO_TEXT, TEXT("hello"));
    tunnel_free(tunnel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_payload_waits_for_an_http_proxy_to_connect),
        cmocka_unit_test(a_refusal_is_passed_on),
        cmocka_unit_test(a_socks_proxy_is_given_the_name_to_resolve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
