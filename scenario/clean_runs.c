#include "scenario/clean_runs.h"

#include "common/base/random.h"
#include "common/json/write.h"
#include "common/os/child.h"
#include "common/os/file.h"
#include "common/os/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A worker's signals wait for an event loop, and there is none here. So it looks for one so often.
 */
enum { LOOK_MILLISECONDS = 50 };

struct clean_run {
    struct scenario *scenario;
    struct scenario_run_options options;
    pid_t process;
    int channel;
};

static void work(void *context, int channel)
{
    struct clean_run *run = context;
    struct comparing comparing = {.is_clean = true};
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    run->options.comparing = &comparing;
    struct verdict verdict = scenario_run(run->scenario, run->options);
    verdict_free(&verdict);
    dprintf(channel, "%s", buffer_string(&comparing.log));
    buffer_free(&comparing.log);
}

static char *log_of_problem(const char *problem)
{
    struct buffer log = {0};
    json_write(&log, "{'problem':%s}", problem);
    return buffer_take(&log);
}

/* Gives its log, which the caller frees. Once `*is_interrupted`, it ends the run. */
static char *finish(const struct clean_run *run, bool *is_interrupted)
{
    enum { CHUNK = 64 * 1024 };
    AUTO_BUFFER log = {0};
    for (ssize_t size = 1; size > 0 || (size < 0 && errno == EINTR);) {
        *is_interrupted |= interrupt_take() != 0;
        if (*is_interrupted)
            kill(run->process, SIGTERM);
        if (poll(&(struct pollfd){.fd = run->channel, .events = POLLIN}, 1, LOOK_MILLISECONDS) <= 0)
            continue;
        size = read(run->channel, buffer_reserve(&log, CHUNK), CHUNK);
        buffer_commit(&log, (size_t)MAX(size, 0));
    }
    bool is_whole = !child_wait(run->process, run->channel) && log.size;
    return is_whole ? buffer_take(&log) : log_of_problem("kubetape's own process for it failed");
}

static bool run_side_by_side(struct scenario *scenario, struct scenario_run_options options,
                             size_t count, string_list *logs)
{
    AUTO_FREE struct clean_run *runs = memory_allocate(count * sizeof *runs);
    size_t first = logs->count;
    for (size_t i = 0; i < count; i++) {
        struct error error;
        runs[i] = (struct clean_run){.scenario = scenario, .options = options};
        /* What a seed chooses, such as generated names, must vary between them. */
        runs[i].options.run.harness.api.seed = random_mix(options.run.harness.api.seed, first + i);
        runs[i].process = child_start(work, &runs[i], &runs[i].channel, &error);
        if (!runs[i].process)
            VECTOR_PUSH(logs, log_of_problem(error.message));
    }
    bool is_interrupted = false;
    for (size_t i = 0; i < count; i++)
        if (runs[i].process)
            VECTOR_PUSH(logs, finish(&runs[i], &is_interrupted));
    return !is_interrupted;
}

static bool run_missing(struct scenario *scenario, struct scenario_run_options options,
                        size_t count, string_list *logs)
{
    while (logs->count < count)
        if (!run_side_by_side(scenario, options, MIN(count - logs->count, MAX(options.jobs, 1)),
                              logs))
            return false;
    return true;
}

/* Keeping */

/* The caller frees it. */
static char *path_of(const struct scenario *scenario, const struct scenario_run_options *options,
                     const script *steps)
{
    nanoseconds deadline = scenario_run_deadline(scenario, options);
    bool is_patient = false;
    VECTOR_EACH (step, steps)
        is_patient |= (*step)->move == MOVE_LINGER || (*step)->move == MOVE_RELIST;
    uint64_t hash = random_mix(clean_script_hash(scenario, steps),
                               is_patient ? deadline : end_state_quiet(deadline));
    return string_format("%s/clean-%" PRIx64, options->clean_folder, hash);
}

static bool lock(int file, int how)
{
    while (flock(file, how | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (interrupt_take())
            return false;
        poll(NULL, 0, LOOK_MILLISECONDS);
    }
    return true;
}

static void read_kept(const char *path, string_list *logs)
{
    AUTO_BUFFER lines = {0};
    struct error missing;
    if (!file_read(path, &lines, &missing))
        return;
    string_list_free(logs);
    TEXT_EACH (line, buffer_text(&lines), '\n')
        VECTOR_PUSH(logs, text_copy(line));
}

/* What cannot be written is made again by the next to need it. So is a run that never came to a
 * rest, which may be the machine's fault. */
static void keep(const char *path, const string_list *logs)
{
    AUTO_BUFFER lines = {0};
    struct error ignored;
    VECTOR_EACH (log, logs)
        if (!json_is_empty(json_get(text_of(*log), "rests")))
            buffer_printf(&lines, "%s\n", *log);
    file_write(path, buffer_text(&lines), 0600, &ignored);
}

bool clean_runs_obtain(struct scenario *scenario, struct scenario_run_options options,
                       const script *steps, size_t count, string_list *logs)
{
    options.script = steps;
    options.limit = 0;
    options.notes_orders = false;
    options.on_step = NULL;
    options.run.on_real_time = NULL;
    options.run.harness.save = NULL;
    options.run.subject.log = "/dev/null";
    if (!options.clean_folder)
        return run_missing(scenario, options, count, logs);
    AUTO_FREE char *path = path_of(scenario, &options, steps);
    read_kept(path, logs);
    if (logs->count >= count)
        return true;
    AUTO_FREE char *lock_path = string_format("%s.lock", path);
    int file = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool ok = lock(file, LOCK_EX);
    if (ok)
        read_kept(path, logs);
    if (ok && logs->count < count) {
        ok = run_missing(scenario, options, count, logs);
        if (ok)
            keep(path, logs);
    }
    if (file >= 0)
        close(file);
    return ok;
}

char *clean_runs_explain_problem(const string_list *logs)
{
    VECTOR_EACH (log, logs) {
        AUTO_FREE char *problem = json_get_string(text_of(*log), "problem");
        if (*problem)
            return string_format("in a run without faults, %s", problem);
    }
    return NULL;
}
