/* IP addresses and CIDR ranges. */
#include "cel/library/overload.h"
#include "cel/values/scalars.h"

#include <arpa/inet.h>

/* An address, or a range if it has a `prefix`. */
struct network {
    struct cel_identity identity; /* the canonical spelling */
    unsigned char bytes[16];
    int size;   /* 4 or 16 */
    int prefix; /* in bits, or -1 */
};

/* RFC 5952. inet_ntop would end some addresses in dotted numbers. */
static void spell_ipv6(struct buffer *out, const unsigned char *bytes)
{
    int groups[8], start = -1, longest = 1;
    for (int i = 0, run = 0; i < 8; i++) {
        groups[i] = bytes[2 * i] << 8 | bytes[2 * i + 1];
        run = groups[i] ? 0 : run + 1;
        if (run > longest) {
            longest = run;
            start = i + 1 - run;
        }
    }
    for (int i = 0; i < 8; i += i == start ? longest : 1) {
        if (i == start)
            buffer_add(out, "::");
        else
            buffer_printf(out, "%s%x", i && !text_ends(buffer_text(out), ":") ? ":" : "",
                          groups[i]);
    }
}

static struct cel_value value_of(struct cel_run *run, struct network network)
{
    struct buffer text = {0};
    const unsigned char *bytes = network.bytes;
    if (network.size == 4)
        buffer_printf(&text, "%d.%d.%d.%d", bytes[0], bytes[1], bytes[2], bytes[3]);
    else
        spell_ipv6(&text, bytes);
    if (network.prefix >= 0)
        buffer_printf(&text, "/%d", network.prefix);
    network.identity.text = cel_keep(&run->arena, &text);
    return cel_opaque(run, network.prefix < 0 ? CEL_IP : CEL_CIDR, &network, sizeof network);
}

static bool read_address(struct text text, struct network *network)
{
    AUTO_FREE char *string = text_copy(text);
    *network = (struct network){.size = strchr(string, ':') ? 16 : 4, .prefix = -1};
    return strlen(string) == text.size &&
           inet_pton(network->size == 4 ? AF_INET : AF_INET6, string, network->bytes) == 1;
}

static bool is_mapped(const struct network *network)
{
    return network->size == 16 && memcmp(network->bytes, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12) == 0;
}

static struct cel_value parse_ip(struct cel_run *run, struct text text)
{
    struct text zone = text;
    struct network network;
    bool is_valid = read_address(text_cut(&zone, '%'), &network);
    if (is_valid && !zone.data && !is_mapped(&network))
        return value_of(run, network);
    const char *quoted = cel_quoted(run, text);
    if (is_valid && zone.size && network.size == 16)
        return cel_error(run, "IP address %s with zone value is not allowed", quoted);
    if (is_valid && !zone.data)
        return cel_error(run, "IPv4-mapped IPv6 address %s is not allowed", quoted);
    return cel_error(run,
                     "IP Address %s parse error during conversion from string: ParseAddr(%s): "
                     "unable to parse IP",
                     quoted, quoted);
}

static struct cel_value parse_cidr(struct cel_run *run, struct text text)
{
    struct text length = text;
    struct network network;
    uint64_t bits;
    if (!read_address(text_cut(&length, '/'), &network) || !cel_read_unsigned(length, &bits) ||
        bits > 8U * network.size || (length.size > 1 && length.data[0] == '0') ||
        is_mapped(&network))
        return cel_error(run, "network address parse error during conversion from string: %s",
                         cel_quoted(run, text));
    network.prefix = (int)bits;
    return value_of(run, network);
}

/* The last argument, as the kind that the variant is. */
static struct cel_value parse(const struct cel_call *call)
{
    struct cel_value last = call->args[call->count - 1];
    if (last.kind != CEL_STRING)
        return last;
    return call->variant == CEL_IP ? parse_ip(call->run, last.text)
                                   : parse_cidr(call->run, last.text);
}

static struct cel_value parses(const struct cel_call *call)
{
    return cel_bool(parse(call).kind != CEL_ERROR);
}

static const struct network *receiver(const struct cel_call *call)
{
    return call->args[0].opaque;
}

static struct cel_value to_string(const struct cel_call *call)
{
    return cel_string(receiver(call)->identity.text);
}

static struct cel_value is_canonical(const struct cel_call *call)
{
    struct cel_value ip = parse_ip(call->run, call->args[0].text);
    if (ip.kind == CEL_ERROR)
        return ip;
    const struct network *network = ip.opaque;
    return cel_bool(text_equal(network->identity.text, call->args[0].text));
}

