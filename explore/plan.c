#include "explore/plan.h"

#include <ctype.h>

#define PATH "plan"
enum { MOST_REPAIRS = 20 };

static void line_release(struct line *line)
{
    if (--line->references)
        return;
    free(line->about);
    free(line->json);
    free(line);
}

void plan_free(struct plan *plan)
{
    VECTOR_EACH (line, &plan->lines)
        line_release(*line);
    free(plan->lines.items);
    *plan = (struct plan){0};
}

void plan_share(struct plan *plan, struct line *line)
{
    line->references++;
    VECTOR_PUSH(&plan->lines, line);
}

struct plan plan_copy(const struct plan *plan)
{
    struct plan copy = {plan->role, .is_strict = plan->is_strict};
    VECTOR_EACH (line, &plan->lines)
        plan_share(&copy, *line);
    return copy;
}

void plan_replace(struct plan *plan, struct plan *taken)
{
    plan_free(plan);
    *plan = *taken;
    *taken = (struct plan){0};
}

void plan_insert(struct plan *plan, size_t index, const struct line *like, struct text json)
{
    struct line *line = NEW(struct line);
    *line =
        (struct line){0, like->section, like->segment, string_copy(like->about), text_copy(json)};
    plan_share(plan, line);
    struct line **lines = plan->lines.items;
    memmove(lines + index + 1, lines + index,
            (plan->lines.count - 1 - index) * sizeof(struct line *));
    lines[index] = line;
}

size_t plan_steps(const struct plan *plan)
{
    size_t count = 1;
    VECTOR_EACH (line, &plan->lines)
        count += (*line)->section == SECTION_STEPS;
    return count;
}

struct text line_verb(const struct line *line)
{
    if (line->section == SECTION_STEPS)
        JSON_MEMBERS (member, text_of(line->json))
            return member.key;
    return NO_TEXT;
}

struct text line_fault(const struct line *line)
{
    return line->section == SECTION_FAULTS  ? json_word(text_of(line->json))
           : line->section == SECTION_STEPS ? json_get_word(text_of(line->json), "fault")
                                            : NO_TEXT;
}

/* Whether YAML 1.1 reads it as this very string without quotes. */
static bool is_plain(struct text word, bool is_in_flow)
{
    size_t digits = 0;
    for (size_t i = 0; i < word.size; i++) {
        unsigned char letter = (unsigned char)word.data[i];
        if (!isalnum(letter) && !strchr(is_in_flow ? "-_./=" : "-_./=, ", letter))
            return false;
        digits += digits == i && isdigit(letter);
    }
    if (digits)
        return text_in_list(text_from(word, digits), "m,ms,s,Ki,Mi,Gi") && digits < word.size;
    char lower[8] = "";
    for (size_t i = 0; i < MIN(word.size, sizeof lower - 1); i++)
        lower[i] = (char)tolower((unsigned char)word.data[i]);
    return word.size && isalpha((unsigned char)*word.data) && !text_ends(word, " ") &&
           !text_in_list(text_of(lower), "y,n,yes,no,on,off,true,false,null");
}

/* JSON's escapes are YAML's too, but YAML allows no raw DEL, C1 control, U+FFFE or U+FFFF. */
static void write_word(struct buffer *out, struct text word, bool is_in_flow)
{
    if (is_plain(word, is_in_flow)) {
        buffer_append(out, word);
        return;
    }
    const unsigned char *bytes = (const unsigned char *)word.data;
    buffer_put(out, '"');
    for (size_t i = 0; i < word.size; i++) {
        if (bytes[i] == 0x7f)
            buffer_add(out, "\\x7f");
        else if (bytes[i] == 0xc2 && i + 1 < word.size && bytes[i + 1] < 0xa0)
            buffer_printf(out, "\\x%02x", bytes[++i]);
        else if (bytes[i] == 0xef && i + 2 < word.size && bytes[i + 1] == 0xbf &&
                 bytes[i + 2] >= 0xbe)
            buffer_printf(out, "\\uff%02x", bytes[i += 2] | 0xc0);
        else
            buffer_put(out, word.data[i]);
    }
    buffer_put(out, '"');
}

/* What is inside a line is in flow style, so that a line of the plan is a line of the file. */
static void write_value(struct buffer *out, struct text value, int depth)
{
    enum json_kind kind = json_kind(value);
    if (kind == JSON_STRING) {
        write_word(out, json_word(value), depth > 1);
        return;
    }
    if (kind != JSON_OBJECT && kind != JSON_ARRAY) {
        buffer_append(out, value);
        return;
    }
    struct json_cursor ahead = json_open(value, kind);
    bool is_bare = !depth && json_next(&ahead) && !json_next(&ahead);
    const char *separator = "";
    buffer_add(out, is_bare ? "" : kind == JSON_OBJECT ? "{" : "[");
    for (struct json_cursor member = json_open(value, kind); json_next(&member); separator = ", ") {
        buffer_add(out, separator);
        if (kind == JSON_OBJECT) {
            write_word(out, member.key, true);
            buffer_add(out, ": ");
        }
        write_value(out, member.value, is_bare ? 1 : 2);
    }
    buffer_add(out, is_bare ? "" : kind == JSON_OBJECT ? "}" : "]");
}

/* Gives the index of the plan's line that became the file's line `number`, or their count. */
static size_t write_lines(const struct plan *plan, struct buffer *yaml, int64_t number)
{
    static const char *const headings[] = {"", "given:\n", "faults:\n", "steps:\n"};
    size_t found = plan->lines.count;
    buffer_printf(yaml, "role: %s\n%s", plan->role->name, plan->is_strict ? "" : "lenient: true\n");
    number -= 1 + !plan->is_strict;
    for (enum section section = 0; section < COUNT(headings); section++) {
        const char *heading = headings[section];
        for (size_t i = 0; i < plan->lines.count; i++) {
            if (plan->lines.items[i]->section != section)
                continue;
            buffer_printf(yaml, "%s%s", heading, section == SECTION_SETTINGS ? "" : "  - ");
            write_value(yaml, text_of(plan->lines.items[i]->json), 0);
            buffer_put(yaml, '\n');
            number -= 1 + (*heading != 0);
            found = number ? found : i;
            heading = "";
        }
        if (section == SECTION_STEPS)
            buffer_printf(yaml, "%s  - heal: subject\n", heading);
    }
    return found;
}

void plan_write(const struct plan *plan, struct buffer *yaml)
{
    write_lines(plan, yaml, 0);
}

struct scenario *plan_read(const struct plan *plan, const char *name, struct error *error)
{
    AUTO_BUFFER yaml = {0};
    plan_write(plan, &yaml);
    return scenario_read(name, PATH, buffer_text(&yaml), error);
}

bool plan_repair(struct plan *plan)
{
    for (int repairs = 0; repairs <= MOST_REPAIRS; repairs++) {
        struct error error;
        struct scenario *scenario = plan_read(plan, PATH, &error);
        scenario_free(scenario);
        if (scenario)
            return true;
        struct text place = text_of(error.message);
        int64_t number;
        if (!text_skip(&place, PATH ":") || !text_to_integer(text_cut(&place, ':'), &number))
            return false;
        AUTO_BUFFER yaml = {0};
        size_t index = write_lines(plan, &yaml, number);
        if (index == plan->lines.count)
            return false;
        line_release(plan->lines.items[index]);
        VECTOR_REMOVE(&plan->lines, index);
    }
    return false;
}
