/* IP addresses and ranges, read as leniently as Kubernetes has long done: 010.0.0.1 is 10.0.0.1. */
#pragma once

#include "fakeapi/validation/validator.h"

struct legacy_ip {
    uint8_t bytes[16]; /* one of IPv4 is mapped into IPv6 */
    int prefix;        /* of a range, among all 128 bits */
    bool is_v4;
};

bool legacy_ip_parse(struct text word, struct legacy_ip *address);
bool legacy_ip_parse_range(struct text word, struct legacy_ip *range);

/* Whether `inner` lies in `outer`, and is smaller. */
bool legacy_ip_is_within(const struct legacy_ip *inner, const struct legacy_ip *outer);

/* "IPv4", "IPv6", or "" for what is neither an address nor a range. */
const char *legacy_ip_family(const char *word);

word_problem problem_as_range, problem_as_host, problem_as_canonical;
/* An address at which others could reach a service: not unspecified, loopback or link-local. */
word_problem problem_as_routable;