static struct cel_value family(const struct cel_call *call)
{
    return cel_int(receiver(call)->size == 4 ? 4 : 6);
}

enum sort { UNSPECIFIED, LOOPBACK, LOCAL_MULTICAST, LOCAL_UNICAST, GLOBAL_UNICAST, OTHER };

static enum sort sort_of(const struct network *network)
{
    const unsigned char *bytes = network->bytes;
    struct text text = network->identity.text;
    if (text_in_list(text, "0.0.0.0,::"))
        return UNSPECIFIED;
    if (text_starts(text, "127.") || text_is(text, "::1"))
        return LOOPBACK;
    if (network->size == 4)
        return text_starts(text, "224.0.0.")                              ? LOCAL_MULTICAST
               : text_starts(text, "169.254.")                            ? LOCAL_UNICAST
               : bytes[0] >> 4 == 0xe || text_is(text, "255.255.255.255") ? OTHER
                                                                          : GLOBAL_UNICAST;
    if (bytes[0] == 0xff)
        return (bytes[1] & 0xf) == 2 ? LOCAL_MULTICAST : OTHER;
    return bytes[0] == 0xfe && bytes[1] >> 6 == 2 ? LOCAL_UNICAST : GLOBAL_UNICAST;
}

static struct cel_value is_of_sort(const struct cel_call *call)
{
    return cel_bool((int)sort_of(receiver(call)) == call->variant);
}

static struct network mask(struct network network, int prefix)
{
    for (int i = 0; i < network.size; i++)
        network.bytes[i] &= (unsigned char)(0xff00 >> MIN(MAX(prefix - 8 * i, 0), 8));
    return network;
}

static struct cel_value contains(const struct cel_call *call)
{
    struct cel_value other = parse(call);
    if (other.kind == CEL_ERROR)
        return CEL_NO_OVERLOAD;
    const struct network *range = receiver(call), *inner = other.opaque;
    struct network own = mask(*range, range->prefix), theirs = mask(*inner, range->prefix);
    return cel_bool(range->size == inner->size &&
                    (inner->prefix < 0 || inner->prefix >= range->prefix) &&
                    memcmp(own.bytes, theirs.bytes, sizeof own.bytes) == 0);
}

static struct cel_value address(const struct cel_call *call)
{
    struct network network = *receiver(call);
    network.prefix = -1;
    return value_of(call->run, network);
}

static struct cel_value masked(const struct cel_call *call)
{
    return value_of(call->run, mask(*receiver(call), receiver(call)->prefix));
}

static struct cel_value prefix_length(const struct cel_call *call)
{
    return cel_int(receiver(call)->prefix);
}

const struct cel_overload cel_networks[] = {
    {"ip", "(string)IP", NULL, parse, CEL_IP, .price = PRICE_PARSE, .since = 30},
    {"isIP", "(string)bool", NULL, parses, CEL_IP, .price = PRICE_PARSE, .since = 30},
    {"ip.isCanonical", "(string)bool", NULL, is_canonical, .price = PRICE_PARSE_TWICE, .since = 30},
    {"family", "IP.()int", NULL, family, .since = 30},
    {"isUnspecified", "IP.()bool", NULL, is_of_sort, UNSPECIFIED, .since = 30},
    {"isLoopback", "IP.()bool", NULL, is_of_sort, LOOPBACK, .since = 30},
    {"isLinkLocalMulticast", "IP.()bool", NULL, is_of_sort, LOCAL_MULTICAST, .since = 30},
    {"isLinkLocalUnicast", "IP.()bool", NULL, is_of_sort, LOCAL_UNICAST, .since = 30},
    {"isGlobalUnicast", "IP.()bool", NULL, is_of_sort, GLOBAL_UNICAST, .since = 30},
    {"cidr", "(string)CIDR", NULL, parse, CEL_CIDR, .price = PRICE_PARSE, .since = 30},
    {"isCIDR", "(string)bool", NULL, parses, CEL_CIDR, .price = PRICE_PARSE, .since = 30},
    {"containsIP", "CIDR.(T)bool", "string,IP", contains, CEL_IP, .price = PRICE_CONTAINS_IP,
     .since = 30},
    {"containsCIDR", "CIDR.(T)bool", "string,CIDR", contains, CEL_CIDR,
     .price = PRICE_CONTAINS_CIDR, .since = 30},
    {"ip", "CIDR.()IP", NULL, address, .since = 30},
    {"masked", "CIDR.()CIDR", NULL, masked, .since = 30},
    {"prefixLength", "CIDR.()int", NULL, prefix_length, .since = 30},
    {"string", "(T)string", "IP,CIDR", to_string, .since = 30},
    {0},
};
