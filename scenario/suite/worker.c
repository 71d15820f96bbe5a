#include "scenario/suite/worker.h"

#include "checks/verdict/verdict.h"
#include "common/os/child.h"
#include "common/os/file.h"
#include "common/os/terminal.h"
#include "replay/subject/log.h"
#include "report/report.h"
#include "scenario/trial.h"
#include "tape/tape.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Whether its verdict is a scenario's. One that `--save` wrote names its own tape. */
static bool has_scenario_verdict(struct tape_reader *reader)
{
    struct error ignored;
    for (struct record record; tape_read(reader, &record, &ignored) == TAPE_RECORD;)
        if (record.type == RECORD_NOTE && text_is(json_get_word(record.json, "note"), "verdict"))
            return !json_get(record.json, "verdict.tape").size;
    return false;
}

/* Any other tape may be all that there is of an incident. */
static bool is_run_tape(const char *path, UNUSED struct text head)
{
    struct error ignored;
    struct tape_reader *reader = tape_open(path, &ignored);
    if (!reader)
        return false;
    struct text header = buffer_text(&tape_facts(reader)->header);
    bool is_run = text_is(json_get_word(header, "source"), "run") &&
                  !json_get_bool(header, "cut") && has_scenario_verdict(reader);
    tape_reader_free(reader);
    return is_run;
}

const struct outfile_kind run_tape_file = {"the tape of a scenario's run", 0600, is_run_tape};

/* What a trial leaves unless it passes. */
static const struct artifact {
    enum verdict_file file;
    const char *extension;
    const struct outfile_kind *kind;
} artifacts[] = {
    {FILE_REPORT, "html", &report_file},
    {FILE_TAPE, "tape", &run_tape_file},
    {FILE_LOG, "log", &log_file},
};

static void tell_step(void *channel, size_t number)
{
    dprintf(*(int *)channel, "step %zu\n", number);
}

static void tell_real_time(void *channel)
{
    dprintf(*(int *)channel, "real\n");
}

static char *result_path(const char *output, const struct trial *trial, const char *extension)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", output, trial->scenario->name);
    if (trial->round)
        buffer_printf(&path, "-%d", trial->round);
    buffer_printf(&path, ".%s", extension);
    return buffer_take(&path);
}

bool worker_check_output(const struct trial *trial, const char *output, struct error *error)
{
    ARRAY_EACH (artifact, artifacts) {
        AUTO_FREE char *path = result_path(output, trial, artifact->extension);
        if (!outfile_check(artifact->kind, path, error))
            return false;
    }
    return true;
}

static bool leaves_files(const struct trial *trial)
{
    return verdict_exit_code(&trial->verdict) != OUTCOME_PASSED;
}

/* Copies the file into the output folder and notes that in the verdict. After a pass it removes
 * what an earlier run left there, which would mislead. */
static void keep(const struct artifact *artifact, const char *drafts, const char *output,
                 struct trial *trial)
{
    AUTO_FREE char *draft = string_format("%s/run.%s", drafts, artifact->extension);
    AUTO_FREE char *path = result_path(output, trial, artifact->extension);
    AUTO_FREE char *folder = path_beside(path, ".");
    AUTO_BUFFER contents = {0};
    struct error error;
    if (!leaves_files(trial))
        outfile_remove(artifact->kind, path);
    else if (access(draft, F_OK) != 0)
        return;
    else if (file_read(draft, &contents, &error) && folder_create(folder, &error) &&
             outfile_write(artifact->kind, path, buffer_text(&contents), &error))
        trial->verdict.files[artifact->file] = string_copy(path);
    else
        terminal_tell("%s", error.message);
}

static void draft_report(const char *drafts, const char *tape, const struct verdict *verdict)
{
    AUTO_FREE char *page = string_format("%s/run.html", drafts);
    AUTO_BUFFER json = {0};
    struct error error;
    verdict_write(&json, verdict);
    if (!report_write(tape, buffer_text(&json), page, &error))
        terminal_tell("%s", error.message);
}

struct job {
    struct trial *trial;
    struct scenario_run_options options;
    const char *output;
};

static void work(void *context, int channel)
{
    const struct job *job = context;
    struct trial *trial = job->trial;
    struct scenario_run_options options = job->options;
    const char *output = job->output;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    struct error error;
    AUTO_FREE char *folder = folder_create_temporary(&error);
    if (folder) {
        AUTO_FREE char *tape = string_format("%s/run.tape", folder);
        AUTO_FREE char *log = string_format("%s/run.log", folder);
        options.run.harness.save = output ? tape : NULL;
        options.run.subject.log = log;
        options.on_step = tell_step;
        options.run.on_real_time = tell_real_time;
        options.run.context = &channel;
        trial->verdict = trial_run(trial->scenario, options);
        if (output) {
            if (leaves_files(trial) && access(tape, F_OK) == 0)
                draft_report(folder, tape, &trial->verdict);
            ARRAY_EACH (artifact, artifacts)
                keep(artifact, folder, output, trial);
        }
        folder_remove(folder);
    } else {
        trial->verdict =
            verdict_without_run(trial->scenario->name, VERDICT_INCONCLUSIVE, error.message);
    }
    AUTO_BUFFER json = {0};
    verdict_write(&json, &trial->verdict);
    dprintf(channel, "%s\n", json.data);
}

bool worker_start(struct worker *worker, struct trial *trial, struct scenario_run_options options,
                  const char *output, struct error *error)
{
    struct job job = {.trial = trial, .options = options, .output = output};
    *worker = (struct worker){.trial = trial,
                              .started = time_monotonic(),
                              .skips = options.run.harness.clock == CLOCK_CHOICE_SKIP};
    worker->process = child_start(work, &job, &worker->channel, error);
    return worker->process != 0;
}

void worker_cancel(struct worker *worker)
{
    if (!worker->is_cancelled)
        kill(worker->process, SIGTERM);
    worker->is_cancelled = true;
}

static void reap(struct worker *worker)
{
    struct trial *trial = worker->trial;
    int status = child_wait(worker->process, worker->channel);
    buffer_free(&worker->unread);
    if (status || !trial->verdict.name) {
        AUTO_FREE char *how = process_describe(status);
        AUTO_FREE char *reason = string_format("kubetape's own process for this scenario %s", how);
        verdict_free(&trial->verdict);
        trial->verdict = verdict_without_run(trial->scenario->name, VERDICT_INCONCLUSIVE, reason);
    }
}

bool worker_listen(struct worker *worker)
{
    enum { CHUNK = 16 * 1024 };
    struct buffer *unread = &worker->unread;
    ssize_t size = read(worker->channel, buffer_reserve(unread, CHUNK), CHUNK);
    buffer_commit(unread, (size_t)MAX(size, 0));
    for (;;) {
        struct text rest = buffer_text(unread), line = text_cut(&rest, '\n');
        int64_t step;
        if (!rest.data)
            break;
        if (text_skip(&line, "step ") && text_to_integer(line, &step))
            worker->step = (size_t)step;
        else if (text_is(line, "real"))
            worker->skips = false;
        else
            verdict_read(line, &worker->trial->verdict);
        buffer_consume(unread, unread->size - rest.size);
    }
    if (size > 0 || (size < 0 && errno == EINTR))
        return true;
    reap(worker);
    return false;
}
