#include "common/kube/kubeconfig.h"

#include "common/encoding.h"
#include "common/file.h"
#include "common/yaml.h"

#include <unistd.h>

struct source {
    char *path;
    struct buffer json;
};
typedef VECTOR(struct source) sources;

/* A cluster, user or context, and the file that its relative paths start from. */
struct entry {
    const char *path;
    struct text json;
};

static void sources_free(sources *files)
{
    VECTOR_EACH (file, files) {
        free(file->path);
        buffer_free(&file->json);
    }
    free(files->items);
}

static bool keep_document(void *context, struct text json, struct error *error)
{
    struct buffer *kept = context;
    if (json_kind(json) != JSON_OBJECT)
        return fail(error, "this is no kubeconfig: it should be a mapping");
    if (!kept->size)
        buffer_append(kept, json);
    return true;
}

static bool add_source(sources *files, const char *path, struct error *error)
{
    AUTO_BUFFER text = {0};
    VECTOR_PUSH(files, (struct source){.path = string_copy(path)});
    struct buffer *json = &files->items[files->count - 1].json;
    return file_read_text(path, &text, error) &&
           yaml_each_document(path, buffer_text(&text), keep_document, json, error);
}

static bool find_sources(sources *files, const char *path, struct error *error)
{
    if (path)
        return add_source(files, path, error);
    const char *listed = getenv("KUBECONFIG"), *home = getenv("HOME");
    AUTO_FREE char *usual = string_format("%s/.kube/config", home ? home : "");
    const char *candidates = listed && *listed ? listed : usual;
    TEXT_EACH (part, text_of(candidates), ':') {
        AUTO_FREE char *candidate = text_copy(part);
        if (access(candidate, F_OK) == 0 && !add_source(files, candidate, error))
            return false;
    }
    return files->count ||
           fail(error, "there is no kubeconfig at %s; name one with --kubeconfig", candidates);
}

/* The first file that has the name wins. */
static bool find_entry(const sources *files, const char *what, const char *name,
                       struct entry *entry, struct error *error)
{
    AUTO_FREE char *list = string_format("%ss", what);
    AUTO_BUFFER known = {0};
    VECTOR_EACH (file, files) {
        JSON_ELEMENTS (item, json_get(buffer_text(&file->json), list)) {
            AUTO_FREE char *item_name = json_get_string(item.value, "name");
            if (string_equal(item_name, name)) {
                *entry = (struct entry){file->path, json_get(item.value, what)};
                return true;
            }
            buffer_printf(&known, "%s,", item_name);
        }
    }
    error_unknown(error, what, text_of(name), buffer_string(&known));
    return fail_within(error, "%s", files->items[0].path);
}

/* From KEY-data, or else from the file that KEY names. */
static bool read_pem(struct entry entry, const char *key, struct buffer *out, struct error *error)
{
    AUTO_FREE char *data_key = string_format("%s-data", key);
    AUTO_FREE char *data = json_get_string(entry.json, data_key);
    AUTO_FREE char *name = json_get_string(entry.json, key);
    AUTO_FREE char *path = path_beside(entry.path, name);
    if (*data)
        return base64_decode(out, text_of(data)) ||
               fail(error, "%s: %s is not base64", entry.path, data_key);
    return !*name || file_read(path, out, error) || fail_within(error, "%s: %s", entry.path, key);
}

static bool refuse_unsupported(struct entry entry, const char *keys, const char *advice,
                               struct error *error)
{
    JSON_MEMBERS (member, entry.json)
        if (text_in_list(member.key, keys) && !text_in_list(member.value, "null,\"\""))
            return fail(error, "%s: \"%.*s\" is not supported; %s", entry.path,
                        TEXT_ARG(member.key), advice);
    return true;
}

