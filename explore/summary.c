#include "explore/summary.h"

#include "checks/verdict/explanation.h"
#include "common/os/file.h"
#include "common/os/outfile.h"
#include "common/os/terminal.h"
#include "explore/finding_files.h"
#include "report/index_page.h"

#include <stdio.h>

static const char *const statuses[] = {"confirmed", "known", "unconfirmed", "healed"};

static bool is_summary(UNUSED const char *path, struct text head)
{
    return text_starts(head, "{") && text_contains(head, "\"cutShort\"") &&
           text_contains(head, "\"findings\"");
}

static const struct outfile_kind summary_file = {"the results of explore", 0644, is_summary};

bool summary_prepare_folder(const char *folder, struct error *error)
{
    AUTO_FREE char *path = string_format("%s/" SUMMARY_FILE, folder);
    return finding_files_prepare(folder, error) && outfile_check_place(&summary_file, path, error);
}

bool summary_save(const char *folder, struct text json, struct error *error)
{
    AUTO_FREE char *path = string_format("%s/" SUMMARY_FILE, folder);
    index_page_save(folder, json);
    return outfile_write(&summary_file, path, json, error);
}

static void write_finding(const struct finding *finding, struct buffer *out)
{
    AUTO_FREE char *name = finding_name(finding);
    AUTO_FREE char *full_name = signature_name(&finding->signature, true);
    json_comma(out);
    json_write(out, "{'name':%s,'fullName':%s,", name, full_name);
    json_write(out, "'status':%s,'sightings':%lld,'run':%lld,'foundAfter':%f",
               statuses[finding->status], (long long)finding->occurrences, (long long)finding->run,
               finding->found);
    if (finding->status == FINDING_CONFIRMED)
        json_write(out, ",'writtenAfter':%f,'steps':%lld,'failed':%lld,'tries':%lld",
                   finding->written, (long long)finding->steps, (long long)finding->failed,
                   (long long)finding->tries);
    if (finding->real_time != REAL_TIME_UNTRIED)
        json_write(out, ",'failedOnRealTime':%.*s",
                   TEXT_ARG(json_truth(finding->real_time == REAL_TIME_FAILED)));
    if (finding->healed_after)
        json_write(out, ",'healedAfter':%f", time_seconds(finding->healed_after));
    if (finding->unhealed_after)
        json_write(out, ",'unhealedAfter':%f", time_seconds(finding->unhealed_after));
    if (finding->verdict.name) {
        json_write(out, ",'verdict':");
        verdict_write(out, &finding->verdict);
    }
    buffer_put(out, '}');
}

void summary_write_json(const struct findings *findings, struct text head, struct buffer *out)
{
    json_write(out,
               "{%.*s'outcome':%s,'seconds':%f,'cutShort':%.*s,'orders':%lld,"
               "'runs':{'passed':%lld,'failed':%lld,'inconclusive':%lld},",
               TEXT_ARG(head), verdict_outcome_name(findings_outcome(findings)), findings->seconds,
               TEXT_ARG(json_truth(findings->is_cut_short)), (long long)findings->orders,
               (long long)findings->passed, (long long)findings->failed,
               (long long)findings->inconclusive);
    if (findings->inconclusive_reason)
        json_write(out, "'reason':%s,", findings->inconclusive_reason);
    coverage_write(&findings->coverage, out);
    json_write(out, "'findings':[");
    VECTOR_EACH (finding, &findings->all)
        write_finding(finding, out);
    buffer_add(out, "]}\n");
}

static void print_finding(const struct finding *finding)
{
    static const char *const words[] = {"FAIL", "KNOWN", "UNCONFIRMED", "HEALED"};
    bool is_confirmed = finding->status == FINDING_CONFIRMED;
    AUTO_FREE char *name = finding_title(finding);
    terminal_print_coloured(is_confirmed ? COLOUR_RED : COLOUR_YELLOW, words[finding->status]);
    printf(" %s (", name);
    if (is_confirmed)
        printf("%lld step%s, ", (long long)finding->steps, noun_ending(finding->steps));
    if (is_confirmed && finding->tries)
        printf("fails %lld of %lld runs; ", (long long)finding->failed, (long long)finding->tries);
    else if (is_confirmed)
        printf("interrupted while shrinking; ");
    if (finding->real_time != REAL_TIME_UNTRIED)
        printf("%s on real time; ", finding->real_time == REAL_TIME_FAILED ? "also" : "not");
    printf("seen %lld time%s", (long long)finding->occurrences, noun_ending(finding->occurrences));
    if (finding->occurrences)
        printf(", first in run %lld", (long long)finding->run);
    AUTO_BUFFER lines = {0};
    AUTO_FREE char *healing = finding_healing(finding);
    if (healing)
        buffer_printf(&lines, "  %s\n", healing);
    if (finding->status != FINDING_KNOWN)
        verdict_explain(&lines, &finding->verdict);
    printf(")\n%s", buffer_string(&lines));
}

