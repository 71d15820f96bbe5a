#include "common/kube/kubeconfig.h"

#include "common/base/encoding.h"
#include "common/json/repeats.h"
#include "common/json/yaml.h"
#include "common/os/file.h"

#include <unistd.h>

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"
#define EXEC_GROUP "client.authentication.k8s.io/"

struct source {
    char *path;
    struct buffer json;
    bool has_surplus; /* a later document, or a key's earlier value, which `json` lacks */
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

/* A value of the wrong type, such as a token that YAML reads as a number, must not count as none.
 */
static bool check_types(struct text value, struct error *error)
{
    static const struct {
        enum json_kind kind;
        const char *what, *keys;
    } types[] = {
        {JSON_STRING, "a string, in quotes if need be",
         "current-context,name,value,server,tls-server-name,proxy-url,certificate-authority,"
         "certificate-authority-data,client-certificate,client-certificate-data,client-key,"
         "client-key-data,token,tokenFile,username,password,as,as-uid,command,interactiveMode"},
        {JSON_BOOL, "true or false", "insecure-skip-tls-verify,provideClusterInfo"},
        {JSON_ARRAY, "a list", "clusters,users,contexts,args,env,as-groups"},
        {JSON_OBJECT, "a mapping", "context,exec,auth-provider,as-user-extra"},
    };
    for (struct json_cursor at =
             json_open(value, json_kind(value) == JSON_ARRAY ? JSON_ARRAY : JSON_OBJECT);
         json_next(&at);) {
        ARRAY_EACH (type, types)
            if (text_in_list(at.key, type->keys) && json_kind(at.value) != type->kind &&
                json_kind(at.value) != JSON_NULL)
                return fail(error, "\"%.*s\" must be %s", TEXT_ARG(at.key), type->what);
        JSON_ELEMENTS (word, text_in_list(at.key, "args,as-groups") ? at.value : NO_TEXT)
            if (json_kind(word.value) != JSON_STRING)
                return fail(error, "%.*s in \"%.*s\" must be in quotes", TEXT_ARG(word.value),
                            TEXT_ARG(at.key));
        bool is_read =
            !at.in_object ||
            text_in_list(at.key, "clusters,cluster,users,user,contexts,context,exec,env");
        if (is_read && !check_types(at.value, error))
            return false;
    }
    return true;
}

/* As kubectl, it reads only the first document, and the last value of a key that is repeated. */
static bool keep_document(void *context, struct text json, struct error *error)
{
    struct source *source = context;
    if (source->json.size) {
        source->has_surplus = true;
        return true;
    }
    if (json_kind(json) != JSON_OBJECT)
        return fail(error, "this is no kubeconfig: it should be a mapping");
    json_drop_repeats(&source->json, json);
    source->has_surplus = source->json.size < json.size;
    return check_types(buffer_text(&source->json), error);
}

static bool add_source(sources *files, const char *path, struct error *error)
{
    AUTO_BUFFER text = {0};
    VECTOR_PUSH(files, (struct source){.path = string_copy(path)});
    struct source *source = &files->items[files->count - 1];
    return file_read_text(path, &text, error) &&
           yaml_each_document(path, buffer_text(&text), keep_document, source, error);
}

static bool is_in_pod(void)
{
    return text_of(getenv("KUBERNETES_SERVICE_HOST")).size &&
           text_of(getenv("KUBERNETES_SERVICE_PORT")).size;
}

/* Stands in for a kubeconfig, in the folder of the pod's token. */
static void add_service_account(sources *files)
{
    const char *folder = getenv("KUBETAPE_SERVICE_ACCOUNT");
    const char *host = getenv("KUBERNETES_SERVICE_HOST");
    bool is_ipv6 = text_contains(text_of(host), ":");
    AUTO_FREE char *server = string_format("https://%s%s%s:%s", is_ipv6 ? "[" : "", host,
                                           is_ipv6 ? "]" : "", getenv("KUBERNETES_SERVICE_PORT"));
    struct source source = {.path = string_format("%s/", folder ? folder : SERVICE_ACCOUNT)};
    json_write(
        &source.json,
        "{'current-context':'in-cluster',"
        "'contexts':[{'name':'in-cluster','context':{'cluster':'it','user':'pod'}}],"
        "'clusters':[{'name':'it','cluster':{'server':%s,'certificate-authority':'ca.crt'}}],"
        "'users':[{'name':'pod','user':{'tokenFile':'token'}}]}",
        server);
    VECTOR_PUSH(files, source);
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
    if (!files->count && is_in_pod())
        add_service_account(files);
    if (!files->count)
        return fail(error, "there is no kubeconfig at %s; name one with --kubeconfig", candidates);
    return true;
}

/* The first file that has the name wins. */
static bool find_entry(const sources *files, const char *what, const char *name,
                       struct entry *entry, struct error *error)
{
    AUTO_FREE char *list = string_format("%ss", what);
    AUTO_BUFFER known = {0};
    bool is_found = false;
    VECTOR_EACH (file, files) {
        JSON_ELEMENTS (item, json_get(buffer_text(&file->json), list)) {
            AUTO_FREE char *item_name = json_get_string(item.value, "name");
            buffer_printf(&known, "%s,", item_name);
            if (!string_equal(item_name, name))
                continue;
            if (is_found)
                return fail(error, "%s: the %s \"%s\" is there twice", file->path, what, name);
            *entry = (struct entry){file->path, json_get(item.value, what)};
            is_found = true;
        }
        if (is_found)
            return true;
    }
    error_unknown(error, what, text_of(name), buffer_string(&known));
    return fail_within(error, "%s", files->items[0].path);
}

/* NULL if the entry names none. The caller frees it. */
static char *path_of(struct entry entry, const char *key)
{
    AUTO_FREE char *name = json_get_string(entry.json, key);
    return *name ? path_beside(entry.path, name) : NULL;
}

/* From KEY-data, or else from the file that KEY names, which `*path` then is. */
static bool read_pem(struct entry entry, const char *key, struct buffer *out, char **path,
                     struct error *error)
{
    AUTO_FREE char *data_key = string_format("%s-data", key);
    AUTO_FREE char *data = json_get_string(entry.json, data_key);
    if (*data) {
        if (!base64_decode(out, text_of(data)))
            return fail(error, "%s: %s is not base64", entry.path, data_key);
        return true;
    }
    *path = path_of(entry, key);
    if (*path && !file_read(*path, out, error))
        return fail_within(error, "%s: %s", entry.path, key);
    return true;
}

bool kubeconfig_set_server(struct kubeconfig *config, const char *url, struct error *error)
{
    config->server = string_copy(url);
    struct text rest = text_of(config->server);
    rest.size = strcspn(rest.data, "?#"); /* client-go, too, drops a query and a fragment */
    config->uses_tls = !text_skip_caseless(&rest, "http://");
    text_skip_caseless(&rest, "https://");
    struct text authority = text_cut(&rest, '/');
    if (text_ends(authority, ":") ||
        !address_parse(authority, config->uses_tls ? 443 : 80, &config->address, error) ||
        !config->address.host[0] || strpbrk(config->address.host, " @"))
        return fail(error, "the server \"%s\" is not a URL such as https://HOST:6443", url);
    while (text_ends(rest, "/"))
        rest.size--;
    config->prefix = string_format("%s%.*s", rest.size ? "/" : "", TEXT_ARG(rest));
    return true;
}

/* As a certificate has it. Go's crypto/x509 takes a last dot, and brackets round an address. */
static char *bare_name(struct text name)
{
    if (text_ends(name, ".") && name.size > 1)
        name.size--;
    if (text_ends(name, "]") && text_skip(&name, "["))
        name.size--;
    return text_copy(name);
}

static bool read_cluster(struct entry cluster, struct kubeconfig *config, struct error *error)
{
    AUTO_FREE char *url = json_get_string(cluster.json, "server");
    if (!kubeconfig_set_server(config, url, error))
        return fail_within(error, "%s", cluster.path);
    config->tls.insecure = json_get_bool(cluster.json, "insecure-skip-tls-verify");
    config->tls_server_name = json_get_string(cluster.json, "tls-server-name");
    config->tls.server_name = bare_name(
        text_of(*config->tls_server_name ? config->tls_server_name : config->address.host));
    config->proxy_url = json_get_string(cluster.json, "proxy-url");
    if (*config->proxy_url &&
        !forward_proxy_parse(text_of(config->proxy_url), &config->proxy, error))
        return fail_within(error, "%s: proxy-url", cluster.path);
    if (!*config->proxy_url &&
        !forward_proxy_from_environment(&config->address, config->uses_tls, &config->proxy, error))
        return false;
    AUTO_FREE char *path = NULL;
    if (!read_pem(cluster, "certificate-authority", &config->tls.authority, &path, error))
        return false;
    if (config->tls.insecure && config->tls.authority.size)
        return fail(error,
                    "%s: a certificate authority and insecure-skip-tls-verify exclude each other",
                    cluster.path);
    return true;
}

static bool read_exec(struct entry user, struct entry cluster, struct kubeconfig_exec *exec,
                      struct error *error)
{
    struct text json = json_get(user.json, "exec");
    exec->api_version = json_get_string(json, "apiVersion");
    exec->interactive_mode = json_get_string(json, "interactiveMode");
    exec->install_hint = json_get_string(json, "installHint");
    if (!text_in_list(text_of(exec->api_version), EXEC_GROUP "v1," EXEC_GROUP "v1beta1"))
        return fail(error, "its apiVersion must be " EXEC_GROUP "v1 or v1beta1");
    if (*exec->interactive_mode &&
        !text_in_list(text_of(exec->interactive_mode), "Never,IfAvailable,Always"))
        return fail(error, "its interactiveMode must be Never, IfAvailable or Always");
    AUTO_FREE char *command = json_get_string(json, "command");
    if (!*command)
        return fail(error, "it has no command");
    VECTOR_PUSH(&exec->arguments,
                strchr(command, '/') ? path_beside(user.path, command) : string_copy(command));
    JSON_ELEMENTS (argument, json_get(json, "args"))
        VECTOR_PUSH(&exec->arguments, json_get_string(argument.value, ""));
    VECTOR_PUSH(&exec->arguments, NULL);
    JSON_ELEMENTS (variable, json_get(json, "env")) {
        AUTO_FREE char *name = json_get_string(variable.value, "name");
        AUTO_FREE char *value = json_get_string(variable.value, "value");
        VECTOR_PUSH(&exec->environment, string_format("%s=%s", name, value));
    }
    struct text own = json_get(
        json_find(json_get(cluster.json, "extensions"), "name", EXEC_GROUP "exec"), "extension");
    if (json_get_bool(json, "provideClusterInfo"))
        exec->cluster_config = text_copy(own.size ? own : TEXT("null"));
    return true;
}

static void impersonate(struct http_message *message, const char *header, struct text value)
{
    AUTO_FREE char *string = json_get_string(value, "");
    if (*string)
        http_add_header(message, header, text_of(string));
}

static void read_impersonation(struct text user, struct http_message *message)
{
    impersonate(message, "impersonate-user", json_get(user, "as"));
    impersonate(message, "impersonate-uid", json_get(user, "as-uid"));
    JSON_ELEMENTS (group, json_get(user, "as-groups"))
        impersonate(message, "impersonate-group", group.value);
    JSON_MEMBERS (extra, json_get(user, "as-user-extra")) {
        AUTO_BUFFER header = {0};
        buffer_add(&header, "impersonate-extra-");
        url_encode(&header, extra.key);
        JSON_ELEMENTS (value, extra.value)
            impersonate(message, header.data, value.value);
    }
}

static bool read_user(struct entry user, struct entry cluster, struct kubeconfig *config,
                      struct error *error)
{
    /* kubectl sends no credentials in the clear, and neither do we. */
    if (!config->uses_tls)
        return true;
    if (!json_is_empty(json_get(user.json, "auth-provider")))
        return fail(error,
                    "%s: auth-provider is deprecated, and kubetape lacks it; use your provider's "
                    "exec plugin, or go through `kubectl proxy`",
                    user.path);
    config->token = json_get_string(user.json, "token");
    config->token_file = path_of(user, "tokenFile");
    bool has_token = *config->token || config->token_file;
    AUTO_FREE char *name = json_get_string(user.json, "username");
    AUTO_FREE char *password = json_get_string(user.json, "password");
    if (*name && has_token)
        return fail(error, "%s: a user may have a token or a password, but not both", user.path);
    config->basic = *name ? string_format("%s:%s", name, password) : NULL;
    read_impersonation(user.json, &config->impersonation);
    struct tls_client_settings *tls = &config->tls;
    if (!read_pem(user, "client-certificate", &tls->certificate, &config->certificate_file, error))
        return false;
    /* kubectl passes over a key that has no certificate. */
    if ((tls->certificate.size || config->certificate_file) &&
        !read_pem(user, "client-key", &tls->key, &config->key_file, error))
        return false;
    /* Credentials that are written down come before a plugin. */
    if (has_token || config->basic || tls->certificate.size ||
        json_kind(json_get(user.json, "exec")) != JSON_OBJECT)
        return true;
    if (!read_exec(user, cluster, &config->exec, error))
        return fail_within(error, "%s: exec", user.path);
    return true;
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
    if (files.count == 1 && !files.items[0].json.size)
        return fail(error, "%s is empty", files.items[0].path);
    if (!*chosen)
        return fail(error, "%s has no current-context; choose one with --context",
                    files.items[0].path);
    struct entry context, cluster, user = {.path = ""};
    if (!find_entry(&files, "context", chosen, &context, error))
        return false;
    AUTO_FREE char *cluster_name = json_get_string(context.json, "cluster");
    AUTO_FREE char *user_name = json_get_string(context.json, "user");
    if (json_kind(json_get(context.json, "user")) > JSON_NULL &&
        !json_get_word(context.json, "user").data)
        return fail(error,
                    "%s: the user of the context \"%s\" must be a name, in quotes if need be",
                    context.path, chosen);
    return find_entry(&files, "cluster", cluster_name, &cluster, error) &&
           (!*user_name || find_entry(&files, "user", user_name, &user, error)) &&
           read_cluster(cluster, config, error) && read_user(user, cluster, config, error);
}

void kubeconfig_free(struct kubeconfig *config)
{
    free(config->server);
    free(config->prefix);
    free(config->token);
    free(config->proxy_url);
    free(config->tls_server_name);
    free(config->basic);
    free(config->token_file);
    free(config->certificate_file);
    free(config->key_file);
    string_list_free(&config->exec.arguments);
    string_list_free(&config->exec.environment);
    free(config->exec.api_version);
    free(config->exec.interactive_mode);
    free(config->exec.install_hint);
    free(config->exec.cluster_config);
    http_message_free(&config->impersonation);
    free(config->tls.server_name);
    buffer_free(&config->tls.authority);
    buffer_free(&config->tls.certificate);
    buffer_free(&config->tls.key);
}

/* The one cluster, user or context of a kubeconfig, if it has our name. */
static struct text only_entry(struct text config, const char *what)
{
    AUTO_FREE char *list = string_format("%ss", what);
    struct text only = NO_TEXT;
    JSON_ELEMENTS (item, json_get(config, list)) {
        if (only.size || !text_is(json_get_word(item.value, "name"), "kubetape"))
            return NO_TEXT;
        only = item.value;
    }
    return json_get(only, what);
}

static bool has_our_authority(struct text cluster)
{
    AUTO_BUFFER pem = {0};
    AUTO_BUFFER der = {0};
    if (!base64_decode(&pem, json_get_word(cluster, "certificate-authority-data")))
        return false;
    struct text rest = buffer_text(&pem);
    return text_skip(&rest, "-----BEGIN CERTIFICATE-----") &&
           base64_decode(&der, text_cut(&rest, '-')) &&
           text_contains(buffer_text(&der), "kubetape authority");
}

/* By meaning, since kubectl spells the whole file anew when it sets a namespace. A real cluster's
 * entries may be named as ours are, but its authority is not. */
static bool is_our_kubeconfig(const char *path, struct text head)
{
    SCOPED(sources_free) sources files = {0};
    struct error ignored;
    if (!text_contains(head, "certificate-authority-data") || !add_source(&files, path, &ignored))
        return false;
    struct text config = buffer_text(&files.items[0].json);
    return !files.items[0].has_surplus && only_entry(config, "context").size &&
           only_entry(config, "user").size && has_our_authority(only_entry(config, "cluster"));
}

const struct outfile_kind kubeconfig_file = {"a kubeconfig with only what kubetape wrote", 0600,
                                             is_our_kubeconfig};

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
    return outfile_write(&kubeconfig_file, path, buffer_text(&text), error);
}
