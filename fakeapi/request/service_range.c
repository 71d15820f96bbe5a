#include "fakeapi/request/service_range.h"

#include "fakeapi/request/state.h"

#include <arpa/inet.h>

static struct network network_of(const struct fakeapi *api)
{
    struct network chosen = api->admission.service_network;
    return chosen.size ? chosen : (struct network){10U << 24, 1U << 16};
}

struct short_string service_range_address(const struct fakeapi *api, uint32_t place)
{
    struct network network = network_of(api);
    struct in_addr address = {htonl(network.first + place)};
    struct short_string text = {""};
    if (place < network.size - 1)
        inet_ntop(AF_INET, &address, text.text, sizeof text.text);
    return text;
}

bool service_range_has(const struct fakeapi *api, const char *address)
{
    struct network network = network_of(api);
    struct in_addr parsed;
    if (inet_pton(AF_INET, address, &parsed) != 1)
        return false;
    uint32_t place = ntohl(parsed.s_addr) - network.first;
    return place && place < network.size - 1;
}
