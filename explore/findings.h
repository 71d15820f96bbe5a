/* What an exploration comes to, or several together. Its JSON is in docs/reference/explore.md. */
#pragma once

#include "common/base/outcome.h"
#include "common/os/outfile.h"
#include "explore/signature.h"

#define FINDINGS_FILE "explore.json"

enum finding_status {
    FINDING_CONFIRMED,
    FINDING_KNOWN,       /* it was expected, and so was not shrunk */
    FINDING_UNCONFIRMED, /* it did not show again */
};

struct finding {
    struct signature signature;
    enum finding_status status;
    int64_t occurrences;   /* runs of the search that showed it */
    int64_t run;           /* the first of them */
    double found, written; /* after so many seconds */
    int64_t steps, failed, tries;
    int retries;            /* further runs that were shrunk in the hope of a better rate */
    int remainders;         /* runs that it explains, and that were searched for another failure */
    bool has_full_name;     /* another finding has its name */
    struct verdict verdict; /* it names the files; empty if the finding was not seen */
};

struct findings {
    const char *folder;                   /* borrowed */
    int64_t passed, failed, inconclusive; /* runs of the search */
    int64_t orders;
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
 * explains, and their files. Gives where it is kept, or NULL if it was only counted. */
struct finding *findings_add(struct findings *findings, struct finding *finding);

/* Where one of its files belongs. The caller frees it. */
char *finding_path(const struct findings *findings, const struct finding *finding,
                   const char *extension);

/* Copies the files that its verdict names into the folder, and names them there. With `from`, they
 * are looked for in that folder, which an exploration has left. */
bool finding_gather(const struct findings *findings, struct finding *finding, const char *from,
                    struct error *error);

/* A failure that did not come again is no pass, nor is a search of which much proved nothing. */
enum outcome findings_outcome(const struct findings *findings);

/* `head` is further members, each with a comma after it. */
void findings_write_json(const struct findings *findings, struct text head, struct buffer *out);
void findings_print(const struct findings *findings);

/* Adds the runs and findings of what `findings_write_json` wrote into the folder `from`. */
bool findings_absorb(struct findings *findings, struct text json, const char *from,
                     struct error *error);

/* Each scenario that explore writes says this of itself. */
#define FINDING_ORIGIN "Found by kubetape explore"
extern const struct outfile_kind found_scenario_file, findings_file;

/* Makes the folder, and fails if a file of another kind has the place of one that may go there. */
bool findings_prepare_folder(const char *folder, struct error *error);
