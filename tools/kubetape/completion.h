/* Works out what may come next on a command line. The scripts of fixtures/completion/ ask for this
 * at each Tab, so they hold no word of their own. */
#pragma once

#include "tools/kubetape/commands.h"

/* Appends what may come at the end of `line`, a command line as it has been typed so far:
 *
 *   line 1   what the shell should add itself: "nothing", "files", "folders", or "command N" if
 *            the line's words from the Nth on, counted from 1, are a command of their own
 *   line 2   the stem: the end of the last word, unquoted, with which every offer starts
 *   others   an offer, a tab, and what it means. After one that ends in "=" the word goes on */
void completion_write(const struct family *families, const char *line, struct buffer *out);
