/* A mask stands for a value: "masked" and 18 hexadecimal digits of the value's keyed digest. That
 * is valid as a name, a label, a header and base64, and needs no quoting in any language. */
#pragma once

#include "common/base/buffer.h"

struct masker;

/* `key` is copied. */
struct masker *masker_new(struct text key);
void masker_free(struct masker *masker);

/* Appends the mask of `plain`. With NULL for `masker`, every value has the same mask. */
void mask_text(struct masker *masker, struct text plain, struct buffer *out);

/* Appends a number that stands for a JSON number, and fits in an int32. */
void mask_number(struct masker *masker, struct text number, struct buffer *out);

/* Whether it is all of what `mask_text` gives. */
bool is_mask(struct text text);

/* Whether it is all of what `mask_number` gives. */
bool is_masked_number(struct text number);

/* A copy of `source` with some spans replaced. Until the first is, nothing is written. */
struct rewrite {
    struct text source; /* the part that is yet to be copied */
    struct buffer *out;
    bool has_changed;
};

/* Copies up to `span`, which lies after the spans before it, and passes over it. The caller appends
 * the replacement to the buffer that is returned. */
struct buffer *rewrite_replace(struct rewrite *rewrite, struct text span);

/* Copies the rest, and returns true, if anything was replaced. */
bool rewrite_finish(struct rewrite *rewrite);
