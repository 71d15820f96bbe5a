/* The parts of a redactor. */
#pragma once

#include "common/json/write.h"
#include "tape/redaction/masks.h"

/* "[KIND:]KEY.KEY...": members to remove, or values to keep. */
struct redaction_path {
    char *spelling, *kind;
    string_list keys; /* patterns */
    bool has_matched;
};
typedef VECTOR(struct redaction_path) redaction_paths;

/* The caller frees `path` even after a failure. */
bool redaction_path_parse(const char *spelling, struct redaction_path *path, struct error *error);
void redaction_path_free(struct redaction_path *path);

/* Whether the path holds for objects of this kind. One that names no kind holds for all. */
bool redaction_path_is_for(const struct redaction_path *path, struct text kind);

/* Whether the path's key at `depth` matches `key`. */
bool redaction_path_has_key(const struct redaction_path *path, size_t depth, struct text key);

/* Fails if the path would remove what a tape cannot do without. */
bool redaction_path_check_removal(const struct redaction_path *path, struct error *error);

void redaction_path_remove(struct redaction_path *path, struct buffer *object);

/* What `scrub` does besides blanking Secrets and searching for credentials. */
struct scrub_rules {
    struct masker *masker; /* may be NULL */
    bool masks_values;
    redaction_paths kept;
};

/* If the rules change anything in `json`, it appends the result and returns true. */
bool scrub(struct scrub_rules *rules, struct text json, struct buffer *out);

/* If the search finds a credential in plain `text`, it appends the masked text and returns true. */
bool scrub_plain_text(struct text text, struct buffer *out);

/* If `text` is one JSON object or array, it appends that in compact form and returns true. */
bool embedded_read_json(struct text text, struct buffer *out);

/* Appends the documents of a YAML text as a JSON array. Fails if they are not all mappings or
 * lists, or cannot be read at a cost that is linear. */
bool embedded_read_yaml(struct text text, struct buffer *out);

/* Whether the text seems to spell a Secret; or, with `or_values`, anything that is masked. */
bool embedded_has_manifest(struct text text, bool or_values);

/* Whether the text seems to be YAML in which only the structure shows what is a credential: a
 * mapping under a credential's name, or such a name beside a value. */
bool embedded_has_nested_credential(struct text text);

/* Finds the parts of a text that are in base64, percent-encoded, or quoted with escapes. */
struct decoder {
    struct masker *masker;
    bool masks_compressed;
    bool (*is_secret)(void *context, struct text decoded);
    void *context;
};

/* A quick test, which most strings fail. */
bool encoded_may_be_in(struct text text);

/* If any such part is secret, it appends `text` with a mask for each, and returns true. */
bool encoded_mask(const struct decoder *decoder, struct text text, struct buffer *out);

/* Whether tools keep the manifest that they applied, plain or packed, under this annotation. */
bool embedded_is_named_by(struct text annotation);

/* If annotations of `secret` copy its values, it appends it with those blanked and returns true. */
bool secret_blank_copies(struct text secret, struct buffer *out);

/* Gives words and addresses other spellings. Equal ones stay equal, and others stay different. */
struct pseudonyms;
enum { DIGEST_SIZE = 64 };

struct pseudonyms *pseudonyms_new(struct text key);
void pseudonyms_free(struct pseudonyms *pseudonyms);
void pseudonyms_mask(struct pseudonyms *pseudonyms, struct text plain, struct buffer *out);
void pseudonyms_digest(struct pseudonyms *pseudonyms, struct text head, struct text tail,
                       unsigned char digest[DIGEST_SIZE]);

void anonymise(struct pseudonyms *pseudonyms, struct text object, struct buffer *out);
