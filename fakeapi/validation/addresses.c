#include "fakeapi/validation/addresses.h"

#include <arpa/inet.h>
#include <ctype.h>

enum { ALL_BITS = 128, MAPPED_BITS = 96, FIRST_OF_V4 = MAPPED_BITS / 8 };
static const uint8_t mapped[FIRST_OF_V4] = {[10] = 0xff, [11] = 0xff};

static bool read_number(struct text digits, int most, int *number)
{
    int64_t read;
    if (!digits.size || !isdigit((unsigned char)*digits.data) || !text_to_integer(digits, &read) ||
        read > most)
        return false;
    *number = (int)read;
    return true;
}

bool legacy_ip_parse(struct text word, struct legacy_ip *address)
{
    *address = (struct legacy_ip){.prefix = ALL_BITS, .is_v4 = true};
    if (text_contains(word, ":")) {
        AUTO_FREE char *string = text_copy(word);
        if (inet_pton(AF_INET6, string, address->bytes) != 1)
            return false;
        address->is_v4 = !memcmp(address->bytes, mapped, sizeof mapped);
        return true;
    }
    memcpy(address->bytes, mapped, sizeof mapped);
    for (size_t i = FIRST_OF_V4; i < sizeof address->bytes; i++) {
        int number;
        if (!read_number(text_cut(&word, '.'), UINT8_MAX, &number))
            return false;
        address->bytes[i] = (uint8_t)number;
    }
    return !word.data;
}

bool legacy_ip_parse_range(struct text word, struct legacy_ip *range)
{
    struct text start = text_cut(&word, '/');
    int fixed = text_contains(start, ":") ? 0 : MAPPED_BITS;
    if (!legacy_ip_parse(start, range) || !read_number(word, ALL_BITS - fixed, &range->prefix))
        return false;
    range->prefix += fixed;
    return true;
}

bool legacy_ip_is_within(const struct legacy_ip *inner, const struct legacy_ip *outer)
{
    for (int bit = 0; bit < outer->prefix; bit++)
        if ((inner->bytes[bit / 8] ^ outer->bytes[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return inner->is_v4 == outer->is_v4 && inner->prefix > outer->prefix;
}

const char *legacy_ip_family(const char *word)
{
    struct legacy_ip address;
    if (!legacy_ip_parse(text_of(word), &address) &&
        !legacy_ip_parse_range(text_of(word), &address))
        return "";
    return address.is_v4 ? "IPv4" : "IPv6";
}

const char *problem_as_address(struct text word)
{
    struct legacy_ip address;
    return legacy_ip_parse(word, &address) ? NULL : "must be a valid IP address";
}

const char *problem_as_range(struct text word)
{
    struct legacy_ip range;
    return legacy_ip_parse_range(word, &range) ? NULL : "must be a range, such as 10.1.0.0/16";
}

const char *problem_as_host(struct text word)
{
    return problem_as_address(word) ? NULL : "must be a DNS name, and not an IP address";
}

const char *problem_as_canonical(struct text word)
{
    struct legacy_ip address;
    char spelt[INET6_ADDRSTRLEN];
    if (!legacy_ip_parse(word, &address))
        return problem_as_address(word);
    inet_ntop(address.is_v4 ? AF_INET : AF_INET6, address.bytes + (address.is_v4 ? FIRST_OF_V4 : 0),
              spelt, sizeof spelt);
    return text_is(word, spelt) ? NULL : "must be written in its shortest form, in lower case";
}

const char *problem_as_routable(struct text word)
{
    static const char *const local[] = {"127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/24",
                                        "::/127",      "fe80::/10",      "ff02::/16"};
    struct legacy_ip address, range;
    if (!legacy_ip_parse(word, &address))
        return problem_as_address(word);
    bool is_local = address.is_v4 && !memcmp(address.bytes + FIRST_OF_V4, "\0\0\0", 4);
    ARRAY_EACH (each, local)
        is_local |=
            legacy_ip_parse_range(text_of(*each), &range) && legacy_ip_is_within(&address, &range);
    return is_local ? "may not be unspecified, loopback or link-local" : NULL;
}
