/* Values that a shell, JSON, YAML, INI, XML or a program gives to a credential's name. */
#include "tape/redaction/rules.h"

/* The name that is given in `rest`, which follows "name" or "key" in YAML, JSON or XML. */
static struct text given_name(struct text rest)
{
    struct text sign = skip_any(head(rest, WINDOW), QUOTES BLANKS "\\");
    if (!starts_with_any(sign, "=:>"))
        return NO_TEXT;
    return first_word(skip_any(text_from(sign, 1), QUOTES BLANKS "\\"));
}

/* What the first "name" or "key" that follows in the same item or tag raises. */
static enum suspicion suspicion_of_later_name(struct text rest)
{
    rest = until(until_any(head(rest, WINDOW), ">}"), "- ");
    while (rest.size) {
        struct text word = first_word(rest);
        rest = text_from(rest, MAX(word.size, 1));
        if (word_is(word, "name") || word_is(word, "key"))
            return name_read(given_name(rest)).suspicion;
    }
    return SUSPICION_NONE;
}

/* What a "value" has from the name before or after it. */
static enum suspicion paired_suspicion(const struct scan *scan, struct text word)
{
    enum suspicion suspicion = name_read(scan->previous_word).suspicion;
    if (scan->pair_name && word.data - scan->pair_name < WINDOW)
        suspicion = MAX(suspicion, scan->pair_suspicion);
    return MAX(suspicion, suspicion_of_later_name(after(scan->text, word)));
}

/* The suspicion that falls on the value that `name` is given. */
static enum suspicion suspicion_of(const struct scan *scan, struct text name)
{
    struct name_sense sense = name_read(name);
    if (sense.topic == TOPIC_VARIABLE && scan->search->masks_values)
        return SUSPICION_CERTAIN;
    enum suspicion suspicion = sense.suspicion;
    if (sense.is_pair_value)
        suspicion = MAX(suspicion, paired_suspicion(scan, name));
    if (scan->is_in_secret_section && scan->is_line_start && sense.topic == TOPIC_NONE)
        suspicion = MAX(suspicion, SUSPICION_POSSIBLE);
    if (!is_one_of(byte_before(scan, name), "?&"))
        return suspicion;
    if (text_is(name, "code"))
        return SUSPICION_POSSIBLE;
    return suspicion == SUSPICION_NONE ? SUSPICION_NONE : SUSPICION_CERTAIN;
}

/* Whether `value` is the first of a connection string and has spaces, as in "a b;Server=db". */
static bool is_spaced_first_setting(struct text value)
{
    struct text window = head(value, WINDOW);
    struct text first = until_any(window, ";=\n");
    struct text rest = after(window, first);
    if (!(text_contains(first, " ") || is_mask(first)) || !text_skip(&rest, ";"))
        return false;
    struct text next_name = until_any(rest, "=");
    return next_name.size < rest.size ? consists_of(next_name, " ") : !text_trim(rest).size;
}

/* "NAME=VALUE": in a shell, a query, a connection string, or an INI file. */
static struct text find_after_equals(const struct scan *scan, struct text name, struct text value,
                                     enum suspicion suspicion)
{
    char before = byte_before(scan, name);
    bool is_spaced = starts_with_any(value, BLANKS);
    bool is_setting = scan->is_line_start && (is_spaced || islower((unsigned char)name.data[0]));
    struct name_sense sense = name_read(name);
    if (sense.topic == TOPIC_KEY && suspicion == SUSPICION_POSSIBLE && !word_is(name, "key"))
        suspicion = SUSPICION_CERTAIN;
    if (text_starts(value, "~\"")) /* a matcher of PromQL */
        return NO_TEXT;
    if (text_starts(skip_any(value, BLANKS), "[\"") || text_starts(skip_any(value, BLANKS), "[\n"))
        return suspicion >= SUSPICION_LIKELY ? until(skip_any(value, BLANKS "["), "]") : NO_TEXT;
    struct text block = skip_any(value, BLANKS);
    if (text_skip(&block, "{") && starts_with_any(block, SPACES))
        return suspicion >= SUSPICION_LIKELY ? text_trim(until(block, "}")) : NO_TEXT;
    const char *stops = SPACES;
    if (is_one_of(before, "?&"))
        stops = SPACES "&";
    else if (before == ';')
        stops = ";\r\n";
    else if (sense.topic == TOPIC_HEADER || (is_setting && suspicion >= SUSPICION_LIKELY))
        stops = "\r\n";
    else if (is_spaced_first_setting(value))
        stops = ";";
    return credential_at(skip_any(value, BLANKS), stops, suspicion);
}

