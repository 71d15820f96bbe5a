/* Commands and values that Kubernetes repeats in its messages. */
#include "tape/redaction/rules.h"

enum { LONGEST_REFUSAL = 1024 };

struct text find_quoted_command(struct scan *scan, struct text word, struct text rest)
{
    if (!scan->search->masks_values)
        return NO_TEXT;
    if (text_is(word, "hook") && text_skip(&rest, " (["))
        return until(rest, "]) for Container");
    if (text_is(word, "exec") && text_skip(&rest, ": ") && starts_with_quote(rest))
        return quoted_value(rest);
    if (text_is(word, "command") && text_skip(&rest, " ") && starts_with_quote(rest))
        return quoted_value(rest);
    if ((text_is(word, "cmd") || text_is(word, "command")) && text_skip(&rest, " ["))
        return until(rest, "]");
    if (text_is(word, "ExecSync") && text_skip(&rest, " ")) {
        struct text command = text_from(after(rest, first_word(head(rest, WINDOW))), 1);
        return starts_with_quote(command) ? quoted_value(command) : NO_TEXT;
    }
    return NO_TEXT;
}

struct text find_printed_variable(struct scan *scan, struct text word, struct text rest)
{
    if (!scan->search->masks_values)
        return NO_TEXT;
    if (text_is(word, "Value") && text_skip(&rest, ":")) {
        rest = skip_any(rest, BLANKS);
        return starts_with_quote(rest) ? quoted_value(rest) : NO_TEXT;
    }
    if (word.data[0] == '-' && starts_with_any(rest, " =") &&
        text_in_list(word, "-e,--env,--from-literal")) {
        struct text name = first_word(skip_any(head(rest, WINDOW), " =" QUOTES));
        struct text value = after(rest, name);
        return text_skip(&value, "=") ? credential_at(value, SPACES, SUSPICION_CERTAIN) : NO_TEXT;
    }
    if (text_ends(word, "EnvVar") && text_skip(&rest, "{"))
        return until(rest, "}");
    if (text_is(word, "pod") && text_starts(rest, " updates may not change fields")) {
        struct text diff = after(rest, until(head(rest, LONGEST_REFUSAL), "\n"));
        return text_starts(diff, "\n") ? text_trim(diff) : NO_TEXT;
    }
    return NO_TEXT;
}

/* The suspicion that falls on the field at `path`, such as "spec.containers[0].env[1].value". */
static enum suspicion suspicion_of_field(const struct scan *scan, struct text path)
{
    struct name_sense last = name_read(path);
    if (!scan->search->masks_values || last.topic == TOPIC_IDENTIFIER)
        return last.suspicion;
    TEXT_EACH (step, path, '.') {
        struct text name = until(step, "[");
        enum topic topic = name_read(name).topic;
        if (topic == TOPIC_ENVIRONMENT || topic == TOPIC_COMMAND || topic == TOPIC_SCRIPT ||
            text_in_list(name, "data,binaryData,stringData"))
            return SUSPICION_CERTAIN;
    }
    return last.suspicion;
}

struct text find_refused_value(struct scan *scan, struct text word, struct text rest)
{
    if (!text_skip(&rest, " value: ") || !text_in_list(word, "Invalid,Unsupported,Duplicate"))
        return NO_TEXT;
    struct text lead = trim_end(before_within_window(scan, word), ": ");
    const char *space = memrchr(lead.data, ' ', lead.size);
    struct text path = space ? after(lead, between(space, space + 1)) : lead;
    enum suspicion suspicion = suspicion_of_field(scan, path);
    if (suspicion < SUSPICION_LIKELY)
        return NO_TEXT;
    return starts_with_quote(rest) ? credential_at(rest, "\n", suspicion) : until(rest, "\n");
}
