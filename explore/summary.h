/* What an exploration says at its end, for people and as JSON. docs/reference/explore.md describes
 * the JSON. */
#pragma once

#include "explore/findings.h"

#define SUMMARY_FILE "explore.json"

/* `head` is further members, each with a comma after it. */
void summary_write_json(const struct findings *findings, struct text head, struct buffer *out);

void summary_print(const struct findings *findings);

/* Makes the folder ready for the summary and for the files of findings. */
bool summary_prepare_folder(const char *folder, struct error *error);

bool summary_save(const char *folder, struct text json, struct error *error);

/* Adds the runs and findings of a summary that was saved in the folder `from`, with their files. */
bool summary_merge(struct findings *findings, struct text json, const char *from,
                   struct error *error);
