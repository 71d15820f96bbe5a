/* Credentials in URLs and DSNs. */
#include "tape/redaction/rules.h"

static bool starts_with_port(struct text text)
{
    struct text rest = skip_any(text_from(text, 1), "0123456789");
    return text_starts(text, ":") && rest.size + 1 < text.size &&
           (!rest.size || starts_with_any(rest, SPACES QUOTES "/?,:)"));
}

/* What stands before the "@" of a URL. `url` starts after "://". */
static struct text find_userinfo(struct text scheme, struct text url)
{
    struct text authority = until_any(url, "/?#");
    const char *at = memrchr(authority.data, '@', authority.size);
    struct text after_user = after(url, until_any(authority, ":"));
    bool has_colon = text_starts(after_user, ":") && !text_starts(url, "[");
    /* People leave "/", "?" and "#" in a password unescaped. */
    if (has_colon && !(text_starts(scheme, "http") && (at || starts_with_port(after_user))))
        at = memrchr(url.data, '@', url.size);
    if (!at || starts_with_digest(between(at + 1, url.data + url.size)))
        return NO_TEXT;
    struct text userinfo = between(url.data, at);
    if (text_contains(userinfo, "=") && until_any(userinfo, "?;&").size < userinfo.size)
        return url; /* the "@" may be that of ";password=p@ss" */
    /* Alone, it is a token; but these protocols have a plain name there. */
    if (!text_contains(userinfo, ":") &&
        word_in_list(scheme, "ssh,sftp,postgres,postgresql,mysql,abfs,abfss,wasb,wasbs"))
        return NO_TEXT;
    return userinfo;
}

/* The same, if a password has spaces, and so `url` is cut short. `rest` starts where it does. */
static struct text find_spaced_userinfo(struct text url, struct text rest)
{
    struct text after_user = after(url, until_any(url, ":/?#@["));
    if (!text_starts(after_user, ":") || starts_with_port(after_user) || text_contains(url, "@"))
        return NO_TEXT;
    struct text window = until(head(rest, WINDOW), "://");
    struct text userinfo = until_any(window, "@\"\n");
    return text_starts(after(window, userinfo), "@") ? userinfo : NO_TEXT;
}

/* Whoever has one of these addresses may post to it. */
static bool is_webhook(struct text url)
{
    static const char *const starts[] = {"hooks.", "api.telegram.org/bot", "hc-ping.com/"};
    ARRAY_EACH (start, starts)
        if (text_starts(url, *start))
            return true;
    if (!text_contains(url, "hook"))
        return false;
    TEXT_EACH (step, after(url, until_any(url, "/")), '/')
        if (looks_random(until_any(step, "?")))
            return true;
    return false;
}

/* The "://" with which `text` starts, or NULL. JSON may escape slashes, and be quoted in turn. */
static const char *scheme_separator(struct text text)
{
    static const char *const spellings[] = {"://", ":\\/\\/", ":\\\\/\\\\/"};
    if (!text_starts(text, ":"))
        return NULL;
    ARRAY_EACH (spelling, spellings)
        if (text_starts(text, *spelling))
            return *spelling;
    return NULL;
}

struct text find_in_url(struct scan *scan, struct text scheme, struct text rest)
{
    const char *mark = scheme_separator(rest);
    if (!mark)
        return NO_TEXT;
    rest = text_from(rest, strlen(mark));
    scan->is_in_url = true;
    struct text url = until_any(until(rest, mark), SPACES "\"");
    struct text userinfo = find_userinfo(scheme, url);
    if (!userinfo.size)
        userinfo = find_spaced_userinfo(url, rest);
    if (userinfo.size || !is_webhook(url))
        return userinfo;
    return bare_value(text_from(after(rest, until_any(url, "/")), text_contains(url, "/")), SPACES);
}

struct text find_percent_encoded(struct scan *scan, struct text word, struct text rest)
{
    if (text_skip(&rest, "%3A%2F%2F")) {
        struct text authority = until(until_any(head(rest, WINDOW), SPACES "&"), "%2F");
        return text_contains(authority, "%40") ? until(authority, "%40") : NO_TEXT;
    }
    if (!text_skip(&rest, "%3D"))
        return NO_TEXT;
    struct text name = text_from(word, byte_before(scan, word) == '%' ? 2 : 0);
    if (name_read(name).suspicion < SUSPICION_LIKELY)
        return NO_TEXT;
    return credential_at(rest, SPACES "&", SUSPICION_CERTAIN);
}

struct text find_in_dsn(const struct scan *scan, struct text rest)
{
    struct text address = text_from(head(rest, WINDOW), 1);
    struct text host = first_word(address);
    struct text tail = after(address, host);
    if (scan->is_in_url || starts_with_digest(address))
        return NO_TEXT;
    bool is_server = starts_with_port(tail) || starts_with_any(tail, "(/");
    if (!scan->colon)
        return scan->slash && (starts_with_port(tail) || text_starts(tail, "//"))
                   ? between(scan->slash + 1, rest.data)
                   : NO_TEXT;
    struct text password = between(scan->colon + 1, rest.data);
    if (is_server)
        return password;
    if (!host.size || (tail.size && !starts_with_any(tail, SPACES QUOTES ",;")))
        return NO_TEXT;
    /* "oidc:alice@example.com" is a user. */
    bool is_mail = text_contains(host, ".") && !looks_random(head(password, WINDOW));
    return is_mail ? NO_TEXT : password;
}
