#include "replay/envtest/apiserver.h"

#include "common/os/terminal.h"
#include "replay/control/control.h"
#include "replay/envtest/etcd.h"
#include "replay/envtest/flags.h"
#include "replay/envtest/parent.h"

#include <inttypes.h>
#include <stdio.h>

/* Takes the text up to a semicolon or a line's end that is not in quotes. */
static struct text take_fault(struct text *rest)
{
    char quote = 0;
    size_t size = 0;
    for (; size < rest->size && (quote || !strchr(";\r\n", rest->data[size])); size++) {
        char letter = rest->data[size];
        if (letter == quote)
            quote = 0;
        else if (!quote && strchr("'\"", letter))
            quote = letter;
    }
    struct text fault = text_trim((struct text){rest->data, size});
    *rest = text_from(*rest, size + 1);
    return fault;
}

bool stand_in_read_environment(struct harness_options *options, struct error *error)
{
    for (struct text rest = text_of(getenv("KUBETAPE_FAULTS")); rest.size;) {
        struct text fault = take_fault(&rest);
        if (fault.size)
            VECTOR_PUSH(&options->faults, text_copy(fault));
    }
    struct text given = text_of(getenv("KUBETAPE_SEED"));
    int64_t seed = (int64_t)options->api.seed;
    if (given.size && (!text_to_integer(given, &seed) || seed < 0))
        return fail(error, "KUBETAPE_SEED is not a whole number from 0 to 2^63");
    options->api.seed = (uint64_t)seed;
    return true;
}

static void begin(void *api)
{
    faults_follow_real_time(fakeapi_faults(api), 0);
}

static int serve(struct run *run, bool logs_requests, struct error *error)
{
    struct harness *harness = &run->harness;
    load_bootstrap(harness->api);
    auth_publish(harness->api);
    struct control *control =
        control_new((struct control_parts){.harness = harness, .logs_requests = logs_requests});
    struct driver driver = {READY_AT_ONCE, NEVER, .begin = begin, .context = harness->api};
    int code = run_start(run, driver, error);
    if (code == OUTCOME_PASSED) {
        if (harness->options->faults.count)
            terminal_tell("injecting faults with KUBETAPE_SEED=%" PRIu64,
                          harness->options->api.seed);
        struct parent_watch parent;
        parent_watch_start(&parent, harness->loop);
        run_serve(run);
        parent_watch_stop(&parent);
        harness_report_faults(harness);
    }
    run_release(run);
    control_free(control);
    return code;
}

static int act(struct run *run, const struct apiserver_flags *flags, bool logs_requests,
               struct error *error)
{
    struct catalog *catalog = fakeapi_catalog(run->harness.api);
    if (!apiserver_flags_switch_apis(flags, catalog, error))
        return OUTCOME_BAD_INPUT;
    if (flags->wants_version) {
        printf("Kubernetes %s\n", catalog->version);
        return OUTCOME_PASSED;
    }
    if (!etcd_claim(buffer_string(&flags->etcd_servers), flags->etcd_prefix, error))
        return OUTCOME_BAD_INPUT;
    return serve(run, logs_requests, error);
}

int apiserver_stand_in(const struct stand_in_options *options, const string_list *words,
                       struct error *error)
{
    struct harness_options *harness = options->harness;
    if (harness->api.minor == ANY_RELEASE)
        harness->api.minor = USUAL_RELEASE;
    SCOPED(apiserver_flags_free)
    struct apiserver_flags flags = {.options = harness, .ignored = &options->ignored};
    if (!apiserver_flags_read(&flags, words, error) || !stand_in_read_environment(harness, error))
        return OUTCOME_BAD_INPUT;
    if (flags.wants_help) {
        AUTO_BUFFER list = {0};
        apiserver_flags_list(&list);
        printf("kubetape's stand-in for kube-apiserver honours:\n%s", list.data);
        return OUTCOME_PASSED;
    }
    struct run run;
    int code = run_open(&run, &(struct run_options){.harness = *harness}, error);
    if (code == OUTCOME_PASSED)
        code = act(&run, &flags, options->logs_requests, error);
    run_close(&run, NULL, error);
    return code;
}
