#include "replay/harness/harness.h"

#include "common/kube/kubeconfig.h"
#include "common/os/terminal.h"
#include "replay/harness/saver.h"
#include "tape/tape.h"

#include <inttypes.h>

static void on_interrupt(void *context, int signal)
{
    struct harness *harness = context;
    harness->interruption = signal;
    loop_stop(harness->loop);
}

struct fault *harness_parse_fault(const struct harness *harness, const char *text,
                                  struct error *error)
{
    struct fault *fault = fault_parse(text, error);
    if (fault && fault->kind->needs_subject && !faults_can_restart(fakeapi_faults(harness->api))) {
        error_set(error, "there is no subject to restart; give a COMMAND after --");
        fault_free(fault);
        fault = NULL;
    }
    if (fault && fault->kind->needs_own_store && harness->options->is_proxy) {
        error_set(error, "it would have to write to the real cluster; use status code=409");
        fault_free(fault);
        fault = NULL;
    }
    if (!fault)
        error_prefix(error, "fault '%s'", text);
    return fault;
}

struct fault *harness_add_fault(struct harness *harness, const char *text, struct error *error)
{
    struct fault *fault = harness_parse_fault(harness, text, error);
    if (fault)
        faults_add(fakeapi_faults(harness->api), fault);
    return fault;
}

static bool check_outputs(const struct harness_options *options, struct error *error)
{
    if (options->kubeconfig_out &&
        !outfile_check_place(&kubeconfig_file, options->kubeconfig_out, error))
        return false;
    return !options->save || tape_check_new(options->save, error);
}

bool harness_open(struct harness *harness, const struct harness_options *options,
                  struct error *error)
{
    *harness = (struct harness){.options = options};
    if (!(harness->loop = loop_new(error)))
        return false;
    harness->clock = loop_clock(harness->loop);
    harness->api = fakeapi_new(harness->clock, options->api);
    harness->dialer =
        dialer_new(harness->loop, harness->api, &options->webhooks, &harness->skipper);
    return check_outputs(options, error) && auth_configure(harness->api, &options->auth, error) &&
           (harness->redactor = redactor_new(&options->redaction, error));
}

static void serve(void *context, struct http_stream *stream)
{
    struct harness *harness = context;
    if (!harness->intercept || !harness->intercept(harness->interceptor, stream))
        fakeapi_serve(harness->api, stream);
}

static bool prepare_tls(struct harness *harness, struct error *error)
{
    const struct harness_options *options = harness->options;
    const char *clients = options->auth.client_authority;
    if (options->certificate)
        harness->tls = tls_server_from(options->certificate, options->key, error);
    else
        harness->tls = tls_server_new(options->listen.host, &harness->authority, error);
    return harness->tls && (!clients || tls_server_ask_clients(harness->tls, clients, error));
}

bool harness_start(struct harness *harness, struct error *error)
{
    const struct harness_options *options = harness->options;
    struct address address = options->listen;
    loop_refresh(harness->loop);
    loop_on_interrupt(harness->loop, on_interrupt, harness);
    if (!prepare_tls(harness, error) ||
        !(harness->server =
              http_server_new(harness->loop, &address, harness->tls, serve, harness, error)))
        return false;
    if (text_in_list(text_of(address.host), ",0.0.0.0,::"))
        strcpy(address.host, "127.0.0.1"); /* NOLINT: it fits */
    AUTO_FREE char *host_and_port = address_format(&address);
    fakeapi_set_address(harness->api, host_and_port);
    harness->url = string_format("https://%s", host_and_port);
    if (options->save &&
        !(harness->saver = saver_new(harness->api, options->save, harness->redactor, error)))
        return false;
    if (options->webhook_certificates &&
        !webhook_server_certify(&harness->webhook_server, harness->api, harness->dialer,
                                options->webhook_certificates, error))
        return fail_within(error, "--webhook-certs");
    harness->simulation = simulation_start(harness->api, options->simulators);
    return !options->kubeconfig_out ||
           kubeconfig_write(options->kubeconfig_out, harness->url, buffer_text(&harness->authority),
                            fakeapi_token(harness->api, AUTHOR_CLIENT), error);
}

void harness_report_faults(const struct harness *harness)
{
    VECTOR_EACH (each, faults_all(fakeapi_faults(harness->api))) {
        const struct fault *fault = *each;
        terminal_tell("fault '%s' fired %" PRId64 " time%s%s", fault->text, fault->fired,
                      noun_ending(fault->fired),
                      fault->kind->is_out_of_contract ? " (out of contract)" : "");
        /* Only now is it sure that no definition will bring the resource. */
        struct error error;
        if (!fault->fired && !fault_check_resources(fault, fakeapi_catalog(harness->api), &error))
            terminal_tell("%s", error.message);
    }
}

void harness_stop(struct harness *harness)
{
    http_server_free(harness->server);
    harness->server = NULL;
}

bool harness_close(struct harness *harness, struct text verdict, struct error *error)
{
    harness_stop(harness);
    if (verdict.size)
        saver_note(harness->saver, "{'note':'verdict','verdict':%.*s}", TEXT_ARG(verdict));
    bool ok = !harness->saver || saver_close(harness->saver, error);
    redactor_free(harness->redactor);
    simulation_free(harness->simulation);
    fakeapi_free(harness->api);
    dialer_free(harness->dialer);
    webhook_server_free(&harness->webhook_server);
    tls_context_free(harness->tls);
    loop_free(harness->loop);
    buffer_free(&harness->authority);
    free(harness->url);
    return ok;
}
