#include "explore/finding_files.h"

#include "checks/verdict/explanation.h"
#include "common/os/file.h"
#include "explore/plan_yaml.h"
#include "replay/subject/log.h"
#include "report/report.h"
#include "scenario/suite/worker.h"

#include <dirent.h>
#include <inttypes.h>

/* Each scenario that explore writes says this of itself. */
#define FINDING_ORIGIN "Found by kubetape explore"

static bool is_found_scenario(UNUSED const char *path, struct text head)
{
    return text_contains(head, FINDING_ORIGIN);
}

static const struct outfile_kind found_scenario_file = {"a scenario that explore wrote", 0600,
                                                        is_found_scenario};

static const struct {
    enum verdict_file which;
    const char *extension;
    const struct outfile_kind *kind;
} files[] = {{FILE_SCENARIO, "yaml", &found_scenario_file},
             {FILE_REPORT, "html", &report_file},
             {FILE_TAPE, "tape", &run_tape_file},
             {FILE_LOG, "log", &log_file}};

/* No finding has a name yet, so it checks each file that is named as one could be. */
static bool check_files_in(const char *folder, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = string_format("%s/%s", folder, entry->d_name);
        struct text extension = text_of(entry->d_name), name = text_cut(&extension, '.');
        struct signature signature;
        struct error ignored;
        ARRAY_EACH (file, files)
            if (ok && text_is(extension, file->extension) &&
                signature_parse(name, &signature, &ignored))
                ok = outfile_check(file->kind, path, error);
    }
    free(entries);
    return ok;
}

bool finding_files_prepare(const char *folder, struct error *error)
{
    AUTO_FREE char *unconfirmed = string_format("%s/unconfirmed", folder);
    AUTO_FREE char *healed = string_format("%s/healed", folder);
    return folder_create(folder, error) && check_files_in(folder, error) &&
           check_files_in(healed, error) && check_files_in(unconfirmed, error);
}

static const char *subfolder_of(const struct finding *finding)
{
    if (finding->status == FINDING_HEALED)
        return "healed/";
    return finding->status == FINDING_UNCONFIRMED ? "unconfirmed/" : "";
}

/* The caller frees it. */
static char *finding_path(const struct findings *findings, const struct finding *finding,
                          const char *extension)
{
    AUTO_FREE char *name = finding_title(finding);
    return string_format("%s/%s%s.%s", findings->folder, subfolder_of(finding), name, extension);
}

bool finding_files_gather(const struct findings *findings, struct finding *finding,
                          const char *from, struct error *error)
{
    ARRAY_EACH (file, files) {
        char **named = &finding->verdict.files[file->which];
        if (!*named)
            continue;
        AUTO_FREE char *source =
            from ? string_format("%s/%s%s", from, subfolder_of(finding), path_name(*named))
                 : string_copy(*named);
        AUTO_FREE char *path = finding_path(findings, finding, file->extension);
        AUTO_FREE char *folder = path_beside(path, ".");
        AUTO_BUFFER contents = {0};
        if (!file_read(source, &contents, error) || !folder_create(folder, error) ||
            !outfile_write(file->kind, path, buffer_text(&contents), error))
            return false;
        string_replace(named, string_copy(path));
    }
    return true;
}

void finding_write_scenario(const struct finding *finding, const struct plan *plan,
                            const struct scenario_run_options *options, bool is_interrupted,
                            struct buffer *yaml)
{
    AUTO_FREE char *gist = verdict_gist(&finding->verdict);
    buffer_printf(yaml,
                  "about: |\n  %s\n  " FINDING_ORIGIN " with seed %" PRIu64 ", in run %" PRId64 ".",
                  gist, options->run.harness.api.seed, finding->run);
    AUTO_FREE char *healing = finding_healing(finding);
    if (finding->real_time == REAL_TIME_PASSED)
        buffer_add(yaml, " It did not fail on real time.");
    else if (finding->status == FINDING_UNCONFIRMED)
        buffer_add(yaml,
                   is_interrupted ? " It was not confirmed in time." : " It did not fail again.");
    else if (finding->tries)
        buffer_printf(yaml, " It failed %" PRId64 " of %" PRId64 " runs.", finding->failed,
                      finding->tries);
    if (healing)
        buffer_printf(yaml, "\n  %s", healing);
    if (finding->verdict.is_out_of_contract)
        buffer_add(yaml, "\n  It is out of contract: a fault does what no real apiserver does.");
    buffer_put(yaml, '\n');
    if (signature_is_slow(&finding->signature) &&
        options->run.judge.deadline >= JUDGE_DEFAULTS.deadline)
        buffer_add(yaml, "tags: [slow]\n");
    if (options->run.judge.deadline != JUDGE_DEFAULTS.deadline)
        buffer_printf(yaml, "deadline: %s\n", duration_format(options->run.judge.deadline).text);
    plan_write(plan, yaml);
}

bool finding_files_save(const struct findings *findings, struct finding *finding, struct text yaml,
                        struct error *error)
{
    AUTO_FREE char *path = finding_path(findings, finding, "yaml");
    AUTO_FREE char *folder = path_beside(path, ".");
    if (!folder_create(folder, error) || !outfile_write(&found_scenario_file, path, yaml, error) ||
        !finding_files_gather(findings, finding, NULL, error))
        return false;
    string_replace(&finding->verdict.files[FILE_SCENARIO], string_copy(path));
    return true;
}

void finding_files_remove(const struct findings *findings, const struct finding *finding)
{
    ARRAY_EACH (file, files) {
        AUTO_FREE char *path = finding_path(findings, finding, file->extension);
        outfile_remove(file->kind, path);
    }
}