/* The line after the first of `text` that is neither empty nor a comment, if it is near. */
static struct text next_line(struct text text)
{
    struct text rest = head(text, WINDOW);
    text_cut(&rest, '\n');
    TEXT_EACH (line, rest, '\n') {
        struct text content = text_trim(line);
        if (content.size && !text_starts(content, "#"))
            return content;
    }
    return NO_TEXT;
}

static bool is_mapping_entry(struct text line)
{
    return text_contains(line, ": ") || text_ends(line, ":");
}

/* Whether a mapping that starts with `entry` is masked whole. One that names a Secret is not. */
static bool is_masked_mapping(const struct scan *scan, struct text entry)
{
    struct text key = first_word(skip_any(entry, "{" QUOTES SPACES "\\"));
    return scan->search->masks_mappings && !word_is(key, "secretname") &&
           name_read(key).topic != TOPIC_REFERENCE;
}

/* "NAME:" with its value on the lines below. */
static struct text find_below(const struct scan *scan, struct text name, struct text value)
{
    struct text entry = next_line(value);
    if (!starts_with_any(value, "|>") && is_mapping_entry(entry) && !is_masked_mapping(scan, entry))
        return NO_TEXT;
    return indented_block(value, (size_t)(name.data - scan->line));
}

/* "NAME: VALUE" at the start of a line. YAML may go on with the value below, or have only a comment
 * or an anchor before it. */
static struct text find_in_entry(const struct scan *scan, struct text name, struct text value,
                                 enum suspicion suspicion)
{
    struct text below = next_line(value);
    bool is_nested = below.size && is_mapping_entry(below) &&
                     indented_block(head(value, WINDOW), (size_t)(name.data - scan->line)).size;
    if (is_nested && starts_with_any(value, "#&"))
        return find_below(scan, name, value);
    struct text found = credential_at(value, "\r\n", suspicion);
    if (found.data == value.data && !is_one_of(byte_before(scan, name), QUOTES)) {
        /* No quote is open, so none ends the value. */
        struct text line_rest = trim_end(until_any(after(value, found), "\r\n"), BLANKS ",");
        found.size += line_rest.size;
    }
    if (!found.size || is_nested || text_starts(below, "- "))
        return found;
    struct text block = indented_block(value, (size_t)(name.data - scan->line));
    if (!block.size || block.data < found.data + found.size)
        return found;
    return text_starts(value, "# ") ? block : between(found.data, block.data + block.size);
}

/* "NAME: VALUE": in YAML, JSON, a header, or a sentence that only looks so. */
static struct text find_after_colon(const struct scan *scan, struct text name, struct text rest,
                                    enum suspicion suspicion)
{
    enum topic topic = name_read(name).topic;
    struct text value = skip_any(rest, BLANKS);
    struct text first = until_any(head(value, WINDOW), SPACES);
    char before = byte_before(scan, name);
    if (starts_with_quote(value))
        return credential_at(value, SPACES, suspicion);
    if (text_starts(value, "{"))
        return suspicion >= SUSPICION_LIKELY && !text_starts(value, "{{") &&
                       is_masked_mapping(scan, head(value, WINDOW))
                   ? until(text_from(value, 1), "}")
                   : NO_TEXT;
    if (text_starts(value, "["))
        return suspicion >= SUSPICION_LIKELY ? until(text_from(value, 1), "]") : NO_TEXT;
    if (!first.size ||
        (starts_with_any(first, "|>") && !skip_any(text_from(first, 1), "+-123456789").size))
        return scan->is_line_start && suspicion >= SUSPICION_LIKELY ? find_below(scan, name, value)
                                                                    : NO_TEXT;
    if (value.size == rest.size) {
        if (is_one_of(name.data[name.size], QUOTES "\\"))
            return credential_at(value, SPACES ",}]", suspicion);
        /* Names have colons too: "system:token:reader", "example.com/password:v1". */
        if (is_one_of(before, "/:") || (topic == TOPIC_SECRET && !looks_random(first)))
            return NO_TEXT;
        if (topic != TOPIC_PASSWORD && topic != TOPIC_HEADER)
            suspicion = SUSPICION_POSSIBLE;
    }
    if (scan->is_line_start && suspicion >= SUSPICION_LIKELY)
        return find_in_entry(scan, name, value, suspicion);
    if (topic == TOPIC_HEADER)
        return credential_at(value, "\r\n", suspicion);
    if (starts_with_prose(value) && !(topic == TOPIC_PASSWORD && is_last_word(value)))
        return NO_TEXT;
    return credential_at(value, SPACES, suspicion);
}

