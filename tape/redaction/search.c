/* The text is read once, word by word. Each rule looks at a word and at what follows it, and may
 * give a span to mask, after which reading goes on. To keep the cost linear, a rule that gives none
 * looks no further than WINDOW, or than the next place where it would start again. */
#include "tape/redaction/search.h"

#include "tape/redaction/spans.h"

enum { SHORTEST_TOKEN = 20, SHORTEST_LONE_VALUE = 6 };

struct scan {
    struct search *search;
    struct text text;
    struct rewrite rewrite;
    const char *line;   /* where the current one starts */
    bool is_line_start; /* only indentation, dashes and quotes have come on it */
    struct text previous_word;
    /* Since the last space or quote: the first of each, and whether there was a "://". */
    const char *colon, *slash;
    bool is_in_url;
};

static char byte_before(const struct scan *scan, struct text word)
{
    if (word.data == scan->text.data)
        return '\n';
    return word.data[-1];
}

/* The value with which `text` starts, if it is a credential. */
static struct text credential_at(struct text text, const char *stops, enum suspicion suspicion)
{
    if (!is_credential(suspicion, value_at(head(text, WINDOW), stops)))
        return NO_TEXT;
    return value_at(text, stops);
}

/* Rules */

/* `rest` follows `word`, and goes on to the end of the text. */
typedef struct text rule(struct scan *scan, struct text word, struct text rest);

static struct text find_private_key(UNUSED struct scan *scan, struct text word, struct text rest)
{
    if (!text_ends(word, "-BEGIN") && !text_is(word, "BEGIN"))
        return NO_TEXT;
    struct text label = until_any(head(rest, WINDOW), "-\n");
    if (!text_contains(label, "PRIVATE KEY"))
        return NO_TEXT;
    struct text end = after(rest, until(rest, "--END "));
    struct text closing = after(end, until_any(text_from(end, 2), "-\n"));
    return between(word.data, skip_any(closing, "-").data);
}

/* Tokens that say by their start who issued them. */
static struct text find_issued_token(UNUSED struct scan *scan, struct text word, struct text rest)
{
    static const char *const prefixes[] = {
        "ghp_",     "gho_",     "ghu_",
        "ghs_",     "ghr_",     "github_pat_",
        "glpat-",   "glsa_",    "xoxb-",
        "xoxp-",    "xoxa-",    "xapp-",
        "sk_live_", "rk_live_", "sk-proj-",
        "sk-ant-",  "AIza",     "ya29.",
        "hvs.",     "SG.",      "npm_",
        "pypi-",    "hf_",      "dckr_pat",
        "AKIA",     "dop_v1_",  "AGE-SECRET-KEY-",
    };
    /* A hashed password, as in htpasswd. */
    if (text_starts(rest, "$") && byte_before(scan, word) == '$' &&
        text_in_list(word, "2a,2b,2y,apr1,argon2i,argon2id"))
        return between(word.data - 1, after(rest, bare_value(rest, SPACES)).data);
    word = trim_end(word, ".");
    if (word.size < SHORTEST_TOKEN)
        return NO_TEXT;
    if (text_starts(word, "eyJ") && text_contains(word, ".")) /* a JSON web token */
        return word;
    ARRAY_EACH (prefix, prefixes)
        if (word.data[0] == **prefix && text_starts(word, *prefix) && looks_random(word))
            return word;
    return NO_TEXT;
}

/* As in "image:tag@sha256:...". */
static bool starts_with_digest(struct text text)
{
    return text_in_list(first_word(head(text, WINDOW)), "sha1,sha256,sha384,sha512");
}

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

static struct text find_in_url(struct scan *scan, struct text scheme, struct text rest)
{
    if (!text_skip(&rest, "://"))
        return NO_TEXT;
    scan->is_in_url = true;
    struct text url = until_any(until(rest, "://"), SPACES "\"");
    struct text userinfo = find_userinfo(scheme, url);
    if (userinfo.size || !is_webhook(url))
        return userinfo;
    return bare_value(text_from(after(rest, until_any(url, "/")), text_contains(url, "/")), SPACES);
}

/* A URL or an assignment that is itself a parameter of a URL. */
static struct text find_percent_encoded(struct scan *scan, struct text word, struct text rest)
{
    if (text_skip(&rest, "%3A%2F%2F")) {
        struct text authority = until(until_any(head(rest, WINDOW), SPACES "&"), "%2F");
        return text_contains(authority, "%40") ? until(authority, "%40") : NO_TEXT;
    }
    if (!text_skip(&rest, "%3D"))
        return NO_TEXT;
    struct text name = text_from(word, byte_before(scan, word) == '%' ? 2 : 0);
    if (name_read(name).suspicion != SUSPICION_CERTAIN)
        return NO_TEXT;
    return credential_at(rest, SPACES "&", SUSPICION_CERTAIN);
}