bool kubeconfig_set_server(struct kubeconfig *config, const char *url, struct error *error)
{
    config->server = string_copy(url);
    struct text rest = text_of(config->server);
    config->uses_tls = !text_skip(&rest, "http://");
    text_skip(&rest, "https://");
    struct text authority = text_cut(&rest, '/');
    if (!address_parse(authority, config->uses_tls ? 443 : 80, &config->address, error) ||
        !config->address.host[0])
        return fail(error, "the server \"%s\" is not a URL such as https://HOST:6443", url);
    while (text_ends(rest, "/"))
        rest.size--;
    config->prefix = string_format("%s%.*s", rest.size ? "/" : "", TEXT_ARG(rest));
    return true;
}

static bool read_cluster(struct entry cluster, struct kubeconfig *config, struct error *error)
{
    AUTO_FREE char *url = json_get_string(cluster.json, "server");
    if (!kubeconfig_set_server(config, url, error))
        return fail_within(error, "%s", cluster.path);
    config->tls.insecure = json_get_bool(cluster.json, "insecure-skip-tls-verify");
    config->tls.server_name = json_get_string(cluster.json, "tls-server-name");
    if (!*config->tls.server_name)
        string_replace(&config->tls.server_name, string_copy(config->address.host));
    return refuse_unsupported(cluster, "proxy-url", "go through `kubectl proxy`", error) &&
           read_pem(cluster, "certificate-authority", &config->tls.authority, error);
}

static bool read_user(struct entry user, struct kubeconfig *config, struct error *error)
{
    config->token = json_get_string(user.json, "token");
    AUTO_FREE char *token_file = json_get_string(user.json, "tokenFile");
    if (*token_file)
        config->token_file = path_beside(user.path, token_file);
    return refuse_unsupported(user, "exec,auth-provider,username,as",
                              "use a token or a client certificate, or go through `kubectl proxy`",
                              error) &&
           read_pem(user, "client-certificate", &config->tls.certificate, error) &&
           read_pem(user, "client-key", &config->tls.key, error);
}

bool kubeconfig_load(const char *path, const char *context_name, struct kubeconfig *config,
                     struct error *error)
{
    *config = (struct kubeconfig){0};
    SCOPED(sources_free) sources files = {0};
    if (!find_sources(&files, path, error))
        return false;
    AUTO_FREE char *chosen = string_copy(context_name);
    VECTOR_EACH (file, &files)
        if (!*chosen)
            string_replace(&chosen, json_get_string(buffer_text(&file->json), "current-context"));
    if (!*chosen)
        return fail(error, "%s has no current-context; choose one with --context",
                    files.items[0].path);
    struct entry context, cluster, user = {.path = ""};
    if (!find_entry(&files, "context", chosen, &context, error))
        return false;
    AUTO_FREE char *cluster_name = json_get_string(context.json, "cluster");
    AUTO_FREE char *user_name = json_get_string(context.json, "user");
    return find_entry(&files, "cluster", cluster_name, &cluster, error) &&
           (!*user_name || find_entry(&files, "user", user_name, &user, error)) &&
           read_cluster(cluster, config, error) && read_user(user, config, error);
}

void kubeconfig_free(struct kubeconfig *config)
{
    free(config->server);
    free(config->prefix);
    free(config->token);
    free(config->token_file);
    free(config->tls.server_name);
    buffer_free(&config->tls.authority);
    buffer_free(&config->tls.certificate);
    buffer_free(&config->tls.key);
}

bool kubeconfig_write(const char *path, const char *server, struct text authority,
                      const char *token, struct error *error)
{
    AUTO_BUFFER encoded = {0};
    AUTO_BUFFER text = {0};
    base64_encode(&encoded, authority);
    buffer_printf(&text,
                  "apiVersion: v1\n"
                  "kind: Config\n"
                  "current-context: kubetape\n"
                  "contexts:\n"
                  "- name: kubetape\n"
                  "  context: {cluster: kubetape, user: kubetape}\n"
                  "clusters:\n"
                  "- name: kubetape\n"
                  "  cluster:\n"
                  "    server: \"%s\"\n"
                  "    certificate-authority-data: %s\n"
                  "users:\n"
                  "- name: kubetape\n"
                  "  user:\n"
                  "    token: \"%s\"\n",
                  server, buffer_string(&encoded), token);
    return file_write(path, buffer_text(&text), 0600, error);
}