struct text find_assigned(struct scan *scan, struct text name, struct text rest)
{
    struct text sign = skip_any(skip_any(head(rest, WINDOW), QUOTES "\\]"), BLANKS);
    if (!starts_with_any(sign, "=:") || text_starts(sign, "==") || text_starts(sign, "://"))
        return NO_TEXT;
    enum suspicion suspicion = suspicion_of(scan, name);
    if (suspicion == SUSPICION_NONE)
        return NO_TEXT;
    struct text value = after(rest, head(sign, 0));
    if (text_skip(&value, "=>") || text_skip(&value, ":=") || text_skip(&value, "="))
        return find_after_equals(scan, name, value, suspicion);
    value = text_from(value, 1);
    /* As in: failed for volume "db-password" : secret "db" not found. */
    if (is_one_of(sign.data[-1], BLANKS) && !scan->is_line_start &&
        !starts_with_quote(skip_any(head(value, WINDOW), BLANKS)))
        suspicion = SUSPICION_POSSIBLE;
    return find_after_colon(scan, name, value, suspicion);
}

struct text find_second_argument(struct scan *scan, struct text word, struct text rest)
{
    if (!starts_with_any(rest, QUOTES "\\"))
        return NO_TEXT;
    struct text lead = trim_end(before_within_window(scan, word), QUOTES BLANKS "\\");
    struct text comma = skip_any(head(rest, WINDOW), QUOTES BLANKS "\\");
    if (!text_ends(lead, "(") || !text_skip(&comma, ","))
        return NO_TEXT;
    struct text value = after(rest, head(skip_any(comma, SPACES), 0));
    return starts_with_quote(value) ? credential_at(value, SPACES, name_read(word).suspicion)
                                    : NO_TEXT;
}

/* The content of an element of XML. `rest` follows its opening tag. */
static struct text find_in_element(struct text rest, enum suspicion suspicion)
{
    struct text data = skip_any(head(rest, WINDOW), SPACES);
    if (text_skip(&data, "<![CDATA[")) {
        if (!is_credential(suspicion, until(data, "]]>")))
            return NO_TEXT;
        return until(after(rest, head(data, 0)), "]]>");
    }
    struct text content = until(rest, "<");
    bool is_element = text_starts(after(rest, content), "</");
    return is_element && is_credential(suspicion, text_trim(content)) ? content : NO_TEXT;
}

void note_names(struct scan *scan, struct text word, struct text rest)
{
    if (word.data == scan->line + 1 && byte_before(scan, word) == '[')
        scan->is_in_secret_section = name_read(word).suspicion >= SUSPICION_LIKELY;
    if (is_tag_name(scan, word)) {
        scan->is_in_tag = true;
        scan->tag_suspicion = suspicion_of(scan, word);
    }
    if (!starts_with_any(rest, "=:>\\" QUOTES) || !name_read(word).is_pair_name)
        return;
    struct text name = given_name(rest);
    if (!name.size)
        return;
    scan->pair_name = word.data;
    scan->pair_suspicion = name_read(name).suspicion;
    if (scan->is_in_tag && text_starts(rest, "="))
        scan->tag_suspicion = MAX(scan->tag_suspicion, scan->pair_suspicion);
}

struct text find_after_angle(struct scan *scan, struct text rest)
{
    bool ends_tag = scan->is_in_tag && scan->tag_suspicion != SUSPICION_NONE;
    scan->is_in_tag = false;
    if (ends_tag)
        return find_in_element(rest, scan->tag_suspicion);
    struct text lead = between(scan->line, rest.data);
    if (text_starts(lead, "user ") && text_ends(lead, " >"))
        return credential_at(rest, SPACES, SUSPICION_CERTAIN);
    return NO_TEXT;
}
