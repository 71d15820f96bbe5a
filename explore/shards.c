#include "explore/shards.h"

#include "checks/verdict/verdict.h"
#include "common/os/file.h"
#include "explore/finding_files.h"
#include "explore/summary.h"
#include "report/index_page.h"
#include "scenario/suite/selection.h"

#include <stdio.h>
#include <unistd.h>

struct shard {
    char *path, *folder;
    struct buffer file;
    struct text json;
    int64_t number;
};
typedef VECTOR(struct shard) shard_list;

static void shard_list_free(shard_list *shards)
{
    VECTOR_EACH (shard, shards) {
        free(shard->path);
        free(shard->folder);
        buffer_free(&shard->file);
    }
    free(shards->items);
}

static bool is_exploration(const struct shard *shard)
{
    return json_kind(json_get(shard->json, "findings")) == JSON_ARRAY;
}

static bool locate(struct shard *shard, const char *word, struct error *error)
{
    if (!file_is_folder(word)) {
        shard->path = string_copy(word);
        shard->folder = path_beside(word, ".");
        return true;
    }
    AUTO_FREE char *other = string_format("%s/" RESULTS_FILE, word);
    shard->folder = string_copy(word);
    shard->path = string_format("%s/" SUMMARY_FILE, word);
    bool has_findings = access(shard->path, F_OK) == 0, has_results = access(other, F_OK) == 0;
    if (has_findings == has_results)
        return fail(error,
                    has_results ? "%s holds both " SUMMARY_FILE " and " RESULTS_FILE "; name one"
                                : "%s holds neither " SUMMARY_FILE " nor " RESULTS_FILE
                                  "; did that shard finish?",
                    word);
    if (has_results)
        string_replace(&shard->path, string_copy(other));
    return true;
}

static bool read_shard(struct shard *shard, const char *word, struct error *error)
{
    if (!locate(shard, word, error) || !file_read_text(shard->path, &shard->file, error))
        return false;
    shard->json = buffer_text(&shard->file);
    if (!json_validate(&shard->json, error))
        return fail_within(error, "%s", shard->path);
    shard->number = json_get_integer(shard->json, "shard", 0);
    bool has_results =
        is_exploration(shard) || json_kind(json_get(shard->json, "results")) == JSON_ARRAY;
    if (!has_results || shard->number < 1 ||
        shard->number > json_get_integer(shard->json, "shards", 0))
        return fail(error, "%s is not what `kubetape test` or `kubetape explore` writes",
                    shard->path);
    return true;
}

static bool check_together(const struct shard *one, const struct shard *other, struct error *error)
{
    if (is_exploration(one) != is_exploration(other))
        return fail(error, "%s and %s come from different commands", one->path, other->path);
    if (!text_equal(json_get(one->json, "shards"), json_get(other->json, "shards")))
        return fail(error, "%s and %s are of different numbers of shards", one->path, other->path);
    /* Explorations with different seeds have no run in common. */
    if (one->number == other->number &&
        text_equal(json_get(one->json, "seed"), json_get(other->json, "seed")))
        return fail(error, "%s and %s are both shard %lld", one->path, other->path,
                    (long long)one->number);
    return true;
}

static bool read_shards(const string_list *words, shard_list *shards, struct error *error)
{
    VECTOR_EACH (word, words) {
        VECTOR_PUSH(shards, (struct shard){0});
        struct shard *last = &shards->items[shards->count - 1];
        if (!read_shard(last, *word, error))
            return false;
        for (const struct shard *other = shards->items; other < last; other++)
            if (!check_together(other, last, error))
                return false;
    }
    return true;
}

static bool is_whole(const shard_list *shards, struct error *error)
{
    int64_t count = json_get_integer(shards->items[0].json, "shards", 0);
    for (int64_t number = 1; number <= count; number++) {
        bool is_there = false;
        VECTOR_EACH (shard, shards)
            is_there |= shard->number == number;
        if (!is_there)
            return fail(error, "shard %lld of %lld is missing", (long long)number,
                        (long long)count);
    }
    return true;
}

static bool read_findings(const struct suite_options *options, const shard_list *shards,
                          struct findings *findings, struct error *error)
{
    VECTOR_EACH (shard, shards)
        if (file_is_same(shard->folder, options->output))
            return fail(error, "%s is a shard's own folder; give another with -o", options->output);
    if (options->junit)
        return fail(error, "--junit is for the results of `kubetape test`");
    if (!summary_prepare_folder(options->output, error))
        return false;
    VECTOR_EACH (shard, shards)
        if (!summary_merge(findings, shard->json, shard->folder, error))
            return fail_within(error, "%s", shard->path);
    return true;
}

