/* The parts of a redactor. */
#pragma once

#include "common/json/write.h"

/* Appends `object` as `change` would have it. */
typedef void object_change(void *context, struct text object, struct buffer *out);

/* Appends a JSON string. If it holds an object, as a last-applied annotation does, `change` has its
 * way with that. Returns false, having appended nothing, if it holds none. */
bool change_embedded(struct text string, object_change *change, void *context, struct buffer *out);

/* "[KIND:]KEY.KEY...": members to remove. */
struct redaction_path {
    char *spelling, *kind;
    string_list keys; /* patterns */
    bool has_matched;
};

/* The caller frees `path` even after a failure. */
bool redaction_path_parse(const char *spelling, struct redaction_path *path, struct error *error);
void redaction_path_free(struct redaction_path *path);
void redaction_path_apply(struct redaction_path *path, struct buffer *object);

/* Gives words and addresses other spellings. Equal ones stay equal, and others stay different. */
struct pseudonyms;
enum { DIGEST_SIZE = 64 };

struct pseudonyms *pseudonyms_new(struct text key);
void pseudonyms_free(struct pseudonyms *pseudonyms);
void pseudonyms_mask(struct pseudonyms *pseudonyms, struct text plain, struct buffer *out);
void pseudonyms_digest(struct pseudonyms *pseudonyms, struct text head, struct text tail,
                       unsigned char digest[DIGEST_SIZE]);

void anonymise(struct pseudonyms *pseudonyms, struct text object, struct buffer *out);
