/* Reads a text once, word by word, and asks each rule. */
#include "tape/redaction/search.h"

#include "tape/redaction/rules.h"

#include <assert.h>

/* Returns what follows `found`. */
static struct text hide(struct scan *scan, struct text found)
{
    assert(found.size);
    assert(found.data + found.size <= scan->text.data + scan->text.size);
    if (!is_mask(found))
        mask_text(scan->search->masker, found, rewrite_replace(&scan->rewrite, found));
    scan->colon = NULL;
    scan->slash = NULL;
    scan->previous_word = NO_TEXT;
    scan->pair_name = NULL;
    return after(scan->text, found);
}

/* Returns what is left to read. */
static struct text read_word(struct scan *scan, struct text word)
{
    static rule *const rules[] = {find_private_key,      find_issued_token, find_in_url,
                                  find_percent_encoded,  find_flag_value,   find_assigned,
                                  find_second_argument,  find_next_word,    find_quoted_command,
                                  find_printed_variable, find_refused_value};
    struct text rest = after(scan->text, word);
    if (text_is(word, "-")) /* an item of a list */
        return rest;
    note_names(scan, word, rest);
    struct text found = NO_TEXT;
    for (size_t i = 0; i < COUNT(rules) && !found.size; i++)
        found = rules[i](scan, word, rest);
    note_program(scan->search, word);
    scan->is_line_start = false;
    scan->previous_word = word;
    return found.size ? hide(scan, found) : rest;
}

/* Reads the first byte of `rest`, which is in no word. Returns what is left to read. */
static struct text read_punctuation(struct scan *scan, struct text rest)
{
    char byte = rest.data[0];
    if (byte == '@') {
        struct text found = find_in_dsn(scan, rest);
        if (found.size)
            hide(scan, found);
    } else if (byte == '>') {
        struct text found = find_after_angle(scan, text_from(rest, 1));
        if (found.size)
            return hide(scan, found);
    } else if (byte == ':' && !scan->colon) {
        scan->colon = word_in_list(scan->previous_word, "jdbc,oracle") ? NULL : rest.data;
    } else if (byte == '/' && !scan->slash) {
        scan->slash = rest.data;
    } else if (is_one_of(byte, SPACES "\"")) {
        scan->colon = NULL;
        scan->slash = NULL;
        scan->is_in_url = false;
    }
    if (is_one_of(byte, ";|&") || (byte == '\n' && byte_before(scan, rest) != '\\'))
        scan->search->programs = 0;
    if (byte == '\n') {
        scan->line = rest.data + 1;
        scan->is_line_start = true;
    } else if (!is_one_of(byte, BLANKS QUOTES "#")) {
        scan->is_line_start = false;
    }
    /* The letter of an escape is no part of the next word. */
    bool is_escape = byte == '\\' && starts_with_any(text_from(rest, 1), "nrt");
    return text_from(rest, is_escape ? 2 : 1);
}

bool search_text(struct search *search, struct text text, struct buffer *out)
{
    struct scan scan = {.search = search,
                        .text = text,
                        .rewrite = {.source = text, .out = out},
                        .line = text.data,
                        .is_line_start = true};
    struct text rest = text;
    if (!text_starts(text, "--") && is_credential(search->next_word, text))
        rest = hide(&scan, text);
    search->next_word = SUSPICION_NONE;
    while (rest.size) {
        struct text word = first_word(rest);
        rest = word.size ? read_word(&scan, word) : read_punctuation(&scan, rest);
    }
    return rewrite_finish(&scan.rewrite);
}
