/* The text is read once, word by word. Each rule looks at a word and at what follows it, and may
 * give a span to mask, after which reading goes on. To keep the cost linear, a rule that gives none
 * looks no further than WINDOW, or than the next place where it would start again. */
#include "tape/redaction/search.h"

#include "tape/redaction/spans.h"

enum { SHORTEST_TOKEN = 20, SHORTEST_LONE_VALUE = 6, LONGEST_REFUSAL = 1024 };

/* These directives of nginx pass a request on. */
#define NGINX_PASSES "proxy_pass,fastcgi_pass,grpc_pass,uwsgi_pass,scgi_pass,memcached_pass"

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
    /* What the last "name: X" raises for a value that comes soon after, and where it stood. */
    enum suspicion pair_suspicion;
    const char *pair_name;
    bool is_in_secret_section; /* of an INI file: "[credentials]" */
    /* Within a tag of XML: what its names raise for the element's content. */
    bool is_in_tag;
    enum suspicion tag_suspicion;
};

static char byte_before(const struct scan *scan, struct text word)
{
    if (word.data == scan->text.data)
        return '\n';
    return word.data[-1];
}

static bool is_tag_name(const struct scan *scan, struct text word)
{
    char before = byte_before(scan, word);
    return before == '<' || (before == ':' && scan->is_in_tag);
}

