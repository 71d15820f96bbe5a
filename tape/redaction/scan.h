/* What the search knows as it reads a text. */
#pragma once

#include "tape/redaction/masks.h"
#include "tape/redaction/names.h"
#include "tape/redaction/spans.h"

/* One search serves all the strings of a list, since they may be the words of a command line. */
struct search {
    struct masker *masker;
    bool masks_values;   /* the commands and variables that Kubernetes quotes in its messages */
    bool masks_mappings; /* whole, under a credential's name; for text that cannot be parsed */

    unsigned programs;        /* a bit for each known one that the current command has named */
    enum suspicion next_word; /* the last string ended with a flag */
};

/* The state within one string. */
struct scan {
    struct search *search;
    struct text text;
    struct rewrite rewrite;
    const char *line;   /* where the current one starts */
    bool is_line_start; /* only indentation, dashes and quotes have come on it */
    struct text previous_word;
    /* Since the last space or quote: the first of each, and whether there was a "://". */
    const char *colon, *slash;
    bool is_in_url;
    /* What the last "name: X" raises for a value that comes soon after, and where it stood. */
    enum suspicion pair_suspicion;
    const char *pair_name;
    bool is_in_secret_section; /* of an INI file: "[credentials]" */
    /* Within a tag of XML: what its names raise for the element's content. */
    bool is_in_tag;
    enum suspicion tag_suspicion;
};

static inline char byte_before(const struct scan *scan, struct text word)
{
    if (word.data == scan->text.data)
        return '\n';
    return word.data[-1];
}

static inline bool is_tag_name(const struct scan *scan, struct text word)
{
    char before = byte_before(scan, word);
    return before == '<' || (before == ':' && scan->is_in_tag);
}

static inline struct text before_within_window(const struct scan *scan, struct text word)
{
    return between(word.data - MIN(word.data - scan->text.data, WINDOW), word.data);
}

/* The value with which `text` starts, if it is a credential. */
static inline struct text credential_at(struct text text, const char *stops,
                                        enum suspicion suspicion)
{
    if (!is_credential(suspicion, value_at(head(text, WINDOW), stops)))
        return NO_TEXT;
    return value_at(text, stops);
}
