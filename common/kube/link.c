#include "common/kube/link.h"

#include "common/base/encoding.h"
#include "common/kube/plugin.h"
#include "common/os/file.h"

/* A credential is renewed this long before its end, so that none expires on the way. */
#define EXPIRY_MARGIN (10 * SECOND)
#define LONGEST_PAUSE (15 * SECOND)

struct cluster_link {
    struct loop *loop;
    const struct kubeconfig *config;
    struct http_client *http;
    struct tls_context *tls, *proxy_tls;
    struct buffer certificate, key; /* those of `tls` */
    struct buffer authorization;

    struct plugin_run *plugin;
    char *failure;      /* of its last run */
    nanoseconds expiry; /* wall time */
    /* A plugin that fails, or whose credentials are refused, is run less and less often. */
    nanoseconds pause, rests_until;
};

static void use_token(struct cluster_link *link, struct text token)
{
    buffer_truncate(&link->authorization, 0);
    if (text_trim(token).size)
        buffer_printf(&link->authorization, "Bearer %.*s", TEXT_ARG(text_trim(token)));
}

static bool use_certificate(struct cluster_link *link, struct text certificate, struct text key,
                            struct error *error)
{
    if (!link->config->uses_tls ||
        (link->tls && text_equal(certificate, buffer_text(&link->certificate)) &&
         text_equal(key, buffer_text(&link->key))))
        return true;
    struct tls_client_settings settings = link->config->tls;
    settings.certificate = settings.key = (struct buffer){0};
    buffer_append(&settings.certificate, certificate);
    buffer_append(&settings.key, key);
    struct tls_context *tls = tls_client_new(&settings, error);
    buffer_free(tls ? &link->certificate : &settings.certificate);
    buffer_free(tls ? &link->key : &settings.key);
    if (!tls)
        return false;
    if (link->http)
        http_client_change_tls(link->http, tls);
    tls_context_free(link->tls);
    link->tls = tls;
    link->certificate = settings.certificate;
    link->key = settings.key;
    return true;
}

static bool read_or_copy(const char *path, const struct buffer *otherwise, struct buffer *out,
                         struct error *error)
{
    if (!path)
        buffer_append(out, buffer_text(otherwise));
    return !path || file_read(path, out, error);
}

static bool read_token_file(struct cluster_link *link, const char *path, struct error *error)
{
    AUTO_BUFFER token = {0};
    if (!file_read_text(path, &token, error))
        return false;
    if (!text_trim(buffer_text(&token)).size)
        return fail(error, "the token file %s is empty", path);
    use_token(link, buffer_text(&token));
    return true;
}

static bool read_files(struct cluster_link *link, struct error *error)
{
    const struct kubeconfig *config = link->config;
    AUTO_BUFFER certificate = {0};
    AUTO_BUFFER key = {0};
    struct error problem;
    /* As in client-go, a token that is written down stands in until its file can be read. */
    if (config->token_file && !read_token_file(link, config->token_file, &problem) &&
        !text_of(config->token).size)
        return fail(error, "%s", problem.message);
    return read_or_copy(config->certificate_file, &config->tls.certificate, &certificate, error) &&
           read_or_copy(config->key_file, &config->tls.key, &key, error) &&
           use_certificate(link, buffer_text(&certificate), buffer_text(&key), error);
}

static void on_plugin_done(void *context, const struct plugin_result *result)
{
    struct cluster_link *link = context;
    struct error error;
    link->plugin = NULL;
    link->pause = MIN(MAX(2 * link->pause, SECOND / 4), LONGEST_PAUSE);
    link->rests_until = loop_clock(link->loop)->now + link->pause;
    link->expiry = 0;
    if (result->problem) {
        string_replace(&link->failure, string_copy(result->problem));
    } else if (!use_certificate(link, text_of(result->certificate), text_of(result->key), &error)) {
        string_replace(&link->failure, string_format("the credential plugin: %s", error.message));
    } else {
        string_replace(&link->failure, NULL);
        use_token(link, text_of(result->token));
        link->expiry = result->expiry;
    }
    http_client_resume(link->http);
}

static bool is_open(void *context, const char **failure)
{
    struct cluster_link *link = context;
    const struct kubeconfig *config = link->config;
    struct error ignored; /* the last credentials stand while their files are being replaced */
    if (config->token_file || config->certificate_file)
        read_files(link, &ignored);
    if (!config->exec.arguments.count || time_wall() < link->expiry - EXPIRY_MARGIN)
        return true;
    if (!link->plugin && loop_clock(link->loop)->now < link->rests_until) {
        *failure = link->failure;
        return !link->failure;
    }
    if (!link->plugin)
        link->plugin = plugin_start(link->loop, config, on_plugin_done, link);
    return false;
}

static void sign(void *context, struct http_message *request)
{
    const struct cluster_link *link = context;
    if (link->authorization.size)
        http_add_header(request, "authorization", buffer_text(&link->authorization));
    VECTOR_EACH (header, &link->config->impersonation.headers)
        http_add_header(request, header->name, text_of(header->value));
}

static bool trust_forward_proxy(struct cluster_link *link, struct error *error)
{
    struct forward_proxy proxy = link->config->proxy;
    if (proxy.kind != FORWARD_PROXY_HTTPS)
        return true;
    /* As for kubectl, the cluster's authority vouches for the proxy too. */
    struct tls_client_settings settings = {.authority = link->config->tls.authority,
                                           .server_name = proxy.address.host,
                                           .insecure = link->config->tls.insecure,
                                           .is_http1_only = true};
    link->proxy_tls = tls_client_new(&settings, error);
    return link->proxy_tls != NULL;
}

struct cluster_link *cluster_link_new(struct loop *loop, const struct kubeconfig *config,
                                      struct error *error)
{
    static const struct http_gate gate = {is_open, sign};
    struct cluster_link *link = NEW(struct cluster_link);
    *link = (struct cluster_link){.loop = loop, .config = config};
    use_token(link, text_of(config->token));
    if (config->basic) {
        buffer_add(&link->authorization, "Basic ");
        base64_encode(&link->authorization, text_of(config->basic));
    }
    if (!read_files(link, error) || !trust_forward_proxy(link, error)) {
        cluster_link_free(link);
        return NULL;
    }
    link->http = http_client_new(loop, &config->address, link->tls);
    http_client_use_forward_proxy(link->http, &config->proxy, link->proxy_tls);
    http_client_use_gate(link->http, &gate, link);
    return link;
}

void cluster_link_free(struct cluster_link *link)
{
    if (!link)
        return;
    plugin_cancel(link->plugin);
    http_client_free(link->http);
    tls_context_free(link->tls);
    tls_context_free(link->proxy_tls);
    buffer_free(&link->certificate);
    buffer_free(&link->key);
    buffer_free(&link->authorization);
    free(link->failure);
    free(link);
}

struct http_stream *cluster_link_request(struct cluster_link *link, const char *method,
                                         const char *path)
{
    AUTO_FREE char *target = string_format("%s%s", link->config->prefix, path);
    return http_client_request(link->http, method, target);
}

bool cluster_link_note_status(struct cluster_link *link, int status)
{
    if (status / 100 == 2 && time_wall() < link->expiry - EXPIRY_MARGIN)
        link->pause = 0;
    if (status != 401)
        return false;
    link->expiry = 0;
    return link->config->exec.arguments.count || link->config->token_file;
}

bool cluster_link_is_signing_in(const struct cluster_link *link)
{
    return link->plugin != NULL;
}
