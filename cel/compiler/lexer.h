/* Cuts an expression into tokens. */
#pragma once

#include "cel/compiler/unit.h"

enum token_kind { TOKEN_END, TOKEN_INVALID, TOKEN_SIGN, TOKEN_WORD, TOKEN_CONSTANT };

struct token {
    enum token_kind kind;
    struct text text;
    struct cel_value value; /* of a constant; an int has no sign yet, and is held as a `natural` */
};

/* The first token at or after `offset`. It has complained of one that is not valid. */
struct token lexer_read(struct unit *unit, size_t offset);
