/* `tape info`, `verify`, `export` and `import`. Results go to standard output. */
#pragma once

#include "common/error.h"

bool tape_print_info(const char *path, bool as_json, struct error *error);

/* Reads every record, and says how many. */
bool tape_verify(const char *path, struct error *error);

/* One JSON object a line: {"time", "type", "object"}. The starting state comes first, as ADDED
 * events that all have the time of the start. A line has "unordered": true if its resourceVersion
 * cannot be compared with others, and "resource" if its plural does not follow from its kind. */
bool tape_export(const char *path, struct error *error);
bool tape_import(const char *input, const char *output, struct error *error);
