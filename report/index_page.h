/* One page for a whole suite or exploration, with a link to each report. */
#pragma once

#include "common/os/outfile.h"

/* Writes it into `folder`, from the JSON that `test`, `explore` or `merge` prints, and tells the
 * user where it is or why it is not. If it would lead nowhere, or only to the one run that there
 * was, it removes an earlier one instead. */
void index_page_save(const char *folder, struct text results);

extern const struct outfile_kind index_page_file;
