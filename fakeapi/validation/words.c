#include "fakeapi/validation/words.h"

#include "common/kube/names.h"

#include <ctype.h>

const char *problem_as_label(struct text word)
{
    return word.size > 63 ? "must be no more than 63 characters"
           : name_is_dns_label(word)
               ? NULL
               : "a lowercase RFC 1123 label may have only letters, digits and inner '-'";
}

const char *problem_as_subdomain(struct text word)
{
    return word.size > 253 ? "must be no more than 253 characters"
           : name_is_dns_subdomain(word)
               ? NULL
               : "a lowercase RFC 1123 subdomain may have only letters, digits, inner '-' and '.'";
}

const char *problem_as_key(struct text word)
{
    return name_is_label_key(word) ? NULL
                                   : "after an optional DNS prefix and '/', a name has 1 to 63 "
                                     "letters, digits, and inner '-', '_' or '.'";
}

const char *problem_as_value(struct text word)
{
    return name_is_label_value(word)
               ? NULL
               : "a label may have at most 63 letters, digits, and inner '-', '_' or '.'";
}

const char *problem_as_segment(struct text word)
{
    return text_in_list(word, ".,..") || text_contains(word, "/") || text_contains(word, "%")
               ? "may not be '.' or '..', nor contain '/' or '%'"
               : NULL;
}

const char *problem_as_file(struct text word)
{
    bool is_good = word.size && word.size <= 253 && !text_is(word, ".") && !text_starts(word, "..");
    for (size_t i = 0; i < word.size; i++)
        is_good &= isalnum((unsigned char)word.data[i]) || strchr("-_.", word.data[i]);
    return is_good ? NULL : "a config key has 1 to 253 letters, digits, '-', '_' or '.'";
}

/* Whether each character is a letter, a digit, or one of `others`. */
static bool is_made_of(struct text word, const char *others)
{
    for (size_t i = 0; i < word.size; i++)
        if (!word.data[i] ||
            (!isalnum((unsigned char)word.data[i]) && !strchr(others, word.data[i])))
            return false;
    return true;
}

static const char *problem_in_lower_case(struct text word, word_problem *problem)
{
    AUTO_FREE char *lower = string_lower(text_copy(word));
    return problem(text_of(lower));
}

const char *problem_as_driver(struct text word)
{
    return problem_in_lower_case(word, problem_as_subdomain);
}

const char *problem_as_anycase_key(struct text word)
{
    return problem_in_lower_case(word, problem_as_key);
}

const char *problem_as_stem(struct text word, word_problem *problem)
{
    if (word.size < 2 || !text_ends(word, "-"))
        return problem(word);
    AUTO_FREE char *name = string_format("%.*sa", (int)word.size - 2, word.data);
    return problem(text_of(name));
}

const char *problem_as_subdomain_stem(struct text word)
{
    return problem_as_stem(word, problem_as_subdomain);
}

const char *problem_as_lettered(struct text word)
{
    return word.size && isdigit((unsigned char)*word.data)
               ? "a DNS-1035 label must start with a letter"
               : NULL;
}

const char *problem_as_domain(struct text word)
{
    word.size -= text_ends(word, ".");
    return problem_as_subdomain(word);
}

const char *problem_as_search(struct text word)
{
    if (text_is(word, "."))
        return NULL;
    /* An underscore may stand wherever a hyphen may, and at the start of a label. */
    AUTO_FREE char *plain = text_copy(word);
    for (size_t i = 0; plain[i]; i++)
        if (plain[i] == '_' && isalnum((unsigned char)plain[i + 1]))
            plain[i] = 'a';
        else if (plain[i] == '_')
            plain[i] = '-';
    return problem_as_domain(text_of(plain));
}

const char *problem_as_wildcard(struct text word)
{
    text_skip(&word, "*.");
    return problem_as_subdomain(word);
}

const char *problem_as_prefixed(struct text word)
{
    struct text domain = text_cut(&word, '/');
    if (!domain.size || !word.size)
        return "must be a domain, '/' and a path, as in example.com/name";
    return is_made_of(word, "/-._~%!$&'()*+,;=:") ? problem_as_subdomain(domain)
                                                  : "its path has a character that URLs lack";
}

const char *problem_as_variable(struct text word)
{
    for (size_t i = 0; i < word.size; i++)
        if (word.data[i] == '=' || !isprint((unsigned char)word.data[i]))
            return "a variable's name is printable ASCII other than '='";
    return NULL;
}

