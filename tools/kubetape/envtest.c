/* The commands that stand in for envtest's programs. */
#include "replay/envtest/apiserver.h"
#include "replay/envtest/assets.h"
#include "replay/envtest/etcd.h"
#include "replay/envtest/parent.h"
#include "tools/kubetape/families.h"

#include <stdio.h>

static bool read_simulators(void *slot, const char *value, struct error *error)
{
    struct settings *settings = slot;
    VECTOR_PUSH(&settings->envtest.simulators, string_copy(value));
    return simulation_parse(value, &settings->server.run.harness.simulators, error);
}

static bool read_webhook(void *slot, const char *value, struct error *error)
{
    struct settings *settings = slot;
    VECTOR_PUSH(&settings->envtest.webhooks, string_copy(value));
    return webhook_mappings_add(&settings->server.run.harness.webhooks, value, error);
}

static bool read_ignored(void *slot, const char *value, UNUSED struct error *error)
{
    TEXT_EACH (name, text_of(value), ',') {
        text_skip(&name, "--");
        VECTOR_PUSH((string_list *)slot, text_copy(name));
    }
    return true;
}

static const struct option envtest_options[] = {
    {"api-version", 0, "1.NN", read_api_version, AT(server.run.harness.api.minor),
     "be this release (1.34)"},
    {"fault", 0, "FAULT", option_list, AT(server.run.harness.faults),
     "inject a fault (repeatable)"},
    {"simulate", 0, "PART,...", read_simulators, 0, "also play these parts of a cluster"},
    {"webhook", 0, "MAPPING|off", read_webhook, 0,
     "where to call a webhook, or not to (repeatable)"},
    {"ignore", 0, "NAME,...", read_ignored, AT(envtest.ignored),
     "pass over these flags, feature gates or plugins of kube-apiserver"},
    {"verbose", 'v', NULL, option_flag, AT(server.logs_requests),
     "log requests and faults on standard error"},
    {0},
};

static void forward(string_list *arguments, const char *option, const string_list *values)
{
    VECTOR_EACH (value, values)
        VECTOR_PUSH(arguments, string_format("--%s=%s", option, *value));
}

/* Here a mistake is seen at once, and not as a server that does not start. */
static bool check_faults(const string_list *faults, struct error *error)
{
    VECTOR_EACH (text, faults) {
        struct fault *fault = fault_parse(*text, error);
        bool ok = fault;
        if (fault && fault->kind->needs_subject)
            ok = fail(error, "kubetape does not start the tests, so it cannot restart them");
        fault_free(fault);
        if (!ok)
            return fail_within(error, "fault '%s'", *text);
    }
    return true;
}

static int envtest(struct settings *settings, struct error *error)
{
    struct harness_options *harness = &settings->server.run.harness;
    SCOPED(string_list_free) string_list arguments = {0};
    if (harness->api.minor != ANY_RELEASE)
        VECTOR_PUSH(&arguments, string_format("--api-version=1.%d", harness->api.minor));
    forward(&arguments, "fault", &harness->faults);
    forward(&arguments, "simulate", &settings->envtest.simulators);
    forward(&arguments, "webhook", &settings->envtest.webhooks);
    forward(&arguments, "ignore", &settings->envtest.ignored);
    if (settings->server.logs_requests)
        VECTOR_PUSH(&arguments, string_copy("--verbose"));
    if (!stand_in_read_environment(harness, error) || !check_faults(&harness->faults, error))
        return OUTCOME_BAD_INPUT;
    AUTO_FREE char *folder = assets_make(&arguments, error);
    if (!folder)
        return OUTCOME_INCONCLUSIVE;
    puts(folder);
    return OUTCOME_PASSED;
}

static int stand_in(struct settings *settings, struct error *error)
{
    const string_list *words = &settings->line.command;
    const char *program = words->count ? words->items[0] : "";
    if (!text_in_list(text_of(program), "kube-apiserver,etcd"))
        return refuse(error, "stand-in needs kube-apiserver or etcd after --");
    parent_share_errors();
    struct stand_in_options options = {&settings->server.run.harness, settings->envtest.ignored,
                                       settings->server.logs_requests};
    int code = string_equal(program, "etcd") ? etcd_stand_in(words, error)
                                             : apiserver_stand_in(&options, words, error);
    if (code != OUTCOME_PASSED)
        error_prefix(error, "%s", program);
    return code;
}

const struct subcommand envtest_commands[] = {
    {.name = "envtest",
     .summary = "Print a folder of stand-ins for envtest's programs.",
     .details = "Use it as KUBEBUILDER_ASSETS=$(kubetape envtest) go test ./... The stand-ins also "
                "inject the faults of KUBETAPE_FAULTS, with semicolons between them, and take "
                "their seed from KUBETAPE_SEED.",
     .example = "envtest --fault 'reorder window=200ms'",
     .run = envtest,
     .options = {envtest_options, plan_options}},
    {.name = "stand-in",
     .usage = "-- COMMAND...",
     .summary = "Be kube-apiserver or etcd, with that program's flags.",
     .details = "This is what the scripts of `kubetape envtest` run. It serves until a signal "
                "comes, or until the program that started it has gone.",
     .example = "stand-in -- kube-apiserver --version",
     .run = stand_in,
     .options = {envtest_options, plan_options}},
    {0},
};
