/* What is fuzzed. A target takes any bytes, and aborts if a promise is broken. It may keep files
 * only in the working folder, which is its own. */
#pragma once

#include "common/json/scan.h"

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_give_up(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void fuzz_give_up(const char *condition, const char *file, int line);

static inline bool is_json(struct text text)
{
    struct error error;
    return json_validate(&text, &error);
}

/* One serves all inputs, as making it takes longer than most of them. */
struct fakeapi *fuzz_server(void);

void fuzz_json(struct text input);
void fuzz_yaml(struct text input);
void fuzz_selector(struct text input);
void fuzz_quantity(struct text input);
void fuzz_fault(struct text input);
void fuzz_scenario(struct text input);
void fuzz_kubeconfig(struct text input);

void fuzz_cel(struct text input);
void fuzz_regex(struct text input);

void fuzz_request(struct text input);
void fuzz_protobuf(struct text input);
void fuzz_patch(struct text input);
void fuzz_normal(struct text input);

void fuzz_http(struct text input);
void fuzz_tunnel(struct text input);
void fuzz_cluster(struct text input);

void fuzz_launcher(struct text input);
void fuzz_workload(struct text input);
void fuzz_arguments(struct text input);
void fuzz_verdict(struct text input);
void fuzz_program(struct text input);
void fuzz_token(struct text input);

void fuzz_tape(struct text input);
void fuzz_records(struct text input);
void fuzz_import(struct text input);

/* libFuzzer's entries. $FUZZ_TARGET names the target. */
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