const char *problem_as_identifier(struct text word)
{
    return is_made_of(word, "-._") && !problem_as_lettered(word) && !text_is(word, ".") &&
                   !text_starts(word, "..")
               ? NULL
               : "a variable's name has letters, digits, '-', '_' or '.', and no digit first";
}

const char *problem_as_header(struct text word)
{
    return word.size && is_made_of(word, "-") ? NULL
                                              : "a header's name has letters, digits and '-'";
}

const char *problem_as_reason(struct text word)
{
    return word.size && isalpha((unsigned char)*word.data) && is_made_of(word, "_,:") &&
                   !strchr(",:", word.data[word.size - 1])
               ? NULL
               : "a reason starts with a letter, and has letters, digits, '_', and inner ',' or "
                 "':'";
}

const char *problem_as_sysctl(struct text word)
{
    AUTO_FREE char *plain = text_copy(word);
    for (char *next = plain; *next; next++)
        *next = (char)(*next == '/' ? '.' : *next == '_' ? '-' : *next);
    return problem_as_subdomain(text_of(plain))
               ? "a sysctl's name is lowercase words joined by '.' or '/'"
               : NULL;
}

const char *problem_as_account(struct text word)
{
    enum { LONGEST_USER = 104 };
    struct text user = word, domain = text_contains(word, "\\") ? text_cut(&user, '\\') : NO_TEXT;
    AUTO_FREE char *name = text_copy(user);
    bool is_good = name[strspn(name, ". ")] && !strpbrk(name, "\"/\\:;|=,+*?<>@[]\t\n") &&
                   user.size <= LONGEST_USER && (!domain.data || domain.size);
    return is_good ? NULL : "must be a Windows account, as USER or DOMAIN\\USER";
}

const char *problem_as_trimmed(struct text word)
{
    return text_trim(word).size == word.size ? NULL : "may not start or end with white space";
}

const char *problem_as_nonempty(struct text word)
{
    return word.size ? NULL : "may not be empty";
}

const char *problem_as_integer(struct text word)
{
    int64_t number;
    return text_to_integer(word, &number) ? NULL : "must be an integer";
}

const char *problem_as_api_version(struct text word)
{
    text_cut(&word, '/');
    return text_contains(word, "/") ? "must be VERSION or GROUP/VERSION" : NULL;
}

const char *problem_as_grouped(struct text word)
{
    return text_contains(word, "/") && !text_starts(word, "/") ? NULL : "must name an API group";
}

const char *problem_as_finalizer(struct text word)
{
    if (!text_contains(word, "/") && !text_in_list(word, "kubernetes,orphan,foregroundDeletion"))
        return "name is neither a standard finalizer name nor is it fully qualified";
    return problem_as_key(word);
}

const char *problem_as_limit_type(struct text word)
{
    if (!text_contains(word, "/") && !text_in_list(word, "Container,PersistentVolumeClaim,Pod"))
        return "must be Container, PersistentVolumeClaim, Pod, or a name with a domain";
    return problem_as_key(word);
}

const char *problem_as_descending(struct text word)
{
    TEXT_EACH (step, word, '/')
        if (text_is(step, ".."))
            return "must not contain '..'";
    return NULL;
}

const char *problem_as_relative(struct text word)
{
    return text_starts(word, "/") ? "must be a relative path" : problem_as_descending(word);
}

const char *problem_as_local(struct text word)
{
    return text_starts(word, "..") ? "must not start with '..'" : problem_as_relative(word);
}

const char *problem_as_absolute(struct text word)
{
    return text_starts(word, "/") ? NULL : "must be an absolute path";
}

const char *problem_as_plain_path(struct text word)
{
    static const char *const barred[] = {"//", "/./", "/../", "%2f", "%2F"};
    AUTO_FREE char *closed =
        string_format("%.*s%s", TEXT_ARG(word), text_ends(word, ".") ? "/" : "");
    ARRAY_EACH (part, barred)
        if (strstr(closed, *part))
            return "may have no empty step, no '.' or '..' as a step, and no escaped '/'";
    return NULL;
}

const char *problem_as_service_path(struct text word)
{
    if (!text_skip(&word, "/"))
        return "must start with '/'";
    TEXT_EACH (step, word, '/')
        if (problem_as_subdomain(step))
            return "each of its steps must be a lowercase RFC 1123 subdomain";
    return NULL;
}
