#include "explore/findings.h"

#include "checks/verdict/explanation.h"
#include "common/os/file.h"
#include "common/os/terminal.h"
#include "replay/subject/log.h"
#include "report/report.h"
#include "scenario/suite/worker.h"

#include <dirent.h>
#include <stdio.h>

static const char *const statuses[] = {"confirmed", "known", "unconfirmed"};

static bool is_found_scenario(UNUSED const char *path, struct text head)
{
    return text_contains(head, FINDING_ORIGIN);
}

static bool is_findings(UNUSED const char *path, struct text head)
{
    return text_starts(head, "{") && text_contains(head, "\"cutShort\"") &&
           text_contains(head, "\"findings\"");
}

const struct outfile_kind found_scenario_file = {"a scenario that explore wrote", 0600,
                                                 is_found_scenario};
const struct outfile_kind findings_file = {"the results of explore", 0644, is_findings};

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

bool findings_prepare_folder(const char *folder, struct error *error)
{
    AUTO_FREE char *summary = string_format("%s/" FINDINGS_FILE, folder);
    AUTO_FREE char *unconfirmed = string_format("%s/unconfirmed", folder);
    return folder_create(folder, error) && outfile_check_place(&findings_file, summary, error) &&
           check_files_in(folder, error) && check_files_in(unconfirmed, error);
}

void findings_free(struct findings *findings)
{
    VECTOR_EACH (finding, &findings->all)
        verdict_free(&finding->verdict);
    free(findings->all.items);
    free(findings->inconclusive_reason);
}

struct finding *findings_match(const struct findings *findings, const struct signature *signature)
{
    VECTOR_EACH (finding, &findings->all)
        if (finding->status != FINDING_UNCONFIRMED &&
            signature_covers(&finding->signature, signature))
            return finding;
    return NULL;
}

static char *name_of(const struct finding *finding)
{
    return signature_name(&finding->signature, finding->has_full_name);
}

/* The causes of a plan that was not shrunk mean nothing. The caller frees it. */
static char *title_of(const struct finding *finding)
{
    return finding->status == FINDING_UNCONFIRMED ? string_copy(finding->signature.symptom.text)
                                                  : name_of(finding);
}

static const char *subfolder_of(const struct finding *finding)
{
    return finding->status == FINDING_UNCONFIRMED ? "unconfirmed/" : "";
}

char *finding_path(const struct findings *findings, const struct finding *finding,
                   const char *extension)
{
    AUTO_FREE char *name = title_of(finding);
    return string_format("%s/%s%s.%s", findings->folder, subfolder_of(finding), name, extension);
}

/* Whether `kept` makes it needless to report `other`. */
static bool stands_for(const struct finding *kept, const struct finding *other)
{
    if (kept->status == FINDING_UNCONFIRMED)
        return other->status == FINDING_UNCONFIRMED &&
               string_equal(kept->signature.symptom.text, other->signature.symptom.text);
    if (!signature_covers(&kept->signature, &other->signature))
        return false;
    /* Of two that are the same, the surer is kept, and then the shorter. */
    if (!signature_covers(&other->signature, &kept->signature) || kept->status != other->status)
        return true;
    return kept->failed != other->failed ? kept->failed > other->failed
                                         : kept->steps <= other->steps;
}

static void count_with(struct finding *kept, struct finding *other)
{
    if (other->occurrences && (!kept->occurrences || other->found < kept->found)) {
        kept->found = other->found;
        kept->run = other->run;
    }
    kept->occurrences += other->occurrences;
    kept->retries += other->retries;
    kept->remainders += other->remainders;
    verdict_free(&other->verdict);
}

struct finding *findings_add(struct findings *findings, struct finding *finding)
{
    VECTOR_EACH (kept, &findings->all) {
        if (stands_for(kept, finding)) {
            count_with(kept, finding);
            return NULL;
        }
    }
    for (size_t i = findings->all.count; i--;) {
        struct finding *old = &findings->all.items[i];
        if (old->status == FINDING_KNOWN || !stands_for(finding, old))
            continue;
        ARRAY_EACH (file, files) {
            AUTO_FREE char *path = finding_path(findings, old, file->extension);
            outfile_remove(file->kind, path);
        }
        count_with(finding, old);
        VECTOR_REMOVE(&findings->all, i);
    }
    finding->has_full_name = finding->status == FINDING_KNOWN;
    VECTOR_EACH (kept, &findings->all)
        if (finding->status == FINDING_CONFIRMED && kept->status != FINDING_UNCONFIRMED &&
            signature_shares_name(&kept->signature, &finding->signature))
            finding->has_full_name = true;
    VECTOR_PUSH(&findings->all, *finding);
    return &findings->all.items[findings->all.count - 1];
}

bool finding_gather(const struct findings *findings, struct finding *finding, const char *from,
                    struct error *error)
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

static int64_t count(const struct findings *findings, enum finding_status status)
{
    int64_t total = 0;
    VECTOR_EACH (finding, &findings->all)
        total += finding->status == status && finding->occurrences;
    return total;
}

/* Why a search that has confirmed nothing is no pass, or NULL. */
static const char *why_inconclusive(const struct findings *findings)
{
    enum { ONE_IN = 10 }; /* so few runs may prove nothing */
    int64_t runs = findings->passed + findings->failed + findings->inconclusive;
    if (findings->is_cut_short)
        return "the search was cut short";
    if (count(findings, FINDING_UNCONFIRMED))
        return "a run failed, and the failure did not come again";
    if (!runs)
        return "no run ended";
    return findings->inconclusive * ONE_IN > runs ? "more than a tenth of the runs proved nothing"
                                                  : NULL;
}

