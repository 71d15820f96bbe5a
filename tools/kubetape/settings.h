/* What the command line says, and the options that several commands share. */
#pragma once

#include "common/base/options.h"
#include "explore/explorer.h"
#include "recorder/recorder.h"
#include "replay/server.h"

/* Its lists own their strings. Other strings point into the arguments of `main`. */
struct settings {
    struct command_line line;
    struct record_options record; /* the `tape` commands borrow its filter and its redaction */
    struct {
        const char *from, *until, *at, *name;
        bool shows_changes, salvages;
    } tape;
    struct server_options server; /* `test` borrows its run */
    struct {
        const char *path;
        struct yaml *documents; /* which the run's options point into */
        struct buffer unclaimed;
    } launcher;
    struct {
        string_list simulators, webhooks, ignored;
    } envtest;
    struct suite_options suite;
    struct explore_options explore;
    struct {
        const char *kubeconfig, *context;
        int64_t count;
    } remote;                       /* of a command that steers a running server */
    struct buffer client_authority; /* which the run's options point into */
    const char *output;
    bool prints_json, prints_tap;
};

struct settings settings_defaults(void);
void settings_free(struct settings *settings);

#define AT(member) offsetof(struct settings, member)

/* Into a `double` above 0, the same or 0 for "max", and `nanoseconds` above 0. */
option_reader read_factor, read_speed, read_length;

/* Into an `int`: the minor of a release that the tables have. */
option_reader read_api_version;

/* Into a `const struct role *`. */
option_reader read_role;

extern const struct option seed_option[]; /* without --api-version */
extern const struct option seed_options[], judge_options[], json_options[], plan_options[];
extern const struct option clock_options[], cluster_options[], launcher_options[];
