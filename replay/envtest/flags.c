#include "replay/envtest/flags.h"

#include "common/base/embedded.h"
#include "common/base/options.h"
#include "common/os/file.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

/* They tune, log or reach what the fake does not have. A word that ends in "-" is a prefix. */
#define HARMLESS_FLAGS                                                                             \
    "advertise-address,external-hostname,endpoint-reconciler-type,etcd-,storage-backend,"          \
    "storage-media-type,storage-initialization-timeout,watch-cache,watch-cache-sizes,"             \
    "default-watch-cache-size,delete-collection-workers,lease-reuse-duration-seconds,"             \
    "max-requests-inflight,max-mutating-requests-inflight,enable-priority-and-fairness,"           \
    "http2-max-streams-per-connection,livez-grace-period,shutdown-,permit-address-sharing,"        \
    "profiling,contention-profiling,v,vmodule,log-,logging-format,logtostderr,alsologtostderr,"    \
    "stderrthreshold,kubelet-,enable-aggregator-routing,proxy-client-,insecure-bind-address,"      \
    "service-account-extend-token-expiration"

/* Those that kube-apiserver runs unless it is told not to. */
#define USUAL_PLUGINS                                                                              \
    SWITCHED_PLUGINS ",NamespaceLifecycle,PersistentVolumeClaimResize," ABSENT_PLUGINS
/* The fake runs these or not, as it is told. */
#define SWITCHED_PLUGINS                                                                           \
    "ServiceAccount,TaintNodesByCondition,PodSecurity,ResourceQuota,MutatingAdmissionWebhook,"     \
    "ValidatingAdmissionWebhook,ValidatingAdmissionPolicy,LimitRanger,Priority,RuntimeClass,"      \
    "DefaultTolerationSeconds,DefaultStorageClass,DefaultIngressClass,"                            \
    "StorageObjectInUseProtection,CertificateApproval,CertificateSigning"
/* It never runs these. */
#define ABSENT_PLUGINS                                                                             \
    "CertificateSubjectRestriction,ClusterTrustBundleAttest,PodTopologyLabels,"                    \
    "MutatingAdmissionPolicy"

static bool is_ignored(const struct apiserver_flags *self, struct text name)
{
    VECTOR_EACH (word, self->ignored)
        if (text_is(name, *word))
            return true;
    return false;
}

/* Fails unless the user lets it pass. */
static bool refuse(const struct apiserver_flags *self, struct text name, const char *what,
                   struct error *error)
{
    if (is_ignored(self, name))
        return true;
    return fail(error,
                "kubetape does not support %s. If your tests can do without, say "
                "`kubetape envtest --ignore %.*s`",
                what, TEXT_ARG(name));
}

static bool parse_bool(struct text value, bool *truth, struct error *error)
{
    *truth = text_in_list(value, "true,True,TRUE,t,T,1");
    if (*truth || text_in_list(value, "false,False,FALSE,f,F,0"))
        return true;
    return fail(error, "\"%.*s\" is neither true nor false", TEXT_ARG(value));
}

/* Readers. The slot of each lies in `struct apiserver_flags`, and most have all of that. */

static bool read_file(void *slot, const char *path, struct error *error)
{
    buffer_free(slot);
    return !*path || file_read_lines(path, slot, error);
}

static bool read_another_file(void *slot, const char *path, struct error *error)
{
    AUTO_BUFFER contents = {0};
    bool ok = read_file(&contents, path, error);
    buffer_printf(slot, "%s\n", buffer_string(&contents));
    return ok;
}

static bool read_words(void *slot, const char *value, UNUSED struct error *error)
{
    if (*value) {
        buffer_separate(slot, ",");
        buffer_add(slot, value);
    }
    return true;
}

static struct harness_options *options_of(void *self)
{
    return ((struct apiserver_flags *)self)->options;
}

static bool read_host(void *self, const char *value, struct error *error)
{
    struct address *address = &options_of(self)->listen;
    struct in6_addr ignored;
    if (!ip_parse(value, &ignored))
        return fail(error, "\"%s\" is no IP address", value);
    snprintf(address->host, sizeof address->host, "%s", value);
    return true;
}

