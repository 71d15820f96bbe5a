#include "replay/envtest/etcd.h"

#include "common/base/encoding.h"
#include "common/base/outcome.h"
#include "common/net/client.h"
#include "common/net/server.h"
#include "common/os/file.h"
#include "replay/envtest/flags.h"
#include "replay/envtest/parent.h"

#include <stdio.h>

#define CLAIM "/kubetape/claim?prefix="

/* The first of the comma-separated URLs. */
static bool parse_url(struct text urls, struct address *address, struct error *error)
{
    struct text url = text_cut(&urls, ','), rest = url;
    if (!text_skip(&rest, "http://"))
        return fail(error, "kubetape supports only http://, and not \"%.*s\"", TEXT_ARG(url));
    return address_parse(text_cut(&rest, '/'), -1, address, error);
}

static void serve(void *claims, struct http_stream *stream)
{
    struct text target = text_of(stream->incoming.target);
    int code = 501;
    const char *body = "{\"error\":\"kubetape's stand-in for etcd stores nothing\"}";
    if (text_starts(target, "/health")) {
        code = 200;
        body = "{\"health\":\"true\"}";
    } else if (text_starts(target, CLAIM)) {
        code = map_put(claims, target, claims) ? 409 : 200;
        body = "{}";
    }
    http_begin_response(stream, code, "application/json");
    buffer_add(&stream->outgoing.body, body);
    http_finish(stream);
}

static bool check_is_new(const char *folder, struct error *error)
{
    AUTO_FREE char *member = string_format("%s/member", folder);
    if (file_is_folder(member))
        return fail(error, "%s holds an etcd's data, which kubetape cannot read", folder);
    return true;
}

/* No other flag of etcd's changes what an apiserver answers. */
static bool read_flags(const string_list *words, struct address *address, bool *wants_help,
                       struct error *error)
{
    for (size_t next = 1;;) {
        AUTO_FREE char *name = NULL;
        const char *value = NULL;
        if (!flags_take(words, &next, &name, &value, error))
            return false;
        if (!name)
            return true;
        *wants_help |= text_in_list(text_of(name), "h,help,version");
        if (string_equal(name, "listen-client-urls") && !parse_url(text_of(value), address, error))
            return fail_within(error, "--%s", name);
        if (string_equal(name, "data-dir") && !check_is_new(value, error))
            return fail_within(error, "--%s", name);
    }
}

static void stop(void *loop, UNUSED int signal)
{
    loop_stop(loop);
}

int etcd_stand_in(const string_list *words, struct error *error)
{
    struct address address = {"127.0.0.1", 2379};
    bool wants_help = false;
    if (!read_flags(words, &address, &wants_help, error))
        return OUTCOME_BAD_INPUT;
    if (wants_help) {
        puts("kubetape's stand-in for etcd stores nothing. It honours:\n  --listen-client-urls");
        return OUTCOME_PASSED;
    }
    struct loop *loop = loop_new(error);
    if (!loop)
        return OUTCOME_INCONCLUSIVE;
    loop_on_interrupt(loop, stop, loop);
    struct map claims = {0};
    struct http_server *server = http_server_new(loop, &address, NULL, serve, &claims, error);
    int code = server ? OUTCOME_PASSED : OUTCOME_INCONCLUSIVE;
    if (server) {
        struct parent_watch parent;
        parent_watch_start(&parent, loop);
        loop_run(loop);
        parent_watch_stop(&parent);
    }
    http_server_free(server);
    map_clear(&claims, NULL);
    loop_free(loop);
    return code;
}

struct claim {
    struct loop *loop;
    struct http_stream *stream;
    int status;
};

static void on_close(void *context, UNUSED const char *failure)
{
    struct claim *claim = context;
    claim->status = claim->stream->incoming.status;
    loop_stop(claim->loop);
}

static void give_up(void *loop)
{
    loop_stop(loop);
}

bool etcd_claim(const char *servers, const char *prefix, struct error *error)
{
    struct address address;
    struct error ignored;
    if (!parse_url(text_of(servers), &address, &ignored) || !host_is_loopback(address.host))
        return true;
    struct claim claim = {.loop = loop_new(error)};
    if (!claim.loop)
        return false;
    AUTO_BUFFER target = {0};
    buffer_add(&target, CLAIM);
    url_encode(&target, text_of(prefix));
    struct http_client *client = http_client_new(claim.loop, &address, NULL);
    claim.stream = http_client_request(client, "GET", target.data);
    claim.stream->owner = &claim;
    claim.stream->on_close = on_close;
    struct timer patience = {.fire = give_up, .context = claim.loop};
    timer_after(loop_clock(claim.loop), &patience, 5 * SECOND);
    loop_run(claim.loop);
    timer_stop(loop_clock(claim.loop), &patience);
    http_client_free(client);
    loop_free(claim.loop);
    if (claim.status != 409)
        return true;
    return fail(error, "--etcd-servers: another apiserver has used this etcd. kubetape keeps its "
                       "objects in memory, so it cannot restart onto them or share them");
}