void summary_print(const struct findings *findings)
{
    for (enum finding_status status = 0; status < COUNT(statuses); status++)
        VECTOR_EACH (finding, &findings->all)
            if (finding->status == status)
                print_finding(finding);
    int64_t runs = findings_runs(findings);
    int64_t confirmed = findings_count(findings, FINDING_CONFIRMED);
    if (findings->all.count)
        putchar('\n');
    coverage_print(&findings->coverage);
    printf("%lld finding%s", (long long)confirmed, noun_ending(confirmed));
    for (enum finding_status status = FINDING_KNOWN; status < COUNT(statuses); status++)
        if (findings_count(findings, status))
            printf(", %lld %s", (long long)findings_count(findings, status), statuses[status]);
    printf(" in %lld run%s (%lld passed, %lld failed, %lld inconclusive) and %.1fs\n",
           (long long)runs, noun_ending(runs), (long long)findings->passed,
           (long long)findings->failed, (long long)findings->inconclusive, findings->seconds);
    if (findings->inconclusive_reason)
        terminal_print("The first inconclusive run: %s", findings->inconclusive_reason);
    if (findings_outcome(findings) == OUTCOME_INCONCLUSIVE)
        printf("INCONCLUSIVE: %s\n", findings_why_inconclusive(findings));
}

static double seconds_at(struct text json, const char *key)
{
    return time_seconds(verdict_read_seconds(json, key));
}

static bool merge_finding(struct findings *findings, struct text json, const char *from,
                          struct error *error)
{
    struct finding finding = {.status = FINDING_UNCONFIRMED,
                              .occurrences = json_get_integer(json, "sightings", 0),
                              .run = json_get_integer(json, "run", 0),
                              .found = seconds_at(json, "foundAfter"),
                              .written = seconds_at(json, "writtenAfter"),
                              .steps = json_get_integer(json, "steps", 0),
                              .failed = json_get_integer(json, "failed", 0),
                              .tries = json_get_integer(json, "tries", 0),
                              .healed_after = verdict_read_seconds(json, "healedAfter"),
                              .unhealed_after = verdict_read_seconds(json, "unhealedAfter")};
    if (json_get(json, "failedOnRealTime").size)
        finding.real_time =
            json_get_bool(json, "failedOnRealTime") ? REAL_TIME_FAILED : REAL_TIME_PASSED;
    for (enum finding_status status = 0; status < COUNT(statuses); status++)
        if (text_is(json_get_word(json, "status"), statuses[status]))
            finding.status = status;
    struct text name = json_get_word(json, "fullName");
    if (!signature_parse(name.size ? name : json_get_word(json, "name"), &finding.signature, error))
        return false;
    if (json_kind(json_get(json, "verdict")) == JSON_OBJECT)
        verdict_read(json_get(json, "verdict"), &finding.verdict);
    struct finding *kept = findings_add(findings, &finding);
    return !kept || finding_files_gather(findings, kept, from, error);
}

bool summary_merge(struct findings *findings, struct text json, const char *from,
                   struct error *error)
{
    findings->passed += json_get_integer(json, "runs.passed", 0);
    findings->failed += json_get_integer(json, "runs.failed", 0);
    findings->inconclusive += json_get_integer(json, "runs.inconclusive", 0);
    /* Shards run at the same time, and see many of the same orders. */
    findings->orders = MAX(findings->orders, json_get_integer(json, "orders", 0));
    findings->seconds = MAX(findings->seconds, seconds_at(json, "seconds"));
    coverage_merge(&findings->coverage, json);
    findings->is_cut_short |= json_get_bool(json, "cutShort");
    if (!findings->inconclusive_reason && json_get_word(json, "reason").size)
        findings->inconclusive_reason = json_get_string(json, "reason");
    JSON_ELEMENTS (finding, json_get(json, "findings"))
        if (!merge_finding(findings, finding.value, from, error))
            return false;
    return true;
}
