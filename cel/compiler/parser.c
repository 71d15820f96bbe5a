/* Recursive descent. Each function reads one part of the grammar, or complains and gives NULL. */
#include "cel/compiler/parser.h"

#include "cel/compiler/lexer.h"
#include "cel/compiler/macros.h"
#include "cel/values/schema.h"

/* Kubernetes' limits. */
enum { DEEPEST = 250, LONGEST = 100 * 1000, FIRST_WITH_OPTIONALS = 28 };

struct parser {
    struct unit *unit;
    struct token token; /* the next one */
    int depth;
};

typedef VECTOR(struct node *) node_list;

static void free_nodes(node_list *nodes)
{
    free(nodes->items);
}
#define AUTO_NODES SCOPED(free_nodes) node_list

static size_t here(const struct parser *self)
{
    return (size_t)(self->token.text.data - self->unit->source.data);
}

static void advance(struct parser *self)
{
    self->token = lexer_read(self->unit, here(self) + self->token.text.size);
}

static bool sees(const struct parser *self, const char *sign)
{
    return self->token.kind == TOKEN_SIGN && text_is(self->token.text, sign);
}

static bool accept(struct parser *self, const char *sign)
{
    if (!sees(self, sign))
        return false;
    advance(self);
    return true;
}

static struct node *mismatch(struct parser *self, const char *wanted)
{
    struct text seen = self->token.kind == TOKEN_END ? TEXT("<EOF>") : self->token.text;
    if (self->token.kind != TOKEN_INVALID)
        unit_complain(self->unit, here(self), "Syntax error: mismatched input '%.*s' expecting %s",
                      TEXT_ARG(seen), wanted);
    return NULL;
}

static bool expect(struct parser *self, const char *sign)
{
    if (accept(self, sign))
        return true;
    mismatch(self, cel_printf(&self->unit->constants.arena, "'%s'", sign));
    return false;
}

static struct node *too_deep(struct parser *self)
{
    unit_complain(self->unit, here(self), "expression recursion limit exceeded: %d", DEEPEST);
    return NULL;
}

static struct node *bounded(struct parser *self, struct node *node)
{
    return node && node->height > DEEPEST ? too_deep(self) : node;
}

static const char *take_word(struct parser *self)
{
    if (self->token.kind != TOKEN_WORD) {
        mismatch(self, "IDENTIFIER");
        return NULL;
    }
    const char *word = cel_printf(&self->unit->constants.arena, "%.*s", TEXT_ARG(self->token.text));
    advance(self);
    return word;
}

/* Whether a "?" comes next. It is always an error in a release that has no optional values. */
static bool accept_optional(struct parser *self)
{
    return self->unit->minor >= FIRST_WITH_OPTIONALS && accept(self, "?");
}

static struct node *expression(struct parser *self);

/* From the opening bracket on. `receiver` may be NULL. */
static struct node *call(struct parser *self, const char *name, struct node *receiver)
{
    size_t offset = here(self);
    AUTO_NODES arguments = {0};
    if (receiver)
        VECTOR_PUSH(&arguments, receiver);
    advance(self);
    if (!sees(self, ")")) {
        do {
            struct node *argument = expression(self);
            if (!argument)
                return NULL;
            VECTOR_PUSH(&arguments, argument);
        } while (accept(self, ","));
    }
    if (!expect(self, ")"))
        return NULL;
    struct node *node = node_new(self->unit, NODE_CALL, offset, arguments.items, arguments.count);
    node->name = name;
    node->is_method = receiver;
    return macro_expand(self->unit, node);
}

/* A list or a map, from its opening bracket on. */
static struct node *container(struct parser *self, enum node_kind kind, const char *closing)
{
    size_t offset = here(self);
    AUTO_NODES members = {0};
    advance(self);
    for (bool has_more = !accept(self, ","); has_more && !sees(self, closing);) {
        bool is_optional = accept_optional(self);
        struct node *member = expression(self);
        if (member && kind == NODE_MAP) {
            VECTOR_PUSH(&members, member);
            member = expect(self, ":") ? expression(self) : NULL;
        }
        if (!member)
            return NULL;
        member->is_optional_entry = is_optional;
        VECTOR_PUSH(&members, member);
        has_more = accept(self, ",");
    }
    if (!expect(self, closing))
        return NULL;
    return node_new(self->unit, kind, offset, members.items, members.count);
}

/* `offset` is that of its minus sign, if it has one. */
static struct node *constant(struct parser *self, size_t offset, bool is_negative)
{
    struct cel_value value = self->token.value;
    if (value.kind == CEL_INT && value.natural > (uint64_t)INT64_MAX + is_negative) {
        unit_complain(self->unit, offset, "invalid int literal");
        return NULL;
    }
    if (is_negative && value.kind == CEL_INT)
        value.natural = -value.natural;
    else if (is_negative)
        value.real = -value.real;
    advance(self);
    return node_constant(self->unit, offset, value);
}

static struct node *name_or_call(struct parser *self)
{
    accept(self, ".");
    size_t offset = here(self);
    const char *name = take_word(self);
    if (!name)
        return NULL;
    if (cel_is_reserved(text_of(name))) {
        unit_complain(self->unit, offset, "reserved identifier: %s", name);
        return NULL;
    }
    return sees(self, "(") ? call(self, name, NULL) : node_name(self->unit, offset, name);
}

/* Whether the next token is the minus sign of a number. */
static bool sees_negative_number(const struct parser *self)
{
    if (!sees(self, "-"))
        return false;
    size_t problems = self->unit->problems.count;
    struct token next = lexer_read(self->unit, here(self) + 1);
    self->unit->problems.count = problems;
    return next.kind == TOKEN_CONSTANT &&
           (next.value.kind == CEL_INT || next.value.kind == CEL_DOUBLE);
}

