/* Finds values by any of the words that name them, whatever the case of the letters. */
#pragma once

#include "common/base/map.h"

/* Files a value under each of the comma-separated `words`, or with NULL takes it out again. `key`
 * tells it from the others of a word, and orders them. */
void words_file(struct map *index, const char *words, const char *key, void *value);

/* The values of a word are those under this prefix. The caller frees it. */
char *words_prefix(struct text word);
