#include "tools/kubetape/commands.h"

struct text subcommand_within(const struct subcommand *subcommand, const char *group)
{
    struct text rest = text_of(subcommand->name);
    return text_is(text_cut(&rest, ' '), group) ? rest : NO_TEXT;
}

static void list_members(const struct family *families, const char *group, struct buffer *members)
{
    SUBCOMMANDS_EACH (subcommand, families) {
        struct text member = subcommand_within(subcommand, group);
        if (member.size) {
            buffer_separate(members, ", ");
            buffer_append(members, member);
        }
    }
}

bool subcommand_is_group(const struct family *families, const char *word)
{
    AUTO_BUFFER members = {0};
    list_members(families, word, &members);
    return members.size;
}

const struct subcommand *subcommand_find(const struct family *families, char ***words,
                                         struct error *error)
{
    const char *first = (*words)[0], *second = (*words)[1];
    AUTO_BUFFER members = {0};
    list_members(families, first, &members);
    bool is_long = members.size;
    if (is_long && !second) {
        error_set(error, "%s needs one of these after it: %s", first, members.data);
        return NULL;
    }
    AUTO_FREE char *name = is_long ? string_format("%s %s", first, second) : string_copy(first);
    AUTO_BUFFER known = {0};
    *words += 1 + is_long;
    SUBCOMMANDS_EACH (subcommand, families) {
        struct text rest = text_of(subcommand->name), head = text_cut(&rest, ' ');
        struct text offered = is_long ? text_of(subcommand->name) : head;
        if (string_equal(subcommand->name, name))
            return subcommand;
        if ((!is_long || text_is(head, first)) && !text_in_list(offered, buffer_string(&known)))
            buffer_printf(&known, "%.*s,", TEXT_ARG(offered));
    }
    error_unknown(error, "command", text_of(name), known.data);
    return NULL;
}

bool subcommand_runs_program(const struct subcommand *subcommand)
{
    return text_contains(text_of(subcommand->usage), "-- COMMAND");
}