static struct node *primary(struct parser *self)
{
    size_t offset = here(self);
    if (sees_negative_number(self)) {
        advance(self);
        return constant(self, offset, true);
    }
    if (self->token.kind == TOKEN_CONSTANT)
        return constant(self, offset, false);
    if (self->token.kind == TOKEN_WORD || sees(self, "."))
        return name_or_call(self);
    if (sees(self, "["))
        return container(self, NODE_LIST, "]");
    if (sees(self, "{"))
        return container(self, NODE_MAP, "}");
    if (!accept(self, "("))
        return mismatch(self, "{'[', '{', '(', '.', '-', '!', 'true', 'false', 'null', NUM_FLOAT, "
                              "NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER}");
    struct node *inner = expression(self);
    return inner && expect(self, ")") ? inner : NULL;
}

/* What follows the dot at `offset`. */
static struct node *selection(struct parser *self, struct node *operand, size_t offset)
{
    bool is_optional = accept_optional(self);
    const char *name = take_word(self);
    if (!name)
        return NULL;
    if (!is_optional && sees(self, "("))
        return call(self, name, operand);
    struct node *node = node_new(self->unit, NODE_SELECT, offset, &operand, 1);
    node->name = name;
    node->is_optional = is_optional;
    return node;
}

static struct node *member(struct parser *self)
{
    struct node *node = primary(self);
    while ((node = bounded(self, node))) {
        size_t offset = here(self);
        if (accept(self, ".")) {
            node = selection(self, node, offset);
        } else if (accept(self, "[")) {
            const char *name = accept_optional(self) ? "_[?_]" : "_[_]";
            struct node *index = expression(self);
            if (!index || !expect(self, "]"))
                return NULL;
            node = node_call(self->unit, offset, name, node, index, NULL);
        } else if (sees(self, "{") && (node->kind == NODE_NAME || node->kind == NODE_SELECT)) {
            unit_complain(self->unit, offset, "kubetape cannot build a message of type '%s'",
                          node->name);
            return NULL;
        } else {
            break;
        }
    }
    return node;
}

/* Two of the same sign cancel out. */
static struct node *unary(struct parser *self)
{
    size_t offset = here(self), count = 0;
    bool is_logical = sees(self, "!");
    if (!sees_negative_number(self))
        while (accept(self, is_logical ? "!" : "-"))
            count++;
    struct node *operand = member(self);
    if (!operand || count % 2 == 0)
        return operand;
    return node_call(self->unit, offset, is_logical ? "!_" : "-_", operand, NULL, NULL);
}

/* Operators of `level` and those that bind more tightly. */
static struct node *binary(struct parser *self, size_t level)
{
    static const char *const levels[] = {"==,!=,<,<=,>,>=,in", "+,-", "*,/,%"};
    if (level == COUNT(levels))
        return unary(self);
    struct node *left = binary(self, level + 1);
    while (left && self->token.kind == TOKEN_SIGN &&
           text_in_list(self->token.text, levels[level])) {
        size_t offset = here(self);
        const char *name = sees(self, "in") ? "@in"
                                            : cel_printf(&self->unit->constants.arena, "_%.*s_",
                                                         TEXT_ARG(self->token.text));
        advance(self);
        struct node *right = binary(self, level + 1);
        left = right ? bounded(self, node_call(self->unit, offset, name, left, right, NULL)) : NULL;
    }
    return left;
}

/* A tree of the least height. The terms have the operators, as calls of nothing, between them. */
static struct node *balance(struct unit *unit, struct node **terms, size_t count)
{
    if (count == 1)
        return terms[0];
    size_t middle = (count + 1) / 2 / 2 * 2 - 1;
    struct node *left = balance(unit, terms, middle);
    struct node *right = balance(unit, terms + middle + 1, count - middle - 1);
    return node_call(unit, terms[middle]->offset, terms[middle]->name, left, right, NULL);
}

static struct node *logical(struct parser *self, bool is_or)
{
    AUTO_NODES terms = {0};
    for (;;) {
        struct node *term = is_or ? logical(self, false) : binary(self, 0);
        if (!term)
            return NULL;
        VECTOR_PUSH(&terms, term);
        size_t offset = here(self);
        if (!accept(self, is_or ? "||" : "&&"))
            return balance(self->unit, terms.items, terms.count);
        VECTOR_PUSH(&terms,
                    node_call(self->unit, offset, is_or ? "_||_" : "_&&_", NULL, NULL, NULL));
    }
}

static struct node *conditional(struct parser *self)
{
    struct node *condition = logical(self, true);
    size_t offset = here(self);
    if (!condition || !accept(self, "?"))
        return condition;
    struct node *then = logical(self, true);
    struct node *otherwise = then && expect(self, ":") ? expression(self) : NULL;
    return otherwise ? node_call(self->unit, offset, "_?_:_", condition, then, otherwise) : NULL;
}

static struct node *expression(struct parser *self)
{
    if (self->depth == DEEPEST)
        return too_deep(self);
    self->depth++;
    struct node *node = bounded(self, conditional(self));
    self->depth--;
    return node;
}

struct node *parse_expression(struct unit *unit)
{
    size_t size = cel_count_points(unit->source);
    if (size > LONGEST) {
        unit_complain(unit, 0, "expression code point size exceeds limit: size: %zu, limit %d",
                      size, LONGEST);
        return NULL;
    }
    struct parser self = {unit, lexer_read(unit, 0), 0};
    struct node *root = expression(&self);
    return root && self.token.kind != TOKEN_END ? mismatch(&self, "<EOF>") : root;
}
