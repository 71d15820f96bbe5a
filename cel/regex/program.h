/* A compiled regular expression: the states of an automaton. */
#pragma once

#include "common/base/text.h"

enum regex_operation {
    REGEX_POINT, /* takes the character `point` */
    REGEX_SET,   /* takes a character of `set` */
    REGEX_FORK,  /* goes on at `first`, and if that finds nothing at `second` */
    REGEX_JUMP,  /* goes on at `first` */
    REGEX_TEXT_START,
    REGEX_TEXT_END,
    REGEX_LINE_START,
    REGEX_LINE_END,
    REGEX_WORD_EDGE,
    REGEX_NO_WORD_EDGE,
    REGEX_MATCH,
};

struct regex_step {
    enum regex_operation operation;
    union {
        uint32_t point;
        struct regex_set *set;
        struct {
            int first, second; /* counted from this step, so that steps can be copied */
        };
    };
};

struct regex {
    VECTOR(struct regex_step) steps;
    VECTOR(struct regex_set *) sets;
};