/* The suspicion that falls on the value that `name` is given. */
static enum suspicion suspicion_of(const struct scan *scan, struct text name)
{
    /* As in "name: DB_PASSWORD, value: x". */
    if (word_is(name, "value"))
        return name_read(scan->previous_word).suspicion;
    enum suspicion suspicion = name_read(name).suspicion;
    if (!is_one_of(byte_before(scan, name), "?&"))
        return suspicion;
    if (text_is(name, "code"))
        return SUSPICION_POSSIBLE;
    return suspicion == SUSPICION_NONE ? SUSPICION_NONE : SUSPICION_CERTAIN;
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
        return suspicion == SUSPICION_CERTAIN ? until(skip_any(value, BLANKS "["), "]") : NO_TEXT;
    const char *stops = SPACES;
    if (is_one_of(before, "?&"))
        stops = SPACES "&";
    else if (before == ';')
        stops = ";\r\n";
    else if (sense.topic == TOPIC_HEADER || (is_setting && suspicion == SUSPICION_CERTAIN))
        stops = "\r\n";
    return credential_at(skip_any(value, BLANKS), stops, suspicion);
}

/* "NAME:" with its value on the lines below. A mapping there is left to the rules. */
static struct text find_below(const struct scan *scan, struct text name, struct text value)
{
    struct text window = head(value, WINDOW);
    struct text next_line = until_any(skip_any(window, SPACES), "\n");
    bool is_mapping = text_contains(next_line, ": ") || text_ends(text_trim(next_line), ":");
    if (!starts_with_any(value, "|>") && is_mapping)
        return NO_TEXT;
    return indented_block(value, (size_t)(name.data - scan->line));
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
        return NO_TEXT;
    if (text_starts(value, "["))
        return suspicion == SUSPICION_CERTAIN ? until(text_from(value, 1), "]") : NO_TEXT;
    if (!first.size || text_in_list(first, "|,|-,|+,>,>-,>+"))
        return scan->is_line_start && suspicion == SUSPICION_CERTAIN ? find_below(scan, name, value)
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
    if (topic == TOPIC_HEADER || (scan->is_line_start && suspicion == SUSPICION_CERTAIN))
        return credential_at(value, "\r\n", suspicion);
    if (starts_with_prose(value) && !(topic == TOPIC_PASSWORD && is_last_word(value)))
        return NO_TEXT;
    return credential_at(value, SPACES, suspicion);
}

static struct text find_assigned(struct scan *scan, struct text name, struct text rest)
{
    struct text sign = skip_any(skip_any(head(rest, WINDOW), QUOTES "\\]"), BLANKS);
    if (!starts_with_any(sign, "=:>") || text_starts(sign, "==") || text_starts(sign, "://"))
        return NO_TEXT;
    enum suspicion suspicion = suspicion_of(scan, name);
    if (suspicion == SUSPICION_NONE)
        return NO_TEXT;
    struct text value = after(rest, head(sign, 0));
    if (text_skip(&value, "=>") || text_skip(&value, ":=") || text_skip(&value, "="))
        return find_after_equals(scan, name, value, suspicion);
    if (text_skip(&value, ">")) {
        struct text content = byte_before(scan, name) == '<' ? until(value, "<") : NO_TEXT;
        bool is_element = content.size && text_starts(after(value, content), "</");
        return is_element && is_credential(suspicion, text_trim(content)) ? content : NO_TEXT;
    }
    value = text_from(value, 1);
    /* As in: failed for volume "db-password" : secret "db" not found. */
    if (is_one_of(sign.data[-1], BLANKS) && !scan->is_line_start &&
        !starts_with_quote(skip_any(head(value, WINDOW), BLANKS)))
        suspicion = SUSPICION_POSSIBLE;
    return find_after_colon(scan, name, value, suspicion);
}

/* Programs that take a password by a flag whose name does not say so; and a line of netrc. */
static const struct {
    const char *start, *flags;
} programs[] = {
    {"mysql", "-p"},     {"mariadb", "-p"},       {"mongo", "-p"},  {"sshpass", "-p"},
    {"redis-cli", "-a"}, {"curl", "-u,--user"},   {"sqlcmd", "-P"}, {"ldap", "-w"},
    {"login", "-p"},     {"machine", "password"},
};

