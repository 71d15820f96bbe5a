#include "explore/plan_yaml.h"

#include "replay/engine/role.h"

#include <ctype.h>

/* The settings have no heading: they are members of the scenario itself. */
static const char *const headings[SECTIONS] = {
    [SECTION_GIVEN] = "given", [SECTION_FAULTS] = "faults", [SECTION_STEPS] = "steps"};

/* What one line of the file holds: a heading, or the JSON of an element of its section. */
struct row {
    enum section section;
    char *json;   /* NULL for a heading */
    size_t index; /* in the plan, or NOT_IN_PLAN */
};
typedef VECTOR(struct row) row_list;
#define NOT_IN_PLAN SIZE_MAX

static void row_list_free(row_list *rows)
{
    VECTOR_EACH (row, rows)
        free(row->json);
    free(rows->items);
}

/* There must be a row already. */
static void add_row(row_list *rows, enum section section, const char *json, size_t index)
{
    if (rows->items[rows->count - 1].section != section)
        VECTOR_PUSH(rows, (struct row){section, NULL, NOT_IN_PLAN});
    VECTOR_PUSH(rows, (struct row){section, string_copy(json), index});
}

static row_list lay_out(const struct plan *plan)
{
    row_list rows = {0};
    struct buffer role = {0};
    json_write(&role, "{'role':%s}", plan->role->name);
    VECTOR_PUSH(&rows, (struct row){SECTION_SETTINGS, buffer_take(&role), NOT_IN_PLAN});
    if (!plan->is_strict)
        add_row(&rows, SECTION_SETTINGS, "{\"lenient\":true}", NOT_IN_PLAN);
    for (enum section section = 0; section < SECTIONS; section++)
        for (size_t i = 0; i < plan->lines.count; i++)
            if (plan->lines.items[i]->section == section)
                add_row(&rows, section, plan->lines.items[i]->json, i);
    if (!plan_ends_with_heal(plan))
        add_row(&rows, SECTION_STEPS, "{\"heal\":\"subject\"}", NOT_IN_PLAN);
    return rows;
}

/* Text */

/* Whether YAML 1.1 reads it as this very string without quotes. */
static bool is_plain(struct text word, bool is_in_flow)
{
    size_t digits = 0;
    for (size_t i = 0; i < word.size; i++) {
        unsigned char letter = (unsigned char)word.data[i];
        if (!isalnum(letter) && !strchr(is_in_flow ? "-_./=" : "-_./=, ", letter))
            return false;
        if (digits == i && isdigit(letter))
            digits++;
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
        if (bytes[i] == 0x7f) {
            buffer_add(out, "\\x7f");
        } else if (bytes[i] == 0xc2 && i + 1 < word.size && bytes[i + 1] < 0xa0) {
            buffer_printf(out, "\\x%02x", bytes[i + 1]);
            i += 1;
        } else if (bytes[i] == 0xef && i + 2 < word.size && bytes[i + 1] == 0xbf &&
                   bytes[i + 2] >= 0xbe) {
            buffer_printf(out, "\\uff%02x", bytes[i + 2] | 0xc0);
            i += 2;
        } else {
            buffer_put(out, word.data[i]);
        }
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

void plan_write(const struct plan *plan, struct buffer *yaml)
{
    SCOPED(row_list_free) row_list rows = lay_out(plan);
    VECTOR_EACH (row, &rows) {
        if (!row->json) {
            buffer_printf(yaml, "%s:\n", headings[row->section]);
            continue;
        }
        if (row->section != SECTION_SETTINGS)
            buffer_add(yaml, "  - ");
        write_value(yaml, text_of(row->json), 0);
        buffer_put(yaml, '\n');
    }
}

/* Nodes */

static struct yaml *new_node(enum yaml_kind kind, int number)
{
    struct yaml *node = NEW(struct yaml);
    node->kind = kind;
    node->line = number;
    return node;
}

static struct yaml *node_of(struct text json, int number);

/* Adds the members of an object to a mapping, or the elements of an array to a sequence. */
static void add_children(struct yaml *parent, struct text json, int number)
{
    for (struct json_cursor each = json_open(json, json_kind(json)); json_next(&each);) {
        struct yaml *child = node_of(each.value, number);
        if (parent->kind == YAML_MAPPING) {
            struct text quoted = {each.key.data - 1, each.key.size + 2};
            struct buffer key = {0};
            json_unquote(&key, quoted);
            child->key = buffer_take(&key);
        }
        VECTOR_PUSH(&parent->children, child);
    }
}

static struct yaml *node_of(struct text json, int number)
{
    enum json_kind kind = json_kind(json);
    if (kind == JSON_OBJECT || kind == JSON_ARRAY) {
        struct yaml *node = new_node(kind == JSON_OBJECT ? YAML_MAPPING : YAML_SEQUENCE, number);
        add_children(node, json, number);
        return node;
    }
    struct yaml *node = new_node(YAML_SCALAR, number);
    node->is_plain = kind != JSON_STRING;
    if (node->is_plain)
        buffer_append(&node->scalar, json);
    else
        json_unquote(&node->scalar, json);
    return node;
}

struct yaml *plan_to_nodes(const struct plan *plan, int *numbers)
{
    SCOPED(row_list_free) row_list rows = lay_out(plan);
    struct yaml *root = new_node(YAML_MAPPING, 1);
    int number = 0;
    VECTOR_EACH (row, &rows) {
        number++;
        if (row->index != NOT_IN_PLAN)
            numbers[row->index] = number;
        if (row->section == SECTION_SETTINGS) {
            add_children(root, text_of(row->json), number);
        } else if (row->json) {
            struct yaml *list = root->children.items[root->children.count - 1];
            VECTOR_PUSH(&list->children, node_of(text_of(row->json), number));
        } else {
            struct yaml *list = new_node(YAML_SEQUENCE, number);
            list->key = string_copy(headings[row->section]);
            VECTOR_PUSH(&root->children, list);
        }
    }
    return root;
}