static bool read_port(void *self, const char *value, struct error *error)
{
    int64_t port;
    if (!text_to_integer(text_of(value), &port) || port < 1 || port > UINT16_MAX)
        return fail(error, "\"%s\" is no port", value);
    options_of(self)->listen.port = (int)port;
    return true;
}

static bool read_anonymous(void *self, const char *value, struct error *error)
{
    return parse_bool(text_of(value), &options_of(self)->auth.allows_anonymous, error);
}

static bool read_privileged(void *self, const char *value, struct error *error)
{
    bool is_allowed;
    bool ok = parse_bool(text_of(value), &is_allowed, error);
    options_of(self)->api.admission.forbids_privileged = !is_allowed;
    return ok;
}

static bool read_longest_life(void *self, const char *value, struct error *error)
{
    return option_duration(&options_of(self)->auth.longest_life, value, error);
}

/* None of these modes ever denies, so the most generous decides. */
static bool read_authorization(void *slot, const char *value, struct error *error)
{
    struct apiserver_flags *self = slot;
    struct auth_options *auth = &self->options->auth;
    if (!self->has_modes)
        auth->authorization = AUTHORIZE_NEVER;
    self->has_modes = true;
    TEXT_EACH (mode, text_of(value), ',') {
        AUTO_FREE char *what = string_format("the mode %.*s", TEXT_ARG(mode));
        if (text_is(mode, "AlwaysAllow"))
            auth->authorization = AUTHORIZE_ALWAYS;
        else if (text_is(mode, "RBAC") && auth->authorization == AUTHORIZE_NEVER)
            auth->authorization = AUTHORIZE_BY_RBAC;
        else if (text_is(mode, "Node"))
            auth->wants_node_authorizer = true;
        else if (!text_in_list(mode, "RBAC,AlwaysDeny") && !refuse(self, mode, what, error))
            return false;
    }
    return true;
}

static bool read_service_range(void *self, const char *value, struct error *error)
{
    enum { WIDEST = 12, NARROWEST = 29 };
    struct text rest = text_of(value);
    AUTO_FREE char *host = text_copy(text_cut(&rest, '/'));
    struct in_addr address;
    int64_t bits;
    if (strchr(value, ':'))
        return refuse(self, TEXT("service-cluster-ip-range"), "IPv6 Services", error);
    if (inet_pton(AF_INET, host, &address) != 1 || !text_to_integer(rest, &bits) || bits < WIDEST ||
        bits > NARROWEST)
        return fail(error, "\"%s\" is no network from /%d to /%d", value, WIDEST, NARROWEST);
    uint32_t size = 1U << (32 - bits);
    options_of(self)->api.admission.service_network =
        (struct network){ntohl(address.s_addr) & -size, size};
    return true;
}

/* What the table says of a gate in this release: "true", "false", or absent if none up to it has
 * the gate. One that an earlier release lists last has since been turned on for good. */
static struct text gate_default(struct text gate, int minor)
{
    struct text table = embedded_find("fixtures/api/gates.txt"), found = NO_TEXT;
    minor = table_take_nearest(&table, minor);
    TEXT_EACH (line, table, '\n') {
        struct text releases = text_cut(&line, ' ');
        if (!text_equal(text_cut(&line, ' '), gate))
            continue;
        if (releases_include(releases, minor))
            return line;
        if (releases_newest(releases) < minor)
            found = TEXT("true");
    }
    return found;
}

/* The fake behaves as with each gate at its default. */
static bool read_gates(void *self, const char *value, struct error *error)
{
    TEXT_EACH (setting, text_of(value), ',') {
        text_skip(&setting, "kube:");
        AUTO_FREE char *what = string_format("the feature gate %.*s", TEXT_ARG(setting));
        struct text gate = text_trim(text_cut(&setting, '='));
        bool is_on;
        if (!gate.size)
            continue;
        if (!parse_bool(text_trim(setting), &is_on, error))
            return fail_within(error, "%.*s", TEXT_ARG(gate));
        struct text usual = gate_default(gate, options_of(self)->api.minor);
        if (!text_is(usual, is_on ? "true" : "false") && !refuse(self, gate, what, error))
            return false;
    }
    return true;
}

#define AT(member) offsetof(struct apiserver_flags, member)

