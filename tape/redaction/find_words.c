/* Credentials that are the word after another, in a command, a directive or a sentence. */
#include "tape/redaction/rules.h"

enum { SHORTEST_LONE_VALUE = 6 };

/* These directives of nginx pass a request on. */
#define NGINX_PASSES "proxy_pass,fastcgi_pass,grpc_pass,uwsgi_pass,scgi_pass,memcached_pass"

/* Programs that take a password by a flag whose name does not say so; and a line of netrc. */
static const struct {
    const char *start, *flags;
} programs[] = {
    {"mysql", "-p"},         {"mariadb", "-p"},   {"mongo", "-p"},
    {"sshpass", "-p"},       {"redis-cli", "-a"}, {"curl", "-u,-U,--user,--proxy-user"},
    {"sqlcmd", "-P"},        {"ldap", "-w"},      {"login", "-p"},
    {"machine", "password"},
};

void note_program(struct search *search, struct text word)
{
    for (size_t i = 0; i < COUNT(programs); i++)
        if (word.data[0] == programs[i].start[0] && text_starts(word, programs[i].start))
            search->programs |= 1U << i;
}

static bool is_password_flag(const struct search *search, struct text word)
{
    for (size_t i = 0; search->programs >> i; i++)
        if ((search->programs >> i & 1) && text_in_list(word, programs[i].flags))
            return true;
    return false;
}

/* Short flags that are run together, of which the last takes a user and a password: "curl -sSu". */
static bool ends_with_user_flag(const struct search *search, struct text word)
{
    return text_ends(word, "u") && text_starts(word, "-") && consists_of(text_from(word, 1), "") &&
           !text_starts(word, "-u") && is_password_flag(search, TEXT("-u"));
}

struct text find_flag_value(struct scan *scan, struct text word, struct text rest)
{
    bool is_flag = word.data[0] == '-';
    enum suspicion suspicion = is_flag ? name_read(word).suspicion : SUSPICION_NONE;
    if (is_password_flag(scan->search, word) || ends_with_user_flag(scan->search, word)) {
        suspicion = SUSPICION_CERTAIN;
    } else if (is_flag && is_password_flag(scan->search, head(word, 2))) {
        struct text glued = after(scan->text, head(word, 2));
        return credential_at(glued, SPACES, SUSPICION_CERTAIN);
    }
    if (suspicion == SUSPICION_NONE)
        return NO_TEXT;
    if (!rest.size)
        scan->search->next_word = suspicion;
    struct text value = text_starts(rest, "=") ? text_from(rest, 1) : skip_any(rest, BLANKS "\\\n");
    if (starts_with_any(rest, BLANKS) && text_starts(value, "-"))
        return NO_TEXT;
    return credential_at(value, SPACES, suspicion);
}

struct text find_next_word(struct scan *scan, struct text word, struct text rest)
{
    if (!starts_with_any(rest, BLANKS) || is_tag_name(scan, word))
        return NO_TEXT;
    struct text value = skip_any(rest, BLANKS);
    if (word_is(word, "by") && word_is(scan->previous_word, "identified") &&
        starts_with_quote(value))
        return credential_at(value, SPACES, SUSPICION_CERTAIN);
    if (text_is(word, "Basic"))
        return credential_at(value, SPACES,
                             starts_with_prose(value) ? SUSPICION_NONE : SUSPICION_POSSIBLE);
    if (word_is(word, "key") && word_in_list(scan->previous_word, "api,access,secret,license"))
        return credential_at(value, SPACES, SUSPICION_POSSIBLE);
    struct name_sense sense = name_read(word);
    if (sense.suspicion < SUSPICION_LIKELY || sense.topic < TOPIC_PASSWORD ||
        text_in_list(word, NGINX_PASSES))
        return NO_TEXT;
    if (text_skip(&value, "is ") || text_skip(&value, "was "))
        return credential_at(value, SPACES, SUSPICION_POSSIBLE);
    bool is_password = sense.topic == TOPIC_PASSWORD || word_is(word, "bearer");
    struct text first = value_at(head(value, WINDOW), SPACES);
    if (starts_with_quote(value))
        return credential_at(value, SPACES,
                             sense.topic == TOPIC_SECRET ? SUSPICION_POSSIBLE : SUSPICION_CERTAIN);
    bool is_directive = sense.topic == TOPIC_PASSWORD && scan->is_line_start &&
                        islower((unsigned char)word.data[0]) && is_last_word(value);
    if (text_contains(first, "://") || text_starts(first, "-") ||
        first.size < SHORTEST_LONE_VALUE || (starts_with_prose(value) && !is_directive))
        return NO_TEXT;
    return credential_at(value, SPACES, is_password ? SUSPICION_CERTAIN : SUSPICION_POSSIBLE);
}
