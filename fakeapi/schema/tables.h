/* Reads the lines of the tables in fixtures/api/. */
#pragma once

#include "common/base/text.h"

/* In place of a minor release, when none is named. */
enum { ANY_RELEASE = 0 };

/* The one that the server is like unless something names another: the newest that the tests compare
 * with a real server. */
enum { USUAL_RELEASE = 34 };

/* Releases are written as "9-16,34". Only `releases_include` also reads "35-", which has no end. */
bool releases_include(struct text releases, int minor);
int releases_newest(struct text releases);

/* Takes the heading and the list of releases off the front of a table that real servers gave.
 * Returns the oldest of those that is no older than `minor`, or else the newest. */
int table_take_nearest(struct text *table, int minor);

/* The minor of a version such as "v1.30.3-eks-1", or ANY_RELEASE. */
int release_of(struct text version);

/* The value of the word "KEY=VALUE" among `words`; an empty text for a bare KEY; else absent. */
struct text table_option(struct text words, const char *key);
