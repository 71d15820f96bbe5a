/* Every option of the command line, and where it goes. */
#pragma once

#include "common/options.h"
#include "recorder/recorder.h"
#include "replay/run.h"
#include "replay/suite/runner.h"

struct settings {
    struct command_line line;
    struct record_options record;
    struct run_options run; /* `test` borrows its stage and its judge */
    struct suite_options suite;
    const char *output;
    bool prints_json, prints_tap;
};

struct settings settings_defaults(void);
void settings_free(struct settings *settings);

extern const struct option serve_options[], server_options[], seed_options[], record_options[],
    replay_options[], judge_options[], test_options[], json_options[], output_options[];
