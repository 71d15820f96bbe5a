/* What an exploration comes to, or several together: its counts, and each failure once. */
#pragma once

#include "common/base/outcome.h"
#include "explore/coverage.h"
#include "explore/signature.h"

enum finding_status {
    FINDING_CONFIRMED,
    FINDING_KNOWN,       /* it was expected, and so was not shrunk */
    FINDING_UNCONFIRMED, /* it did not show again */
    FINDING_HEALED,      /* an end state came right, though only after the deadline */
};

/* How a finding that was made with skipped time did on real time. */
enum real_time_trial { REAL_TIME_UNTRIED, REAL_TIME_FAILED, REAL_TIME_PASSED };

struct finding {
    struct signature signature;
    enum finding_status status;
    int64_t occurrences;   /* runs of the search that showed it */
    int64_t run;           /* the first of them */
    double found, written; /* after so many seconds */
    int64_t steps;         /* of its scenario */
    int64_t failed, tries; /* how that did when it was measured */
    enum real_time_trial real_time;
    /* Of work that was overdue, given more time: when it was done, or was still not. Else 0. */
    nanoseconds healed_after, unhealed_after;
    int retries;            /* further runs that were shrunk in the hope of a better rate */
    int remainders;         /* runs that it explains, and that were searched for another failure */
    bool has_full_name;     /* another finding has its name */
    struct verdict verdict; /* it names the files; empty if the finding was not seen */
};

struct findings {
    const char *folder; /* of their files; borrowed */
    /* Unless it is NULL, it hears of each finding that another is about to replace. */
    void (*on_replace)(const struct findings *findings, const struct finding *old);

    int64_t passed, failed, inconclusive; /* runs of the search */
    int64_t orders;
    struct coverage coverage;
    double seconds;
    bool is_cut_short;
    char *inconclusive_reason; /* why the first inconclusive run was */
    VECTOR(struct finding) all;
};

void findings_free(struct findings *findings);

/* The finding that may explain a failure, or NULL. One that is unconfirmed explains nothing. Like
 * what `findings_add` gives, it is valid until the next is added. */
struct finding *findings_match(const struct findings *findings, const struct signature *signature);

/* Takes its verdict. It is counted with one that explains it; or it replaces those that it
 * explains. Gives where it is kept, or NULL if it was only counted. */
struct finding *findings_add(struct findings *findings, struct finding *finding);

/* Of those with that status, how many a run has shown. */
int64_t findings_count(const struct findings *findings, enum finding_status status);

/* Of the search. */
int64_t findings_runs(const struct findings *findings);

/* Why a search that has confirmed nothing is no pass, or NULL. A failure that did not come again is
 * none, nor is a search of which much proved nothing. */
const char *findings_why_inconclusive(const struct findings *findings);

enum outcome findings_outcome(const struct findings *findings);

/* A sentence that says whether the subject gets over it in time; NULL if that is not known. The
 * caller frees it. */
char *finding_healing(const struct finding *finding);

/* Its signature's name, or the full one if it needs that. The caller frees it. */
char *finding_name(const struct finding *finding);

/* The same, but just the symptom of one that is unconfirmed: the causes of a plan that was not
 * shrunk mean nothing. The caller frees it. */
char *finding_title(const struct finding *finding);