enum outcome findings_outcome(const struct findings *findings)
{
    if (count(findings, FINDING_CONFIRMED))
        return OUTCOME_FAILED;
    return why_inconclusive(findings) ? OUTCOME_INCONCLUSIVE : OUTCOME_PASSED;
}

static void write_finding(const struct finding *finding, struct buffer *out)
{
    AUTO_FREE char *name = name_of(finding);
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
    if (finding->verdict.name) {
        json_write(out, ",'verdict':");
        verdict_write(out, &finding->verdict);
    }
    buffer_put(out, '}');
}

void findings_write_json(const struct findings *findings, struct text head, struct buffer *out)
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
    json_write(out, "'findings':[");
    VECTOR_EACH (finding, &findings->all)
        write_finding(finding, out);
    buffer_add(out, "]}\n");
}

static void print_finding(const struct finding *finding)
{
    static const char *const words[] = {"FAIL", "KNOWN", "UNCONFIRMED"};
    bool is_confirmed = finding->status == FINDING_CONFIRMED;
    AUTO_FREE char *name = title_of(finding);
    terminal_print_coloured(is_confirmed ? COLOUR_RED : COLOUR_YELLOW, words[finding->status]);
    printf(" %s (", name);
    if (is_confirmed)
        printf("%lld step%s, ", (long long)finding->steps, noun_ending(finding->steps));
    if (is_confirmed && finding->tries)
        printf("fails %lld of %lld runs; ", (long long)finding->failed, (long long)finding->tries);
    else if (is_confirmed)
        printf("interrupted while shrinking; ");
    printf("seen %lld time%s", (long long)finding->occurrences, noun_ending(finding->occurrences));
    if (finding->occurrences)
        printf(", first in run %lld", (long long)finding->run);
    AUTO_BUFFER lines = {0};
    if (finding->status != FINDING_KNOWN)
        verdict_explain(&lines, &finding->verdict);
    printf(")\n%s", buffer_string(&lines));
}

void findings_print(const struct findings *findings)
{
    for (enum finding_status status = 0; status < COUNT(statuses); status++)
        VECTOR_EACH (finding, &findings->all)
            if (finding->status == status)
                print_finding(finding);
    int64_t runs = findings->passed + findings->failed + findings->inconclusive;
    int64_t confirmed = count(findings, FINDING_CONFIRMED);
    printf("%s%lld finding%s", findings->all.count ? "\n" : "", (long long)confirmed,
           noun_ending(confirmed));
    for (enum finding_status status = FINDING_KNOWN; status < COUNT(statuses); status++)
        if (count(findings, status))
            printf(", %lld %s", (long long)count(findings, status), statuses[status]);
    printf(" in %lld run%s (%lld passed, %lld failed, %lld inconclusive) and %.1fs\n",
           (long long)runs, noun_ending(runs), (long long)findings->passed,
           (long long)findings->failed, (long long)findings->inconclusive, findings->seconds);
    if (findings->inconclusive_reason)
        terminal_print("The first inconclusive run: %s", findings->inconclusive_reason);
    if (findings_outcome(findings) == OUTCOME_INCONCLUSIVE)
        printf("INCONCLUSIVE: %s\n", why_inconclusive(findings));
}

static double seconds_at(struct text json, const char *key)
{
    return time_seconds(verdict_read_seconds(json, key));
}

static bool absorb_finding(struct findings *findings, struct text json, const char *from,
                           struct error *error)
{
    struct finding finding = {.status = FINDING_UNCONFIRMED,
                              .occurrences = json_get_integer(json, "sightings", 0),
                              .run = json_get_integer(json, "run", 0),
                              .found = seconds_at(json, "foundAfter"),
                              .written = seconds_at(json, "writtenAfter"),
                              .steps = json_get_integer(json, "steps", 0),
                              .failed = json_get_integer(json, "failed", 0),
                              .tries = json_get_integer(json, "tries", 0)};
    for (enum finding_status status = 0; status < COUNT(statuses); status++)
        if (text_is(json_get_word(json, "status"), statuses[status]))
            finding.status = status;
    struct text name = json_get_word(json, "fullName");
    if (!signature_parse(name.size ? name : json_get_word(json, "name"), &finding.signature, error))
        return false;
    if (json_kind(json_get(json, "verdict")) == JSON_OBJECT)
        verdict_read(json_get(json, "verdict"), &finding.verdict);
    struct finding *kept = findings_add(findings, &finding);
    return !kept || finding_gather(findings, kept, from, error);
}

bool findings_absorb(struct findings *findings, struct text json, const char *from,
                     struct error *error)
{
    findings->passed += json_get_integer(json, "runs.passed", 0);
    findings->failed += json_get_integer(json, "runs.failed", 0);
    findings->inconclusive += json_get_integer(json, "runs.inconclusive", 0);
    /* Shards run at the same time, and see many of the same orders. */
    findings->orders = MAX(findings->orders, json_get_integer(json, "orders", 0));
    findings->seconds = MAX(findings->seconds, seconds_at(json, "seconds"));
    findings->is_cut_short |= json_get_bool(json, "cutShort");
    if (!findings->inconclusive_reason && json_get_word(json, "reason").size)
        findings->inconclusive_reason = json_get_string(json, "reason");
    JSON_ELEMENTS (finding, json_get(json, "findings"))
        if (!absorb_finding(findings, finding.value, from, error))
            return false;
    return true;
}