static const struct flag {
    const char *name;
    option_reader *read;
    size_t offset;
    const char *only; /* in place of a reader: the one value that the fake behaves as */
} flags[] = {
    {"allow-privileged", .read = read_privileged},
    {"anonymous-auth", .read = read_anonymous},
    {"api-audiences", read_words, .offset = AT(audiences)},
    {"authorization-mode", .read = read_authorization},
    {"bind-address", .read = read_host},
    {"cert-dir", option_string, .offset = AT(certificate_folder)},
    {"client-ca-file", read_file, .offset = AT(client_authority)},
    {"default-not-ready-toleration-seconds", .only = "300"},
    {"default-unreachable-toleration-seconds", .only = "300"},
    {"disable-admission-plugins", read_words, .offset = AT(disabled_plugins)},
    {"enable-admission-plugins", read_words, .offset = AT(enabled_plugins)},
    {"enable-garbage-collector", .only = "true"},
    {"etcd-prefix", option_string, .offset = AT(etcd_prefix)},
    {"etcd-servers", read_words, .offset = AT(etcd_servers)},
    {"feature-gates", .read = read_gates},
    {"h", option_flag, .offset = AT(wants_help)},
    {"help", option_flag, .offset = AT(wants_help)},
    {"insecure-port", .only = "0"},
    {"runtime-config", read_words, .offset = AT(runtime_config)},
    {"secure-port", .read = read_port},
    {"service-account-issuer", read_words, .offset = AT(issuers)},
    {"service-account-key-file", read_another_file, .offset = AT(verifying_keys)},
    {"service-account-lookup", .only = "true"},
    {"service-account-max-token-expiration", .read = read_longest_life},
    {"service-account-signing-key-file", read_file, .offset = AT(signing_key)},
    {"service-cluster-ip-range", .read = read_service_range},
    {"service-node-port-range", .only = "30000-32767"},
    {"tls-cert-file", read_file, .offset = AT(certificate)},
    {"tls-private-key-file", read_file, .offset = AT(key)},
    {"token-auth-file", read_file, .offset = AT(static_tokens)},
    {"version", option_flag, .offset = AT(wants_version)},
};

void apiserver_flags_list(struct buffer *out)
{
    ARRAY_EACH (flag, flags)
        if (flag->read && flag->name[1])
            buffer_printf(out, "  --%s\n", flag->name);
}

bool flags_take(const string_list *words, size_t *next, char **name, const char **value,
                struct error *error)
{
    *name = NULL;
    while (*next < words->count && !*words->items[*next]) /* envtest's templates leave such */
        ++*next;
    if (*next == words->count)
        return true;
    struct text word = text_of(words->items[*next]);
    ++*next;
    if (!text_skip(&word, "-"))
        return fail(error, "\"%s\" is no flag", word.data);
    text_skip(&word, "-");
    *name = text_copy(text_cut(&word, '='));
    for (char *letter = *name; (letter = strchr(letter, '_'));)
        *letter = '-';
    *value = word.data ? word.data : "true";
    if (!word.data && *next < words->count && !strchr("-", *words->items[*next])) {
        *value = words->items[*next];
        ++*next;
    }
    return true;
}

static bool read_flag(struct apiserver_flags *self, const char *name, const char *value,
                      struct error *error)
{
    if (is_ignored(self, text_of(name)))
        return true;
    ARRAY_EACH (flag, flags) {
        if (!string_equal(flag->name, name))
            continue;
        if (flag->read)
            return flag->read((char *)self + flag->offset, value, error);
        AUTO_FREE char *what = string_format("any value but %s", flag->only);
        return string_equal(value, flag->only) || refuse(self, text_of(name), what, error);
    }
    TEXT_EACH (word, TEXT(HARMLESS_FLAGS), ',')
        if (text_is(word, name) || (text_ends(word, "-") && !strncmp(name, word.data, word.size)))
            return true;
    return refuse(self, text_of(name), "this flag", error);
}

