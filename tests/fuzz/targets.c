#include "tests/fuzz/targets.h"

#include <stdio.h>

static const struct {
    const char *name; /* also that of its folder in the corpus */
    void (*run)(struct text input);
} targets[] = {
    {"cel", fuzz_cel},           {"regex", fuzz_regex},
    {"fault", fuzz_fault},       {"import", fuzz_import},
    {"json", fuzz_json},         {"kubeconfig", fuzz_kubeconfig},
    {"patch", fuzz_patch},       {"protobuf", fuzz_protobuf},
    {"quantity", fuzz_quantity}, {"records", fuzz_records},
    {"request", fuzz_request},   {"scenario", fuzz_scenario},
    {"selector", fuzz_selector}, {"tape", fuzz_tape},
    {"yaml", fuzz_yaml},         {"normal", fuzz_normal},
    {"http", fuzz_http},         {"tunnel", fuzz_tunnel},
    {"cluster", fuzz_cluster},   {"launcher", fuzz_launcher},
    {"workload", fuzz_workload}, {"arguments", fuzz_arguments},
    {"verdict", fuzz_verdict},   {"program", fuzz_program},
    {"token", fuzz_token},
};

static void (*chosen)(struct text input);

void fuzz_give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: broken: %s\n", file, line, condition);
    abort();
}

int LLVMFuzzerInitialize(UNUSED int *count, UNUSED char ***arguments)
{
    const char *name = getenv("FUZZ_TARGET");
    ARRAY_EACH (target, targets)
        if (name && string_equal(name, target->name))
            chosen = target->run;
    if (!chosen) {
        fputs("FUZZ_TARGET must name a target of tests/fuzz/targets.c\n", stderr);
        exit(2);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen((struct text){(const char *)data, size});
    return 0;
}