static struct text before_within_window(const struct scan *scan, struct text word)
{
    return between(word.data - MIN(word.data - scan->text.data, WINDOW), word.data);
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
    if (text_is(word, "Private-Lines") && text_skip(&rest, ": ")) /* PuTTY's */
        return text_trim(until(rest, "Private-MAC"));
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

static struct text find_in_url(struct scan *scan, struct text scheme, struct text rest)
{
    /* JSON may escape the slashes, and be quoted in turn. */
    const char *mark = text_starts(rest, ":\\\\") ? ":\\\\/\\\\/"
                       : text_starts(rest, ":\\") ? ":\\/\\/"
                                                  : "://";
    if (!text_skip(&rest, mark))
        return NO_TEXT;
    scan->is_in_url = true;
    struct text url = until_any(until(rest, mark), SPACES "\"");
    struct text userinfo = find_userinfo(scheme, url);
    if (!userinfo.size)
        userinfo = find_spaced_userinfo(url, rest);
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
    if (name_read(name).suspicion < SUSPICION_LIKELY)
        return NO_TEXT;
    return credential_at(rest, SPACES "&", SUSPICION_CERTAIN);
}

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

static struct text find_assigned(struct scan *scan, struct text name, struct text rest)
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

/* The arguments of a call, as in "define('DB_PASSWORD', 'VALUE')". */
static struct text find_second_argument(struct scan *scan, struct text word, struct text rest)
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

/* Programs that take a password by a flag whose name does not say so; and a line of netrc. */
static const struct {
    const char *start, *flags;
} programs[] = {
    {"mysql", "-p"},         {"mariadb", "-p"},   {"mongo", "-p"},
    {"sshpass", "-p"},       {"redis-cli", "-a"}, {"curl", "-u,-U,--user,--proxy-user"},
    {"sqlcmd", "-P"},        {"ldap", "-w"},      {"login", "-p"},
    {"machine", "password"},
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

/* Short flags that are run together, of which the last takes a user and a password: "curl -sSu". */
static bool ends_with_user_flag(const struct search *search, struct text word)
{
    return text_ends(word, "u") && text_starts(word, "-") && consists_of(text_from(word, 1), "") &&
           !text_starts(word, "-u") && is_password_flag(search, TEXT("-u"));
}

/* "--password VALUE", and "-pVALUE". */
static struct text find_flag_value(struct scan *scan, struct text word, struct text rest)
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

/* "Bearer VALUE", "requirepass VALUE", "IDENTIFIED BY 'VALUE'". */
static struct text find_next_word(struct scan *scan, struct text word, struct text rest)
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

/* A kubelet repeats a hook or a probe that failed, and a command that could not be started. */
static struct text find_quoted_command(struct scan *scan, struct text word, struct text rest)
{
    if (!scan->search->masks_values)
        return NO_TEXT;
    if (text_is(word, "hook") && text_skip(&rest, " (["))
        return until(rest, "]) for Container");
    if (text_is(word, "exec") && text_skip(&rest, ": ") && starts_with_quote(rest))
        return quoted_value(rest);
    if (text_is(word, "command") && text_skip(&rest, " ") && starts_with_quote(rest))
        return quoted_value(rest);
    if ((text_is(word, "cmd") || text_is(word, "command")) && text_skip(&rest, " ["))
        return until(rest, "]");
    if (text_is(word, "ExecSync") && text_skip(&rest, " ")) {
        struct text command = text_from(after(rest, first_word(head(rest, WINDOW))), 1);
        return starts_with_quote(command) ? quoted_value(command) : NO_TEXT;
    }
    return NO_TEXT;
}

/* Variables as Go prints them or as flags set them, and the diff with which an apiserver refuses to
 * change a pod. */
static struct text find_printed_variable(struct scan *scan, struct text word, struct text rest)
{
    if (!scan->search->masks_values)
        return NO_TEXT;
    if (text_is(word, "Value") && text_skip(&rest, ":")) {
        rest = skip_any(rest, BLANKS);
        return starts_with_quote(rest) ? quoted_value(rest) : NO_TEXT;
    }
    if (word.data[0] == '-' && starts_with_any(rest, " =") &&
        text_in_list(word, "-e,--env,--from-literal")) {
        struct text name = first_word(skip_any(head(rest, WINDOW), " =" QUOTES));
        struct text value = after(rest, name);
        return text_skip(&value, "=") ? credential_at(value, SPACES, SUSPICION_CERTAIN) : NO_TEXT;
    }
    if (text_ends(word, "EnvVar") && text_skip(&rest, "{"))
        return until(rest, "}");
    if (text_is(word, "pod") && text_starts(rest, " updates may not change fields")) {
        struct text diff = after(rest, until(head(rest, LONGEST_REFUSAL), "\n"));
        return text_starts(diff, "\n") ? text_trim(diff) : NO_TEXT;
    }
    return NO_TEXT;
}

/* The suspicion that falls on the field at `path`, such as "spec.containers[0].env[1].value". */
static enum suspicion suspicion_of_field(const struct scan *scan, struct text path)
{
    struct name_sense last = name_read(path);
    if (!scan->search->masks_values || last.topic == TOPIC_IDENTIFIER)
        return last.suspicion;
    TEXT_EACH (step, path, '.') {
        struct text name = until(step, "[");
        enum topic topic = name_read(name).topic;
        if (topic == TOPIC_ENVIRONMENT || topic == TOPIC_COMMAND || topic == TOPIC_SCRIPT ||
            text_in_list(name, "data,binaryData,stringData"))
            return SUSPICION_CERTAIN;
    }
    return last.suspicion;
}

/* An apiserver's "PATH: Invalid value: VALUE". */
static struct text find_refused_value(struct scan *scan, struct text word, struct text rest)
{
    if (!text_skip(&rest, " value: ") || !text_in_list(word, "Invalid,Unsupported,Duplicate"))
        return NO_TEXT;
    struct text lead = trim_end(before_within_window(scan, word), ": ");
    const char *space = memrchr(lead.data, ' ', lead.size);
    struct text path = space ? after(lead, between(space, space + 1)) : lead;
    enum suspicion suspicion = suspicion_of_field(scan, path);
    if (suspicion < SUSPICION_LIKELY)
        return NO_TEXT;
    return starts_with_quote(rest) ? credential_at(rest, "\n", suspicion) : until(rest, "\n");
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
    scan->pair_name = NULL;
    return after(scan->text, found);
}

/* Notes what the word says of a value that is yet to come. */
static void note_names(struct scan *scan, struct text word, struct text rest)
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

/* Returns what is left to read. */
static struct text read_word(struct scan *scan, struct text word)
{
    static rule *const rules[] = {find_private_key,      find_issued_token, find_in_url,
                                  find_percent_encoded,  find_flag_value,   find_assigned,
                                  find_second_argument,  find_next_word,    find_quoted_command,
                                  find_printed_variable, find_refused_value};
    struct text rest = after(scan->text, word);
    if (text_is(word, "-")) /* an item of a list */
        return rest;
    note_names(scan, word, rest);
    struct text found = NO_TEXT;
    for (size_t i = 0; i < COUNT(rules) && !found.size; i++)
        found = rules[i](scan, word, rest);
    note_program(scan->search, word);
    scan->is_line_start = false;
    scan->previous_word = word;
    return found.size ? hide(scan, found) : rest;
}

/* A ">" ends a tag of XML, or starts a password in an ACL of Redis. `rest` follows it. */
static struct text find_after_angle(struct scan *scan, struct text rest)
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

/* Reads the first byte of `rest`, which is in no word. Returns what is left to read. */
static struct text read_punctuation(struct scan *scan, struct text rest)
{
    char byte = rest.data[0];
    if (byte == '@') {
        struct text found = find_in_dsn(scan, rest);
        if (found.size)
            hide(scan, found);
    } else if (byte == '>') {
        struct text found = find_after_angle(scan, text_from(rest, 1));
        if (found.size)
            return hide(scan, found);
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
