/* Keeps secrets off tapes. docs/redaction.md has the rules. Objects are compact JSON. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/* What every tape's header says was left out, as a JSON array. */
#define REDACTED                                                                                   \
    "[\"Secret values\",\"environment values that look like credentials\","                        \
    "\"copies of both in annotations\"]"

/* The rules that always hold, which the tape's writer applies. If they change anything in `json`,
 * it appends the result and returns true. */
bool redact(struct text json, struct buffer *out);

/* What a user may ask for besides. */
struct redaction_options {
    string_list paths;
    bool drops_configmap_data, anonymises;
    const char *key_file; /* made if it is missing; NULL for a key that is kept nowhere */
};

struct redactor;

/* `options` are borrowed until it is freed. */
struct redactor *redactor_new(const struct redaction_options *options, struct error *error);
void redactor_free(struct redactor *redactor);

/* These three give something that is valid until the next call of any. */
struct text redactor_apply(struct redactor *redactor, struct text object);
const char *redactor_name(struct redactor *redactor, const char *name);
/* Stands for the options, the key and `more`, and gives none of them away. */
const char *redactor_fingerprint(struct redactor *redactor, struct text more);

bool redactor_anonymises(const struct redactor *redactor);

/* What may be kept of a server's complaint, which names users and namespaces. The caller frees it.
 */
char *redactor_complaint(const struct redactor *redactor, const char *complaint);

/* Adds what it leaves out to the "redacted" of a tape's header. */
void redactor_describe(const struct redactor *redactor, struct buffer *header);

/* Names on standard error each path that has matched nothing, as it may be misspelled. */
void redactor_warn_of_unused(const struct redactor *redactor);
