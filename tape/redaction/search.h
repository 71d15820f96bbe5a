/* Finds credentials in free text, such as a message, a URL, a script or a configuration file. */
#pragma once

#include "tape/redaction/scan.h"

/* If it finds any, it appends `text` with a mask for each, and returns true. The cost is linear. */
bool search_text(struct search *search, struct text text, struct buffer *out);
