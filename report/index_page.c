#include "report/index_page.h"

#include "common/base/embedded.h"
#include "common/base/encoding.h"
#include "common/json/scan.h"
#include "common/os/file.h"
#include "common/os/terminal.h"
#include "report/compare/markup.h"

#define TITLE "<title>kubetape results</title>"

static bool is_index(UNUSED const char *path, struct text head)
{
    return text_starts(head, "<!DOCTYPE html>") && text_contains(head, TITLE);
}

/* Private, as a failure may quote an object. */
const struct outfile_kind index_page_file = {"an index that kubetape wrote", 0600, is_index};

/* From what most needs a look to what least does. */
enum standing {
    FAILED,
    FIXED,
    INCONCLUSIVE,
    UNCONFIRMED,
    HEALED,
    KNOWN,
    ADVISORY,
    PASSED,
    SKIPPED
};
static const struct {
    const char *word, *tone;
} standings[] = {
    [FAILED] = {"failed", "fail"},
    [FIXED] = {"passed, but listed as known", "fail"},
    [INCONCLUSIVE] = {"inconclusive", "doubt"},
    [UNCONFIRMED] = {"unconfirmed", "doubt"},
    [HEALED] = {"healed late", "doubt"},
    [KNOWN] = {"known", "doubt"},
    [ADVISORY] = {"advisory", "doubt"},
    [PASSED] = {"passed", "pass"},
    [SKIPPED] = {"skipped", "skip"},
};

static const char *const file_keys[] = {"report", "scenario", "tape", "log"};

/* A run of a scenario, or a finding. It borrows its JSON. */
struct row {
    struct text json, verdict;
    enum standing standing;
};
typedef VECTOR(struct row) row_list;

static enum standing standing_of_run(struct text run)
{
    struct text outcome = json_get_word(run, "outcome");
    bool is_known = json_get_bool(run, "known");
    bool is_known_inconclusive = json_get_bool(run, "knownInconclusive");
    if (text_is(outcome, "skipped"))
        return SKIPPED;
    if (text_is(outcome, "pass"))
        return is_known || is_known_inconclusive ? FIXED : PASSED;
    bool has_failed = text_is(outcome, "fail");
    if (has_failed ? is_known : is_known_inconclusive)
        return KNOWN;
    if (json_get_bool(run, "advisory"))
        return ADVISORY;
    return has_failed ? FAILED : INCONCLUSIVE;
}

static enum standing standing_of_finding(struct text finding)
{
    struct text status = json_get_word(finding, "status");
    if (text_is(status, "known"))
        return KNOWN;
    if (text_is(status, "healed"))
        return HEALED;
    return text_is(status, "unconfirmed") ? UNCONFIRMED : FAILED;
}

/* The caller frees its items. */
static row_list read_rows(struct text results)
{
    row_list rows = {0};
    JSON_ELEMENTS (run, json_get(results, "results"))
        VECTOR_PUSH(&rows, (struct row){run.value, run.value, standing_of_run(run.value)});
    JSON_ELEMENTS (finding, json_get(results, "findings"))
        VECTOR_PUSH(&rows, (struct row){finding.value, json_get(finding.value, "verdict"),
                                        standing_of_finding(finding.value)});
    return rows;
}

/* The URL of `file` as seen from `folder`; or NULL if either is not there. The caller frees it. */
static char *relative_url(const char *folder, const char *file)
{
    AUTO_FREE char *real_folder = realpath(folder, NULL);
    AUTO_FREE char *real_file = realpath(file, NULL);
    if (!real_folder || !real_file)
        return NULL;
    struct text from = text_of(real_folder + 1), to = text_of(real_file + 1);
    for (struct text rest_from = from, rest_to = to;
         from.size && text_equal(text_cut(&rest_from, '/'), text_cut(&rest_to, '/'));) {
        from = rest_from;
        to = rest_to;
    }
    struct buffer url = {0};
    buffer_put(&url, '.');
    for (; from.size; text_cut(&from, '/'))
        buffer_add(&url, "/..");
    TEXT_EACH (part, to, '/') {
        buffer_put(&url, '/');
        url_encode(&url, part);
    }
    return buffer_take(&url);
}

static void write_links(const char *folder, struct text verdict, struct buffer *out)
{
    ARRAY_EACH (key, file_keys) {
        AUTO_FREE char *file = json_get_string(verdict, *key);
        AUTO_FREE char *url = relative_url(folder, file);
        if (url)
            markup_write(out, "<a href=\"%s\">%s</a> ", url, *key);
    }
}

static void write_explanation(struct text verdict, struct buffer *out)
{
    AUTO_FREE char *reason = json_get_string(verdict, "reason");
    if (*reason)
        markup_write(out, "<p>%s</p>", reason);
    JSON_ELEMENTS (failure, json_get(verdict, "failures")) {
        AUTO_FREE char *check = json_get_string(failure.value, "check");
        AUTO_FREE char *message = json_get_string(failure.value, "message");
        markup_write(out, "<p><b>%s</b> %s</p>", check, message);
    }
}

static long long integer_at(struct text json, const char *path)
{
    return (long long)json_get_integer(json, path, 0);
}

