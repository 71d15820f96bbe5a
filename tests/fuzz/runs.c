/* Targets for what sets a run up, and for what it leaves. */
#include "common/os/file.h"
#include "explore/signature.h"
#include "explore/sweep/workload_file.h"
#include "fakeapi/auth/jwt.h"
#include "fakeapi/simulate/simulation.h"
#include "replay/clock/shift.h"
#include "replay/envtest/flags.h"
#include "tape/redaction/parts.h"
#include "tests/fuzz/targets.h"
#include "tools/kubetape/launcher_file.h"

static const char *as_file(struct text input)
{
    struct error error;
    REQUIRE(file_write("input.yaml", input, 0600, &error));
    return "input.yaml";
}

void fuzz_launcher(struct text input)
{
    struct error error = {""};
    SCOPED(settings_free) struct settings settings = settings_defaults();
    settings.launcher.path = as_file(input);
    REQUIRE(launcher_file_apply(&settings, &error) || *error.message);
}

void fuzz_workload(struct text input)
{
    struct error error = {""};
    AUTO_PLAN plan = {0};
    nanoseconds deadline = 0;
    REQUIRE(workload_read(as_file(input), &plan, &deadline, &error) || *error.message);
}

static void read_value(const char *word)
{
    struct error error;
    struct address address;
    address_parse(text_of(word), 443, &address, &error);
    SCOPED(redaction_path_free) struct redaction_path path = {0};
    redaction_path_parse(word, &path, &error);
    struct signature signature;
    if (signature_parse(text_of(word), &signature, &error))
        free(signature_name(&signature, true));
    unsigned simulators = 0;
    simulation_parse(word, &simulators, &error);
}

/* A word on each line. They are read as kubetape's options, and as kube-apiserver's flags. */
void fuzz_arguments(struct text input)
{
    SCOPED(string_list_free) string_list words = {0};
    TEXT_EACH (line, input, '\n') {
        VECTOR_PUSH(&words, text_copy(line));
        read_value(words.items[words.count - 1]);
    }
    if (!words.count)
        return;
    struct error error = {""};
    SCOPED(settings_free) struct settings theirs = settings_defaults();
    theirs.server.run.harness.api.minor = USUAL_RELEASE;
    SCOPED(apiserver_flags_free)
    struct apiserver_flags flags = {.options = &theirs.server.run.harness,
                                    .ignored = &theirs.envtest.ignored};
    REQUIRE(apiserver_flags_read(&flags, &words, &error) || *error.message);

    const struct option *const tables[] = {seed_options,    judge_options,    clock_options,
                                           cluster_options, launcher_options, NULL};
    SCOPED(settings_free) struct settings ours = settings_defaults();
    VECTOR_PUSH(&words, NULL);
    options_parse(tables, words.items + 1, &ours, &ours.line, &error);
}

/* What has been read is written so that it reads the same. */
void fuzz_verdict(struct text input)
{
    struct error error;
    AUTO_VERDICT first = {0}, second = {0};
    if (!json_validate(&input, &error) || !verdict_read(input, &first))
        return;
    AUTO_BUFFER once = {0}, twice = {0};
    verdict_write(&once, &first);
    REQUIRE(is_json(buffer_text(&once)) && verdict_read(buffer_text(&once), &second));
    verdict_write(&twice, &second);
    REQUIRE(first.failures.count == second.failures.count);
    REQUIRE(verdict_exit_code(&first) == verdict_exit_code(&second));
}

/* A subject's file, which is searched for the sections of a Go program. */
void fuzz_program(struct text input)
{
    REQUIRE(!shift_suits(as_file(input)) || text_starts(input, "\177ELF"));
}

/* As a token, which no key of ours has signed; as its claims; and as a file of keys. */
void fuzz_token(struct text input)
{
    static struct jwt_keys ours;
    AUTO_BUFFER token = {0}, claims = {0}, forged = {0};
    jwt_sign(&ours, input, &token);
    REQUIRE(!jwt_verify(&ours, buffer_text(&token), &claims) || is_json(buffer_text(&claims)));
    REQUIRE(!jwt_verify(&ours, input, &forged));
    struct error error = {""};
    AUTO_FREE char *pem = text_copy(input);
    SCOPED(jwt_keys_free) struct jwt_keys read = {0};
    REQUIRE(jwt_keys_read(&read, NULL, pem, &error) || *error.message);
}
