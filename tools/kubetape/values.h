/* What the capital words of a usage stand for, and what may be typed in their place.
 *
 * An option names its value with a form: alternatives between "|", each a row of this table or a
 * literal in small letters. A form that ends in ",..." is a list with commas. */
#pragma once

#include "tools/kubetape/commands.h"

enum paths { NO_PATHS, ANY_FILE, ONLY_FOLDERS };

/* What may be typed at one place. */
struct offers {
    const struct family *families; /* may be NULL unless commands are offered */
    struct text stem;              /* what has been typed of it, borrowed */
    const struct role *role;       /* that --as has named */
    enum paths paths;
    struct buffer lines; /* an offer, a tab and its meaning, on each; the caller frees it */
};

struct value {
    const char *name, *meaning;
    bool is_obvious; /* --help need not explain it */
    bool is_listed;  /* its meaning goes on with all of its offers */
    enum paths paths;
    void (*offer)(struct offers *offers); /* or NULL. It may shorten the stem from the front */
};

/* Ends with a row whose name is NULL. */
extern const struct value values[];

/* The form of its operands, or an empty text. */
struct text values_of_operands(const struct subcommand *subcommand);

bool values_mention(struct text form, const struct value *value);

/* Fails if one of the form's alternatives is neither a row nor a literal. */
bool values_check(struct text form, struct error *error);

void value_explain(const struct value *value, struct buffer *out);

/* Each adds only what starts with the stem, and adds it once. `meaning` may be NULL. */
void offers_add(struct offers *offers, struct text word, const char *meaning);
void offers_add_form(struct offers *offers, struct text form);

/* The first words of all commands; or with a `group`, the second words of its own. */
void offers_add_commands(struct offers *offers, const char *group);
