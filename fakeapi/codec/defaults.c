#include "fakeapi/codec/defaults.h"

/* Lowercase letters and digits, with single separators between them. */
static bool is_repository_step(struct text step)
{
    bool is_after_word = false;
    for (size_t i = 0; i < step.size; i++) {
        char c = step.data[i];
        bool is_word = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
        bool is_doubled = i && c == step.data[i - 1] && c != '.';
        if (!is_word && (!c || !strchr("._-", c) || !(is_after_word || is_doubled)))
            return false;
        is_after_word = is_word;
    }
    return is_after_word;
}

/* An image that cannot be read has no tag, and so is not the latest. */
static const char *pull_policy(struct text image)
{
    enum { LONGEST_PATH = 255 };
    bool has_digest = text_contains(image, "@");
    struct text path = text_cut(&image, '@'), rest = path, host = text_cut(&rest, '/');
    bool has_host = rest.data && (text_contains(host, ".") || text_contains(host, ":"));
    struct text tag = has_host ? rest : path;
    path = text_cut(&tag, ':');
    size_t implied = rest.data ? 0 : strlen("library/");
    bool is_readable = path.size && path.size + implied <= LONGEST_PATH && !text_ends(path, "/") &&
                       !text_starts(host, ".") && !text_contains(host, " ");
    TEXT_EACH (step, path, '/')
        is_readable &= is_repository_step(step);
    bool is_latest = tag.data ? text_is(tag, "latest") : !has_digest;
    return is_readable && is_latest ? "Always" : "IfNotPresent";
}

/* A volume with no source has nothing beside its name. */
static bool is_crowded(tree *parent, const struct type *type)
{
    TREE_EACH (sibling, parent)
        if (sibling.member->value && !text_is(sibling.member->key, "name") &&
            (!type || type_field(type, sibling.member->key)))
            return true;
    return false;
}

static bool is_excluded(const struct field *field, tree *parent, const struct type *type)
{
    if (text_is(field->fallback_unless, "crowded"))
        return is_crowded(parent, type);
    struct text words = field->fallback_unless, key = text_cut(&words, '=');
    TEXT_EACH (word, words, ',')
        if (text_equal(tree_as_text(tree_member_at(parent, key)), word))
            return true;
    return false;
}

tree *default_of(const struct field *field, tree *parent, const struct type *type)
{
    struct text fallback = field->fallback;
    if (field->fallback_unless.size && is_excluded(field, parent, type))
        return NULL;
    if (text_is(fallback, "@pull-policy"))
        return tree_new_string(pull_policy(tree_as_text(tree_member(parent, "image"))));
    if (text_skip(&fallback, "@"))
        return tree_copy(tree_member_at(parent, fallback));
    return tree_parse_compact(fallback);
}
