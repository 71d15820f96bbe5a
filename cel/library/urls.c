#include "cel/library/urls.h"

#include "cel/values/scalars.h"
#include "common/base/encoding.h"

#include <ctype.h>

enum part { SCHEME, HOST, HOSTNAME, PORT, PATH, QUERY, PART_COUNT };

/* The path and the query are as they were written. */
struct url {
    struct cel_identity identity;
    struct text parts[PART_COUNT];
};

/* How many bytes at the start are letters, digits or among `others`. */
static size_t span(struct text text, const char *others)
{
    size_t size = 0;
    while (size < text.size && text.data[size] &&
           (isalnum((unsigned char)text.data[size]) || strchr(others, text.data[size])))
        size++;
    return size;
}

/* Undoes escapes. Returns the first one that is malformed, or an absent text. */
static struct text unescape(struct buffer *out, struct text text, bool is_query)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '%') {
            buffer_put(out, (char)(is_query && text.data[i] == '+' ? ' ' : text.data[i]));
            continue;
        }
        if (i + 2 >= text.size || hex_digit(text.data[i + 1]) < 0 ||
            hex_digit(text.data[i + 2]) < 0)
            return (struct text){text.data + i, MIN(3, text.size - i)};
        buffer_put(out, (char)(hex_digit(text.data[i + 1]) * 16 + hex_digit(text.data[i + 2])));
        i += 2;
    }
    return NO_TEXT;
}

static const char *say(struct cel_run *run, const char *before, struct text part, const char *after)
{
    return cel_printf(&run->arena, "%s %s%s", before, cel_quoted(run, part), after);
}

static const char *escape_problem(struct cel_run *run, struct text text)
{
    AUTO_BUFFER plain = {0};
    struct text bad = unescape(&plain, text, false);
    return bad.data ? say(run, "invalid URL escape", bad, "") : NULL;
}

/* What follows the last `separator`, from that on; or an empty text at the end. */
static struct text tail_from(struct text text, char separator)
{
    const char *last = memrchr(text.data, separator, text.size);
    return text_from(text, last ? (size_t)(last - text.data) : text.size);
}

static const char *read_host(struct cel_run *run, struct text host, struct url *url)
{
    bool is_bracketed = text_starts(host, "[");
    if (is_bracketed && !tail_from(host, ']').size)
        return "missing ']' in host";
    struct text port = is_bracketed ? text_from(tail_from(host, ']'), 1) : tail_from(host, ':');
    for (size_t i = 0; i < port.size; i++)
        if (i ? !isdigit((unsigned char)port.data[i]) : port.data[i] != ':')
            return say(run, "invalid port", port, " after host");
    for (size_t i = 0; i < host.size; i++) {
        struct text rest = text_from(host, i);
        if (rest.data[0] == '%' && !text_starts(rest, "%25") &&
            (rest.size < 3 || hex_digit(rest.data[1]) < 8 || hex_digit(rest.data[2]) < 0))
            return say(run, "invalid URL escape", (struct text){rest.data, MIN(rest.size, 3)}, "");
        struct text letter = {rest.data, 1};
        if (!(rest.data[0] & 0x80) && !span(letter, "-_.~!$&'()*+,;=:[]<>\"%"))
            return say(run, "invalid character", letter, " in host name");
    }
    struct buffer plain = {0};
    unescape(&plain, host, false);
    host = cel_keep(&run->arena, &plain);
    url->parts[HOST] = host;
    url->parts[PORT] = text_from(port, 1);
    url->parts[HOSTNAME] =
        (struct text){host.data + is_bracketed, host.size - port.size - 2 * (size_t)is_bracketed};
    return NULL;
}

static const char *read_authority(struct cel_run *run, struct text authority, struct url *url)
{
    struct text host = tail_from(authority, '@');
    struct text user = {authority.data, host.size ? authority.size - host.size : 0};
    const char *problem = read_host(run, host.size ? text_from(host, 1) : authority, url);
    if (problem)
        return problem;
    if (span(user, "-._:~!$&'()*+,;=%@") < user.size)
        return "net/url: invalid userinfo";
    return escape_problem(run, user);
}

