/* Reads the lines of the tables in fixtures/api/. */
#pragma once

#include "common/base/text.h"

/* In place of a minor release: whichever is the newest to have the thing. */
enum { ANY_RELEASE = 0 };

/* Releases are written as "9-16,34". */
bool releases_include(struct text releases, int minor);
int releases_newest(struct text releases);

/* The minor of a version such as "v1.30.3-eks-1", or ANY_RELEASE. */
int release_of(struct text version);

/* The value of the word "KEY=VALUE" among `words`; an empty text for a bare KEY; else absent. */
struct text table_option(struct text words, const char *key);