static void note_program(struct search *search, struct text word)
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

/* "--password VALUE", and "-pVALUE". */
static struct text find_flag_value(struct scan *scan, struct text word, struct text rest)
{
    bool is_flag = word.data[0] == '-';
    enum suspicion suspicion = is_flag ? name_read(word).suspicion : SUSPICION_NONE;
    if (is_password_flag(scan->search, word)) {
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

/* "Bearer VALUE", "requirepass VALUE", "IDENTIFIED BY 'VALUE'". */
static struct text find_next_word(struct scan *scan, struct text word, struct text rest)
{
    if (!starts_with_any(rest, BLANKS))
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
    if (sense.suspicion != SUSPICION_CERTAIN || sense.topic == TOPIC_NONE)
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

/* A kubelet repeats a hook or a probe that failed, and a command that could not be started. */
static struct text find_quoted_command(struct scan *scan, struct text word, struct text rest)
{
    if (!scan->search->masks_commands)
        return NO_TEXT;
    if (text_is(word, "hook") && text_skip(&rest, " (["))
        return until(rest, "]) for Container");
    if (text_is(word, "exec") && text_skip(&rest, ": ") && starts_with_quote(rest))
        return quoted_value(rest);
    if (text_is(word, "command") && text_skip(&rest, " ") && starts_with_quote(rest))
        return quoted_value(rest);
    return NO_TEXT;
}

/* "user:password@tcp(host)" and Oracle's "user/password@host:1521". `rest` starts at the "@". */
static struct text find_in_dsn(const struct scan *scan, struct text rest)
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

/* Reading */

/* Returns what follows `found`. */
static struct text hide(struct scan *scan, struct text found)
{
    if (!is_mask(found))
        mask_text(scan->search->masker, found, rewrite_replace(&scan->rewrite, found));
    scan->colon = NULL;
    scan->slash = NULL;
    scan->previous_word = NO_TEXT;
    return after(scan->text, found);
}

/* Returns what is left to read. */
static struct text read_word(struct scan *scan, struct text word)
{
    static rule *const rules[] = {find_private_key,     find_issued_token,  find_in_url,
                                  find_percent_encoded, find_flag_value,    find_assigned,
                                  find_next_word,       find_quoted_command};
    struct text rest = after(scan->text, word);
    if (text_is(word, "-")) /* an item of a list */
        return rest;
    struct text found = NO_TEXT;
    for (size_t i = 0; i < COUNT(rules) && !found.size; i++)
        found = rules[i](scan, word, rest);
    note_program(scan->search, word);
    scan->is_line_start = false;
    scan->previous_word = word;
    return found.size ? hide(scan, found) : rest;
}

/* Reads the first byte of `rest`, which is in no word. Returns what is left to read. */
static struct text read_punctuation(struct scan *scan, struct text rest)
{
    char byte = rest.data[0];
    if (byte == '@') {
        struct text found = find_in_dsn(scan, rest);
        if (found.size)
            hide(scan, found);
    } else if (byte == ':' && !scan->colon) {
        scan->colon = word_in_list(scan->previous_word, "jdbc,oracle") ? NULL : rest.data;
    } else if (byte == '/' && !scan->slash) {
        scan->slash = rest.data;
    } else if (is_one_of(byte, SPACES "\"")) {
        scan->colon = NULL;
        scan->slash = NULL;
        scan->is_in_url = false;
    }
    if (is_one_of(byte, ";|&") || (byte == '\n' && byte_before(scan, rest) != '\\'))
        scan->search->programs = 0;
    if (byte == '\n') {
        scan->line = rest.data + 1;
        scan->is_line_start = true;
    } else if (!is_one_of(byte, BLANKS QUOTES "#")) {
        scan->is_line_start = false;
    }
    /* The letter of an escape is no part of the next word. */
    bool is_escape = byte == '\\' && starts_with_any(text_from(rest, 1), "nrt");
    return text_from(rest, is_escape ? 2 : 1);
}

bool search_text(struct search *search, struct text text, struct buffer *out)
{
    struct scan scan = {.search = search,
                        .text = text,
                        .rewrite = {.source = text, .out = out},
                        .line = text.data,
                        .is_line_start = true};
    struct text rest = text;
    if (!text_starts(text, "--") && is_credential(search->next_word, text))
        rest = hide(&scan, text);
    search->next_word = SUSPICION_NONE;
    while (rest.size) {
        struct text word = first_word(rest);
        rest = word.size ? read_word(&scan, word) : read_punctuation(&scan, rest);
    }
    return rewrite_finish(&scan.rewrite);
}