/* `text` is taken to have no fragment. In a request, "//a" with no scheme is a path. */
static const char *read_url(struct cel_run *run, struct text text, bool is_request, struct url *url)
{
    for (size_t i = 0; i < text.size; i++)
        if (iscntrl((unsigned char)text.data[i]))
            return "net/url: invalid control character in URL";
    if (!text.size)
        return "empty url";
    if (text_starts(text, ":"))
        return "missing protocol scheme";
    size_t size = span(text, "+-.");
    if (isalpha((unsigned char)text.data[0]) && text_starts(text_from(text, size), ":")) {
        char *scheme = string_lower(text_copy((struct text){text.data, size}));
        cel_adopt(&run->arena, scheme, free);
        url->parts[SCHEME] = text_of(scheme);
        text = text_from(text, size + 1);
    }
    url->parts[QUERY] = text;
    text = text_cut(&url->parts[QUERY], '?');
    if (!text_starts(text, "/") && url->parts[SCHEME].size)
        return NULL;
    if (!text_starts(text, "/") && !(text_is(text, "*") && !url->parts[QUERY].data))
        return "invalid URI for request";
    bool has_authority = url->parts[SCHEME].size || (!is_request && !text_starts(text, "///"));
    if (has_authority && text_skip(&text, "//")) {
        struct text rest = text, authority = text_cut(&rest, '/');
        text = text_from(text, authority.size);
        const char *problem = read_authority(run, authority, url);
        if (problem)
            return problem;
    }
    url->parts[PATH] = text;
    return escape_problem(run, text);
}

static const char *in_context(struct cel_run *run, struct text text, const char *problem)
{
    return problem ? cel_printf(&run->arena, "parse %s: %s", cel_quoted(run, text), problem) : NULL;
}

const char *cel_url_problem(struct cel_run *run, struct text text)
{
    struct url url = {0};
    cel_work(run, 4 * text.size);
    return in_context(run, text, read_url(run, text, true, &url));
}

static struct cel_value is_url(const struct cel_call *call)
{
    return cel_bool(!cel_url_problem(call->run, call->args[0].text));
}

static struct cel_value parse(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct text text = call->args[0].text, fragment = text;
    struct url url = {.identity.text = text};
    const char *problem = cel_url_problem(run, text);
    if (!problem)
        problem = in_context(run, text, read_url(run, text_cut(&fragment, '#'), false, &url));
    if (!problem)
        problem = in_context(run, text, escape_problem(run, fragment));
    if (problem)
        return cel_error(run, "URL parse error during conversion from string: %s", problem);
    return cel_opaque(run, CEL_URL, &url, sizeof url);
}

static struct text part_of(const struct cel_call *call, enum part part)
{
    const struct url *url = call->args[0].opaque;
    cel_work(call->run, url->parts[part].size);
    return url->parts[part];
}

static struct cel_value get(const struct cel_call *call)
{
    return cel_string(part_of(call, (enum part)call->variant));
}

/* As it was written if that is a valid way, and else escaped anew. */
static struct cel_value escaped_path(const struct cel_call *call)
{
    struct text path = part_of(call, PATH);
    if (span(path, "-_.~$&+,/:;=@!'()*[]%") == path.size)
        return cel_string(path);
    AUTO_BUFFER plain = {0};
    struct buffer out = {0};
    unescape(&plain, path, false);
    for (size_t i = 0; i < plain.size; i++) {
        if (span((struct text){plain.data + i, 1}, "-_.~$&+,/:;=@"))
            buffer_put(&out, plain.data[i]);
        else
            buffer_printf(&out, "%%%02X", (unsigned char)plain.data[i]);
    }
    return cel_take_string(call->run, &out);
}

/* A malformed pair is left out. */
static struct cel_value query(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct cel_value map = cel_map_new(run);
    TEXT_EACH (pair, part_of(call, QUERY), '&') {
        AUTO_BUFFER name = {0};
        AUTO_BUFFER value = {0};
        if (!pair.size || text_contains(pair, ";") ||
            unescape(&name, text_cut(&pair, '='), true).data || unescape(&value, pair, true).data ||
            !cel_work(run, 1))
            continue;
        struct cel_value key = cel_take_string(run, &name), values = CEL_EMPTY_LIST;
        cel_map_find(run, map, key, &values);
        cel_list_push(run, &values, cel_take_string(run, &value));
        cel_map_put(run, map, key, values);
    }
    return map;
}

const struct cel_overload cel_urls[] = {
    {"url", "(string)URL", .run = parse, .price = PRICE_REWRITE},
    {"isURL", "(string)bool", .run = is_url},
    {"getScheme", "URL.()string", .run = get, .variant = SCHEME},
    {"getHost", "URL.()string", .run = get, .variant = HOST},
    {"getHostname", "URL.()string", .run = get, .variant = HOSTNAME},
    {"getPort", "URL.()string", .run = get, .variant = PORT},
    {"getEscapedPath", "URL.()string", .run = escaped_path},
    {"getQuery", "URL.()map(string,list(string))", .run = query},
    {0},
};
