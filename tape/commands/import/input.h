/* Reads a file of JSON values that follow each other, however large and however indented. It may be
 * in UTF-8 or UTF-16, and compressed with gzip. */
#pragma once

#include "common/json/yaml.h"

/* What each is given is valid only during its call. */
struct input_visitor {
    document_visitor *on_value; /* which is compact */
    /* The rest of a line that is not JSON, as `error` explains. If it returns true, reading goes on
     * with the next line. A mistake in a value that is indented always ends the reading. */
    bool (*on_line)(void *context, struct text line, size_t number, struct error *error);
    void *context;
};

/* Stops at the first call that fails. "-" is standard input. Errors, those of the visitor too,
 * start "NAME:LINE". */
bool input_read(const char *path, const struct input_visitor *visitor, struct error *error);
