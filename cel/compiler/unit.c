#include "cel/compiler/unit.h"

struct node *node_new(struct unit *unit, enum node_kind kind, size_t offset,
                      struct node *const *children, size_t count)
{
    struct node *node = CEL_NEW(&unit->constants.arena, struct node);
    *node = (struct node){.kind = kind, .offset = offset, .count = count};
    if (count)
        node->children = cel_allocate(&unit->constants.arena, count, sizeof *children);
    for (size_t i = 0; i < count; i++) {
        node->children[i] = children[i];
        node->height = MAX(node->height, children[i]->height + 1);
    }
    return node;
}

struct node *node_constant(struct unit *unit, size_t offset, struct cel_value value)
{
    struct node *node = node_new(unit, NODE_CONSTANT, offset, NULL, 0);
    node->value = value;
    return node;
}

struct node *node_name(struct unit *unit, size_t offset, const char *name)
{
    struct node *node = node_new(unit, NODE_NAME, offset, NULL, 0);
    node->name = name;
    return node;
}

struct node *node_call(struct unit *unit, size_t offset, const char *name, struct node *first,
                       struct node *second, struct node *third)
{
    struct node *arguments[] = {first, second, third};
    size_t count = !first ? 0 : !second ? 1 : !third ? 2 : 3;
    struct node *node = node_new(unit, NODE_CALL, offset, arguments, count);
    node->name = name;
    return node;
}

void unit_complain(struct unit *unit, size_t offset, const char *format, ...)
{
    enum { MOST_PROBLEMS = 100 };
    if (unit->problems.count == MOST_PROBLEMS)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = cel_vprintf(&unit->constants.arena, format, arguments);
    va_end(arguments);
    VECTOR_PUSH(&unit->problems, (struct problem){offset, unit->problems.count, message});
}

const char *unit_type_name(struct unit *unit, const struct cel_type *type)
{
    struct buffer name = {0};
    cel_type_print(&name, type);
    return cel_keep(&unit->constants.arena, &name).data;
}

static int by_place(const void *a, const void *b)
{
    const struct problem *first = a, *second = b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

static void print_problem(struct buffer *out, struct text source, const struct problem *problem)
{
    enum { LONGEST_SHOWN = 16384 };
    size_t number = 1, start = 0;
    for (size_t i = 0; i < problem->offset; i++) {
        if (source.data[i] == '\n') {
            number++;
            start = i + 1;
        }
    }
    struct text rest = text_from(source, start), line = text_cut(&rest, '\n');
    struct text before = {line.data, problem->offset - start};
    buffer_printf(out, "ERROR: <input>:%zu:%zu: %s", number, cel_count_points(before) + 1,
                  problem->message);
    if (!source.size || line.size > LONGEST_SHOWN)
        return;
    buffer_add(out, "\n | ");
    for (size_t i = 0; i < line.size; i++)
        buffer_put(out, (char)(line.data[i] == '\t' || !line.data[i] ? ' ' : line.data[i]));
    buffer_add(out, "\n | ");
    for (size_t i = 0; i < before.size; i++)
        if ((before.data[i] & 0xc0) != 0x80)
            buffer_add(out, before.data[i] & 0x80 ? "\uff0e" : ".");
    buffer_add(out, before.size < line.size && line.data[before.size] & 0x80 ? "\uff3e" : "^");
}

void unit_print_problems(struct unit *unit, struct buffer *out)
{
    VECTOR_SORT(&unit->problems, by_place);
    VECTOR_EACH (problem, &unit->problems) {
        if (problem != unit->problems.items)
            buffer_put(out, '\n');
        print_problem(out, unit->source, problem);
    }
}
