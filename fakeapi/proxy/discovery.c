#include "fakeapi/proxy/discovery.h"

/* Discovery is not repeated sooner than this. */
#define DISCOVERY_LIFE (2 * SECOND)
/* Nobody waits longer for a group after the others have answered. Its answer is still learnt. */
#define DISCOVERY_PATIENCE (3 * SECOND)

struct discovery {
    struct proxy *proxy;
    size_t unanswered;
    nanoseconds last_answer; /* NEVER before the first */
};

void discovery_learn(struct proxy *proxy, struct text api_version, struct text document)
{
    if (json_kind(json_get(document, "resources")) == JSON_ARRAY)
        catalog_follow(&proxy->api->catalog, api_version, json_get(document, "resources"));
}

static void on_discovery(void *context, const struct api_answer *answer)
{
    struct discovery *discovery = context;
    struct text body = answer->problem ? NO_TEXT : answer->body;
    discovery_learn(discovery->proxy, json_get_word(body, "groupVersion"), body);
    if (json_get(body, "groups").size)
        catalog_follow_groups(&discovery->proxy->api->catalog, json_get(body, "groups"));
    JSON_ELEMENTS (group, json_get(body, "groups")) {
        JSON_ELEMENTS (version, json_get(group.value, "versions")) {
            AUTO_FREE char *path =
                string_format("/apis/%.*s", TEXT_ARG(json_get_word(version.value, "groupVersion")));
            discovery->unanswered++;
            api_send(discovery->proxy->client, "GET", path, NO_TEXT, on_discovery, discovery);
        }
    }
    discovery->unanswered--;
    discovery->last_answer = discovery->proxy->api->clock->now;
}

static bool is_awaited(const struct discovery *discovery)
{
    return discovery->unanswered &&
           discovery->proxy->api->clock->now - discovery->last_answer < DISCOVERY_PATIENCE;
}

bool discovery_refresh(struct proxy *proxy)
{
    struct discovery *discovery = proxy->discovery;
    if (discovery) {
        nanoseconds life = DISCOVERY_LIFE + (discovery->unanswered ? DISCOVERY_PATIENCE : 0);
        if (proxy->api->clock->now - discovery->last_answer < life)
            return !is_awaited(discovery);
    } else {
        discovery = NEW(struct discovery);
        discovery->proxy = proxy;
        proxy->discovery = discovery;
    }
    discovery->unanswered++;
    discovery->last_answer = NEVER;
    api_send(proxy->client, "GET", "/apis", NO_TEXT, on_discovery, discovery);
    return false;
}

bool discovery_ensure(struct proxy *proxy)
{
    return proxy->discovery ? !is_awaited(proxy->discovery) : discovery_refresh(proxy);
}