/* Small print: how often a finding was seen, and what the checks judged. */
static void write_figures(const struct row *row, struct buffer *out)
{
    AUTO_BUFFER words = {0};
    long long sightings = integer_at(row->json, "sightings");
    if (json_get(row->json, "sightings").size)
        buffer_printf(&words, "seen %lld time%s; ", sightings, noun_ending(sightings));
    if (integer_at(row->json, "tries"))
        buffer_printf(&words, "fails %lld of %lld runs; ", integer_at(row->json, "failed"),
                      integer_at(row->json, "tries"));
    const char *before = "judged: ";
    JSON_ELEMENTS (check, json_get(row->verdict, "checks")) {
        AUTO_FREE char *name = json_get_string(check.value, "check");
        buffer_printf(&words, "%s%s %lld", before, name, integer_at(check.value, "judged"));
        before = ", ";
    }
    if (text_ends(buffer_text(&words), "; "))
        buffer_truncate(&words, words.size - 2);
    markup_write(out, "<small>%s</small>", buffer_string(&words));
}

static void write_row(const char *folder, const struct row *row, struct buffer *out)
{
    AUTO_FREE char *name = json_get_string(row->json, "name");
    markup_write(out, "<li><h2><span class=\"%s\">%s</span> %s", standings[row->standing].tone,
                 standings[row->standing].word, name);
    if (row->verdict.data == row->json.data && integer_at(row->json, "run") > 1)
        buffer_printf(out, ", run %lld", integer_at(row->json, "run"));
    buffer_add(out, "</h2> ");
    write_links(folder, row->verdict, out);
    write_explanation(row->verdict, out);
    write_figures(row, out);
    buffer_add(out, "</li>\n");
}

/* "3 failed, 20 passed". The caller frees it. */
static char *count_standings(const row_list *rows)
{
    struct buffer words = {0};
    for (enum standing standing = 0; standing < COUNT(standings); standing++) {
        size_t count = 0;
        VECTOR_EACH (row, rows)
            count += row->standing == standing;
        if (count) {
            buffer_separate(&words, ", ");
            buffer_printf(&words, "%zu %s", count, standings[standing].word);
        }
    }
    return buffer_take(&words);
}

static void write_heading(struct text results, const row_list *rows, struct buffer *out)
{
    bool is_exploration = json_get(results, "findings").size;
    AUTO_FREE char *counts = count_standings(rows);
    AUTO_FREE char *reason = json_get_string(results, "reason");
    markup_write(out, "<h1>%s: %s</h1>\n", is_exploration ? "Findings" : "Scenarios", counts);
    if (is_exploration)
        buffer_printf(out,
                      "<p>Of its runs, %lld passed, %lld failed and %lld proved nothing.</p>\n",
                      integer_at(results, "runs.passed"), integer_at(results, "runs.failed"),
                      integer_at(results, "runs.inconclusive"));
    if (json_get(results, "sweep").size)
        buffer_printf(
            out, "<p>The sweep covered %lld of %lld single faults, and %lld of %lld pairs.</p>\n",
            integer_at(results, "sweep.singlesRun"), integer_at(results, "sweep.singles"),
            integer_at(results, "sweep.pairsRun"), integer_at(results, "sweep.pairs"));
    if (integer_at(results, "shards") > 1)
        buffer_printf(out, "<p>This is shard %lld of %lld.</p>\n", integer_at(results, "shard"),
                      integer_at(results, "shards"));
    if (json_get_bool(results, "cutShort"))
        buffer_add(out, "<p><b>It was cut short, so some results are missing.</b></p>\n");
    if (*reason)
        markup_write(out, "<p>%s%s</p>\n", is_exploration ? "The first inconclusive run: " : "",
                     reason);
}

static void write_page(const char *folder, struct text results, const row_list *rows,
                       struct buffer *out)
{
    markup_begin_page(out, TITLE, embedded_find("report/page/index.css"));
    write_heading(results, rows, out);
    buffer_add(out, "<ul>\n");
    for (enum standing standing = 0; standing < COUNT(standings); standing++)
        VECTOR_EACH (row, rows)
            if (row->standing == standing)
                write_row(folder, row, out);
    buffer_add(out, "</ul>\n</body>\n</html>\n");
}

static bool is_worth_a_page(struct text results, const row_list *rows)
{
    if (rows->count < 2 && !json_get(results, "findings").size)
        return false;
    VECTOR_EACH (row, rows)
        ARRAY_EACH (key, file_keys)
            if (json_get(row->verdict, *key).size)
                return true;
    return false;
}

void index_page_save(const char *folder, struct text results)
{
    AUTO_FREE char *path = string_format("%s/index.html", folder);
    row_list rows = read_rows(results);
    AUTO_BUFFER page = {0};
    struct error error;
    if (!is_worth_a_page(results, &rows)) {
        outfile_remove(&index_page_file, path);
    } else if (!folder_create(folder, &error)) {
        terminal_tell("%s", error.message);
    } else {
        write_page(folder, results, &rows, &page);
        if (outfile_write(&index_page_file, path, buffer_text(&page), &error))
            terminal_tell("all results are in %s", path);
        else
            terminal_tell("%s", error.message);
    }
    free(rows.items);
}
