/* Reads a file of JSON values that follow each other, however large and however indented. */
#pragma once

#include "common/json/yaml.h"

/* Calls `visit` with each, as compact JSON, until one call fails. A value is valid only during its
 * call. "-" is standard input. Errors, those of `visit` too, start "NAME:LINE". */
bool input_each_value(const char *path, document_visitor *visit, void *context,
                      struct error *error);
