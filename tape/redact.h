/* Keeps secrets off tapes. docs/reference/redaction.md has the rules. Objects are compact JSON. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/times.h"

/* What every tape's header says was left out, as a JSON array. */
#define REDACTED "[\"Secret values, and their copies\",\"credentials that a search finds\"]"

/* What the tape's writer does to every record: it searches a note, and blanks a Secret even if no
 * redactor has. If that changes anything in `json`, it appends the result and returns true. */
bool redact(struct text json, struct buffer *out);

/* Plain `text`, such as a log, with the same mask in place of each credential that the search
 * finds. The caller frees it. */
char *redact_credentials(const char *text);

/* Whether any part of `text` has been masked. */
bool holds_mask(struct text text);

/* What a redactor does besides blanking Secrets and masking the credentials that it finds. */
struct redaction_options {
    bool masks_values;      /* of environments, commands and ConfigMaps */
    string_list kept_paths; /* except for these */
    string_list paths;      /* to remove */
    bool drops_configmap_data, anonymises;
    const char *key_file; /* made if it is missing; NULL for a key that is kept nowhere */
};

struct redactor;

/* `options` are borrowed until it is freed. */
struct redactor *redactor_new(const struct redaction_options *options, struct error *error);
void redactor_free(struct redactor *redactor);

/* These two give something that is valid until the next call of either. Every object that goes onto
 * a tape must pass through the first. */
struct text redactor_apply(struct redactor *redactor, struct text object);
const char *redactor_name(struct redactor *redactor, const char *name);

struct fingerprint {
    char text[33];
};

/* Stands for the options and `more`. If it anonymises, it also stands for the key and gives none of
 * them away. The first release knew no masks: its fingerprint is the one without `covers_masks`. */
struct fingerprint redactor_fingerprint(const struct redactor *redactor, struct text more,
                                        bool covers_masks);

/* Stands for the key, and does not give it away. */
struct fingerprint redactor_key_id(const struct redactor *redactor);

bool redactor_anonymises(const struct redactor *redactor);

/* What may be kept of a server's complaint, which names users and namespaces. The caller frees it.
 */
char *redactor_complaint(const struct redactor *redactor, const char *complaint);

/* Adds what it leaves out to the "redacted" of a tape's header. */
void redactor_describe(const struct redactor *redactor, struct buffer *header);

/* The same for a tape that already has records, of which the new lines do not hold. */
void redactor_describe_since(const struct redactor *redactor, nanoseconds time,
                             struct buffer *header);

/* Names on standard error each path that has matched nothing, as it may be misspelled. */
void redactor_warn_of_unused(const struct redactor *redactor);