static bool settle_plugins(struct apiserver_flags *self, struct error *error)
{
    TEXT_EACH (plugin, buffer_text(&self->enabled_plugins), ',') {
        AUTO_FREE char *what = string_format("the admission plugin %.*s", TEXT_ARG(plugin));
        if (text_in_list(plugin, buffer_string(&self->disabled_plugins)))
            return fail(error, "%s is both enabled and disabled", what);
        bool is_run = text_in_list(plugin, USUAL_PLUGINS) && !text_in_list(plugin, ABSENT_PLUGINS);
        if (!is_run && !text_is(plugin, "AlwaysAdmit") && !refuse(self, plugin, what, error))
            return false;
    }
    TEXT_EACH (plugin, buffer_text(&self->disabled_plugins), ',') {
        AUTO_FREE char *what = string_format("disabling the plugin %.*s", TEXT_ARG(plugin));
        if (text_in_list(plugin, USUAL_PLUGINS) &&
            !text_in_list(plugin, SWITCHED_PLUGINS "," ABSENT_PLUGINS) &&
            !refuse(self, plugin, what, error))
            return false;
    }
    self->options->api.admission.disabled_plugins = buffer_string(&self->disabled_plugins);
    return true;
}

/* Without them the server makes its own, as kube-apiserver does. */
static bool find_certificate(struct apiserver_flags *self, struct error *error)
{
    if (self->certificate.size || !self->certificate_folder)
        return true;
    AUTO_FREE char *certificate = string_format("%s/apiserver.crt", self->certificate_folder);
    AUTO_FREE char *key = string_format("%s/apiserver.key", self->certificate_folder);
    if (access(certificate, F_OK) != 0)
        return true;
    return read_file(&self->certificate, certificate, error) && read_file(&self->key, key, error);
}

bool apiserver_flags_read(struct apiserver_flags *self, const string_list *words,
                          struct error *error)
{
    enum { USUAL_PORT = 6443 };
    struct harness_options *options = self->options;
    struct auth_options *auth = &options->auth;
    *auth = (struct auth_options){
        .authorization = AUTHORIZE_ALWAYS, .allows_anonymous = true, .skips_aggregation = true};
    options->listen.port = USUAL_PORT;
    options->api.admission.forbids_privileged = true;
    read_service_range(self, "10.0.0.0/24", error);
    for (size_t next = 1;;) {
        AUTO_FREE char *name = NULL;
        const char *value = NULL;
        if (!flags_take(words, &next, &name, &value, error))
            return false;
        if (!name)
            break;
        if (!read_flag(self, name, value, error))
            return fail_within(error, "--%s", name);
    }
    if (!settle_plugins(self, error) || !find_certificate(self, error))
        return false;
    auth->allows_anonymous &= auth->authorization != AUTHORIZE_ALWAYS; /* as in kube-apiserver */
    auth->client_authority = self->client_authority.data;
    auth->static_tokens = self->static_tokens.data;
    auth->signing_key = self->signing_key.data;
    auth->verifying_keys = self->verifying_keys.data;
    auth->issuers = self->issuers.data;
    auth->audiences = self->audiences.data;
    options->certificate = self->certificate.data;
    options->key = buffer_string(&self->key);
    return true;
}

bool apiserver_flags_switch_apis(const struct apiserver_flags *self, struct catalog *catalog,
                                 struct error *error)
{
    TEXT_EACH (setting, buffer_text(&self->runtime_config), ',') {
        AUTO_FREE char *what = string_format("the setting %.*s", TEXT_ARG(setting));
        struct text key = text_trim(text_cut(&setting, '='));
        bool is_on = true;
        if (setting.size && !parse_bool(text_trim(setting), &is_on, error))
            return fail_within(error, "--runtime-config: %.*s", TEXT_ARG(key));
        if (!catalog_switch(catalog, key, is_on) && !refuse(self, key, what, error))
            return fail_within(error, "--runtime-config");
    }
    return true;
}

void apiserver_flags_free(struct apiserver_flags *self)
{
    struct buffer *buffers[] = {&self->etcd_servers,    &self->runtime_config,
                                &self->certificate,     &self->key,
                                &self->issuers,         &self->client_authority,
                                &self->static_tokens,   &self->signing_key,
                                &self->audiences,       &self->verifying_keys,
                                &self->enabled_plugins, &self->disabled_plugins};
    ARRAY_EACH (buffer, buffers)
        buffer_free(*buffer);
}
