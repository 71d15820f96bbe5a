/* The result of a run. It owns all that it points to, and needs no server once it is made.
 *
 * Its JSON is what `--json` prints, what a saved tape holds, and how it passes between processes.
 * docs/reference/checks.md describes that. */
#pragma once

#include "checks/verdict/counts.h"
#include "checks/verdict/story.h"
#include "common/base/buffer.h"
#include "common/base/outcome.h"

enum verdict_outcome { VERDICT_PASS, VERDICT_FAIL, VERDICT_INCONCLUSIVE, VERDICT_SKIPPED };

/* How a process ended. */
struct ending {
    enum { ENDING_NONE, ENDING_EXIT, ENDING_SIGNAL } kind;
    int number; /* the exit code, or the signal */
};

struct failure {
    char *check, *message;
    nanoseconds time; /* at which it came to light, on the story's clock; or 0 */
    story lines;
    struct ending ending; /* of the subject, if that is the failure */
};
typedef VECTOR(struct failure) failure_list;

struct check_result {
    char *name;
    bool has_failed;
    struct counts counts;
};

struct fault_result {
    char *text;
    int64_t fired;
};

/* One way in which a cluster is not as runs without faults leave it. It owns its strings. */
struct difference {
    char *object;         /* "pod default/web-2" */
    char *field;          /* "" if it is about whether the object is there, or how many there are */
    char *clean, *actual; /* for people; "absent" for nothing */
};
typedef VECTOR(struct difference) difference_list;

/* A stretch that a tape's recorder missed. Its times are offsets into the tape. */
struct missed_span {
    nanoseconds from, until;
    char *reason;
    string_list resources;
};
typedef VECTOR(struct missed_span) missed_span_list;

/* The files that a run may leave. */
enum verdict_file { FILE_SCENARIO, FILE_REPORT, FILE_TAPE, FILE_LOG, VERDICT_FILES };

/* All zeros is an empty one, which is no verdict yet. Each string but the name may be NULL. */
struct verdict {
    char *name;
    enum verdict_outcome outcome;
    char *reason;           /* why it is inconclusive or skipped */
    nanoseconds duration;   /* on the run's clock */
    nanoseconds skipped;    /* how much of that did not really pass */
    char *real_time_reason; /* why idle time was not skipped, where it should have been */
    bool has_seed;          /* a run that never had a server has none */
    int64_t seed;

    failure_list failures; /* the first of each check */
    VECTOR(struct check_result) checks;
    string_list unclaimed; /* the role's checks that were skipped, as a launcher asks */
    VECTOR(struct fault_result) faults;
    bool is_out_of_contract;     /* a fault did what no real apiserver does */
    difference_list differences; /* for which `converges` failed */
    string_list remarks;         /* sentences on harm that healed */

    bool is_replay;
    missed_span_list gaps; /* of a replay */
    char *summary;         /* JSON: how the subject did beside the recording */

    char *source; /* a scenario's link, unless the failure is not the one that it reports */
    char *files[VERDICT_FILES];
    /* The last lines of the log of a subject that has exited. They may hold a secret, so they are
     * added only once the verdict is on its tape. */
    string_list log_tail;
    string_list orders; /* for `explore`; see scenario/orders.h */
};
#define AUTO_VERDICT SCOPED(verdict_free) struct verdict

/* Leaves it empty. */
void verdict_free(struct verdict *verdict);

/* For a run that never had a server. Copies both strings. */
struct verdict verdict_without_run(const char *name, enum verdict_outcome outcome,
                                   const char *reason);

/* The caller frees it. */
struct verdict verdict_copy(const struct verdict *verdict);

static inline nanoseconds verdict_wall_duration(const struct verdict *verdict)
{
    return verdict->duration - verdict->skipped;
}

/* A skipped run has 0. */
enum outcome verdict_exit_code(const struct verdict *verdict);

/* As JSON has an exit code: "pass", "fail" or "inconclusive". */
const char *verdict_outcome_name(enum outcome outcome);

void verdict_write(struct buffer *json, const struct verdict *verdict);

/* The same without the braces, for an object that has more members. */
void verdict_write_members(struct buffer *json, const struct verdict *verdict);

/* Appends just the members "checks" and "failures", after a comma. */
void verdict_write_checks(struct buffer *json, const struct verdict *verdict);

/* Fills an empty verdict with what `json` has of one. Returns whether that is a whole verdict. The
 * caller frees it either way. */
bool verdict_read(struct text json, struct verdict *verdict);

/* The number of seconds under `key`, within 0 and ten years. */
nanoseconds verdict_read_seconds(struct text json, const char *key);

/* The caller frees it. */
struct failure failure_copy(const struct failure *failure);
void failure_free(struct failure *failure);
void failure_list_free(failure_list *failures);

void difference_list_free(difference_list *differences);
void missed_span_list_free(missed_span_list *gaps);
