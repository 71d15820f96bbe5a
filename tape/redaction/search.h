/* Finds credentials in free text, such as a message, a URL, a script or a configuration file. */
#pragma once

#include "tape/redaction/masks.h"
#include "tape/redaction/names.h"

/* One search serves all the strings of a list, since they may be the words of a command line. */
struct search {
    struct masker *masker;
    bool masks_values;   /* the commands and variables that Kubernetes quotes in its messages */
    bool masks_mappings; /* whole, under a credential's name; for text that cannot be parsed */

    unsigned programs;        /* a bit for each known one that the current command has named */
    enum suspicion next_word; /* the last string ended with a flag */
};

/* If it finds any, it appends `text` with a mask for each, and returns true. The cost is linear. */
bool search_text(struct search *search, struct text text, struct buffer *out);
