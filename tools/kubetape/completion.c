#include "tools/kubetape/completion.h"

#include "tools/kubetape/values.h"

#include <ctype.h>

/* As a shell would, with no expansion. The last word may be empty or in an open quote. */
static void split(const char *line, string_list *words)
{
    struct buffer word = {0};
    char quote = 0;
    bool is_in_word = false;
    for (; *line; line++) {
        bool is_space = !quote && isspace((unsigned char)*line);
        if (is_space && is_in_word)
            VECTOR_PUSH(words, buffer_take(&word));
        else if (*line == '\\' && quote != '\'' && line[1])
            buffer_put(&word, *++line);
        else if (quote ? *line == quote : *line == '\'' || *line == '"')
            quote = (char)(quote ? 0 : *line);
        else if (!is_space)
            buffer_put(&word, *line);
        is_in_word = !is_space;
    }
    VECTOR_PUSH(words, buffer_take(&word));
}

static bool is_option(const char *word)
{
    return word[0] == '-';
}

static bool is_redirection(const char *word)
{
    return text_in_list(text_of(word), "<,>,>>,2>,2>>,&>");
}

/* What the words before the cursor say. */
struct place {
    const struct option *awaited; /* whose value comes next */
    int operands;
    struct buffer said; /* the operands, each with a space after it */
    char **program;     /* the word after "--" */
};

static void read_words(const struct subcommand *subcommand, char **words, struct place *place,
                       struct offers *offers)
{
    struct error ignored;
    for (; *words && !place->program; words++) {
        struct text value = text_of(*words);
        const struct option *option = place->awaited;
        place->awaited = NULL;
        if (string_equal(*words, "--")) {
            place->program = words + 1;
        } else if (!option && is_option(*words)) {
            option = options_find(subcommand->options, text_cut(&value, '='), &ignored);
            place->awaited = option && option->value && !value.data ? option : NULL;
        } else if (!option) {
            place->operands++;
            buffer_printf(&place->said, "%s ", *words);
        }
        if (option && option->read == read_role && value.data)
            read_role(&offers->role, value.data, &ignored);
    }
}

static void offer_options(const struct subcommand *subcommand, struct offers *offers)
{
    struct error ignored;
    struct text value = offers->stem, spelling = text_cut(&value, '=');
    if (value.data) {
        const struct option *option = options_find(subcommand->options, spelling, &ignored);
        offers->stem = value;
        offers_add_form(offers, text_of(option ? option->value : NULL));
        return;
    }
    OPTIONS_EACH (option, subcommand->options) {
        AUTO_FREE char *name = string_format("--%s", option->name);
        offers_add(offers, text_of(name), option->help);
    }
    offers_add(offers, TEXT("--help"), "explain this command");
    if (subcommand_runs_program(subcommand))
        offers_add(offers, TEXT("--"), "a COMMAND follows");
}

static void offer_operands(const struct subcommand *subcommand, struct place *place,
                           struct offers *offers)
{
    struct text form = values_of_operands(subcommand);
    if (text_is(form, "TOPIC") && place->operands) {
        AUTO_FREE char *group = text_copy(text_trim(buffer_text(&place->said)));
        if (subcommand_is_group(offers->families, group))
            offers_add_commands(offers, group);
        return;
    }
    /* The operands of these are one phrase. */
    if (text_in_list(form, "FAULT,KEY=VALUE")) {
        buffer_append(&place->said, offers->stem);
        offers->stem = buffer_text(&place->said);
    }
    offers_add_form(offers, form);
}

/* `words` are those between the program's name and the last one, and end with NULL. */
static void offer(char **words, struct place *place, struct offers *offers)
{
    struct error ignored;
    bool starts_option = text_starts(offers->stem, "-");
    if (!words[0] && starts_option) {
        offers_add(offers, TEXT("--help"), "list the commands");
        offers_add(offers, TEXT("--version"), "print the version");
    } else if (!words[0] || (subcommand_is_group(offers->families, words[0]) && !words[1])) {
        offers_add_commands(offers, words[0]);
    }
    const struct subcommand *subcommand =
        words[0] ? subcommand_find(offers->families, &words, &ignored) : NULL;
    if (!subcommand)
        return;
    read_words(subcommand, words, place, offers);
    if (place->program)
        return;
    if (place->awaited)
        offers_add_form(offers, text_of(place->awaited->value));
    else if (starts_option ||
             (subcommand->operands != ANY_NUMBER && place->operands >= subcommand->operands))
        offer_options(subcommand, offers);
    else
        offer_operands(subcommand, place, offers);
}

void completion_write(const struct family *families, const char *line, struct buffer *out)
{
    static const char *const paths[] = {
        [NO_PATHS] = "nothing", [ANY_FILE] = "files", [ONLY_FOLDERS] = "folders"};
    SCOPED(string_list_free) string_list words = {0};
    split(line, &words);
    AUTO_FREE char *last = words.items[words.count - 1];
    words.items[words.count - 1] = NULL;
    struct offers offers = {.families = families, .stem = text_of(last)};
    struct place place = {0};
    if (words.count > 1 && is_redirection(words.items[words.count - 2]))
        offers.paths = ANY_FILE;
    else if (words.count > 1)
        offer(words.items + 1, &place, &offers);
    if (place.program)
        buffer_printf(out, "command %td\n", place.program - words.items + 1);
    else
        buffer_printf(out, "%s\n", paths[offers.paths]);
    buffer_printf(out, "%.*s\n%s", TEXT_ARG(offers.stem), buffer_string(&offers.lines));
    buffer_free(&offers.lines);
    buffer_free(&place.said);
}
