/* The files of findings in the output folder: a scenario, a report, a tape and a log for each. */
#pragma once

#include "explore/findings.h"
#include "scenario/scenario_run.h"

/* Makes the folder, and fails if a file of another kind has the place of one that may go there. */
bool finding_files_prepare(const char *folder, struct error *error);

/* Appends the text of its scenario. `options` are those of the exploration. */
void finding_write_scenario(const struct finding *finding, const struct plan *plan,
                            const struct scenario_run_options *options, bool is_interrupted,
                            struct buffer *yaml);

/* Writes that text into the folder, and gathers the other files. Its verdict then names them all.
 */
bool finding_files_save(const struct findings *findings, struct finding *finding, struct text yaml,
                        struct error *error);

/* Copies the files that its verdict names into the folder, and names them there. With `from`, they
 * are looked for in that folder, which an exploration has left. */
bool finding_files_gather(const struct findings *findings, struct finding *finding,
                          const char *from, struct error *error);

/* For `findings.on_replace`. */
void finding_files_remove(const struct findings *findings, const struct finding *finding);