static enum outcome merge_findings(const struct suite_options *options, const shard_list *shards,
                                   bool is_cut_short, struct error *error)
{
    SCOPED(findings_free)
    struct findings findings = {.folder = options->output,
                                .on_replace = finding_files_remove,
                                .is_cut_short = is_cut_short};
    if (!read_findings(options, shards, &findings, error))
        return OUTCOME_BAD_INPUT;
    AUTO_BUFFER json = {0};
    summary_write_json(&findings, TEXT("\"shard\":1,\"shards\":1,"), &json);
    if (!summary_save(options->output, buffer_text(&json), error))
        return OUTCOME_BAD_INPUT;
    if (options->format == REPORT_JSON)
        fputs(json.data, stdout);
    else
        summary_print(&findings);
    return findings_outcome(&findings);
}

/* The files stay in the shard's folder, wherever that is now. */
static void repoint(struct trial *trial, const struct shard *shard)
{
    static const enum verdict_file kept[] = {FILE_TAPE, FILE_LOG, FILE_REPORT};
    AUTO_FREE char *stem = string_format("%s/%s", shard->folder, trial->scenario->name);
    ARRAY_EACH (which, kept) {
        char **named = &trial->verdict.files[*which];
        AUTO_FREE char *path = *named ? path_beside(stem, path_name(*named)) : NULL;
        if (path && access(path, F_OK) == 0)
            string_replace(named, string_copy(path));
    }
}

/* The runs of one scenario follow each other. */
static void add_trial(scenario_list *scenarios, trial_list *trials, const struct shard *shard,
                      struct text result)
{
    int64_t round = json_get_integer(result, "run", 1);
    if (round <= 1 || !scenarios->count) {
        VECTOR_PUSH(scenarios, NEW(struct scenario));
        *scenarios->items[scenarios->count - 1] = (struct scenario){
            json_get_string(result, "name"), .is_advisory = json_get_bool(result, "advisory")};
    } else if (!trials->items[trials->count - 1].round) {
        trials->items[trials->count - 1].round = 1;
    }
    struct trial trial = {scenarios->items[scenarios->count - 1], round > 1 ? (int)round : 0,
                          .expected = json_get_bool(result, "known") ? VERDICT_FAIL : VERDICT_PASS};
    if (json_get_bool(result, "knownInconclusive"))
        trial.expected = VERDICT_INCONCLUSIVE;
    verdict_read(result, &trial.verdict);
    repoint(&trial, shard);
    VECTOR_PUSH(trials, trial);
}

static bool check_verdicts(const struct shard *shard, struct error *error)
{
    JSON_ELEMENTS (each, json_get(shard->json, is_exploration(shard) ? "findings" : "results")) {
        struct text verdict = is_exploration(shard) ? json_get(each.value, "verdict") : each.value;
        AUTO_VERDICT whole = {0};
        if (verdict.size && !verdict_read(verdict, &whole))
            return fail(error, "%s holds a verdict that is not whole", shard->path);
    }
    return true;
}

static enum outcome merge_results(const struct suite_options *options, const shard_list *shards,
                                  const char *cut_short, struct error *error)
{
    if (options->junit && !results_prepare_junit(options->junit, error))
        return OUTCOME_BAD_INPUT;
    SCOPED(scenario_list_free) scenario_list scenarios = {0};
    trial_list trials = {0};
    struct score score = {&trials, .shard = 1, .shards = 1, .cut_short = cut_short};
    VECTOR_EACH (shard, shards) {
        score.duration = MAX(score.duration, verdict_read_seconds(shard->json, "seconds"));
        if (!score.cut_short && json_get_bool(shard->json, "cutShort"))
            score.cut_short = "a shard was interrupted";
        JSON_ELEMENTS (result, json_get(shard->json, "results"))
            add_trial(&scenarios, &trials, shard, result.value);
    }
    VECTOR_EACH (trial, &trials)
        if (options->format == REPORT_PLAIN)
            results_print_trial(trial);
    AUTO_BUFFER json = {0};
    results_write_json(&json, &score);
    index_page_save(options->output, buffer_text(&json));
    enum outcome outcome = results_report(score, options->format, options->junit, error);
    VECTOR_EACH (trial, &trials)
        verdict_free(&trial->verdict);
    free(trials.items);
    return outcome;
}

enum outcome shards_merge(const struct suite_options *options, struct error *error)
{
    SCOPED(shard_list_free) shard_list shards = {0};
    if (!read_shards(&options->words, &shards, error) || !shards.count)
        return OUTCOME_BAD_INPUT;
    VECTOR_EACH (shard, &shards)
        if (!check_verdicts(shard, error))
            return OUTCOME_BAD_INPUT;
    bool is_cut_short = !is_whole(&shards, error);
    if (is_exploration(shards.items))
        return merge_findings(options, &shards, is_cut_short, error);
    struct error lack = *error;
    return merge_results(options, &shards, is_cut_short ? lack.message : NULL, error);
}
