/* URLs, read as Go's package net/url reads them. */
#pragma once

#include "cel/library/overload.h"

/* Why this is neither an absolute URL nor an absolute path, or NULL if it is one. */
const char *cel_url_problem(struct cel_run *run, struct text text);
