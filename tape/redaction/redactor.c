#include "common/base/random.h"
#include "common/os/file.h"
#include "common/os/terminal.h"
#include "tape/redact.h"
#include "tape/redaction/parts.h"

#include <stdio.h>
#include <unistd.h>

enum { SHORTEST_KEY = 16 };

/* How the lines of a header start that name a path. */
#define REMOVED_PATH "the path "
#define KEPT_PATH "but for the values at "

struct redactor {
    const struct redaction_options *options;
    redaction_paths removed; /* the user's first */
    struct scrub_rules rules;
    struct pseudonyms *pseudonyms;
    struct buffer result;
};

bool redact(struct text json, struct buffer *out)
{
    struct text kind = json_get_word(json, "kind");
    if (kind.size && !text_is(kind, "Secret") && !text_starts(json, "{\"note\""))
        return false;
    return scrub(&(struct scrub_rules){0}, json, out);
}

char *redact_credentials(const char *text)
{
    AUTO_BUFFER masked = {0};
    if (!scrub_plain_text(text_of(text), &masked))
        return string_copy(text);
    return buffer_take(&masked);
}

static bool add_removed(struct redactor *redactor, const char *spelling, struct error *error)
{
    struct redaction_path path;
    bool ok =
        redaction_path_parse(spelling, &path, error) && redaction_path_check_removal(&path, error);
    VECTOR_PUSH(&redactor->removed, path);
    return ok || fail_within(error, "--redact %s", spelling);
}

static bool add_kept(struct redactor *redactor, const char *spelling, struct error *error)
{
    struct redaction_path path;
    bool ok = redaction_path_parse(spelling, &path, error);
    VECTOR_PUSH(&redactor->rules.kept, path);
    if (ok && *path.kind && redaction_path_is_for(&path, TEXT("Secret")))
        ok = fail(error, "a tape never holds a Secret's values");
    return ok || fail_within(error, "--keep-values %s", spelling);
}

static bool read_key(struct redactor *redactor, struct error *error)
{
    const char *path = redactor->options->key_file;
    AUTO_BUFFER key = {0};
    if (path && access(path, F_OK) == 0) {
        if (!file_read(path, &key, error))
            return false;
        if (text_trim(buffer_text(&key)).size < SHORTEST_KEY)
            return fail(error, "the key in %s is shorter than %d bytes", path, SHORTEST_KEY);
    } else {
        buffer_printf(&key, "%s\n", random_token().text);
        if (path && !file_write(path, buffer_text(&key), 0600, error))
            return false;
    }
    redactor->pseudonyms = pseudonyms_new(text_trim(buffer_text(&key)));
    redactor->rules.masker = masker_new(text_trim(buffer_text(&key)));
    return true;
}

struct redactor *redactor_new(const struct redaction_options *options, struct error *error)
{
    struct redactor *redactor = NEW(struct redactor);
    redactor->options = options;
    redactor->rules.masks_values = options->masks_values;
    bool ok = true;
    VECTOR_EACH (spelling, &options->kept_paths)
        ok = ok && add_kept(redactor, *spelling, error);
    VECTOR_EACH (spelling, &options->paths)
        ok = ok && add_removed(redactor, *spelling, error);
    if (ok && options->drops_configmap_data)
        ok = add_removed(redactor, "ConfigMap:data", error) &&
             add_removed(redactor, "ConfigMap:binaryData", error);
    if (ok && read_key(redactor, error))
        return redactor;
    redactor_free(redactor);
    return NULL;
}

static void free_paths(redaction_paths *paths)
{
    VECTOR_EACH (path, paths)
        redaction_path_free(path);
    free(paths->items);
}

void redactor_free(struct redactor *redactor)
{
    if (!redactor)
        return;
    free_paths(&redactor->removed);
    free_paths(&redactor->rules.kept);
    masker_free(redactor->rules.masker);
    pseudonyms_free(redactor->pseudonyms);
    buffer_free(&redactor->result);
    free(redactor);
}

bool redactor_anonymises(const struct redactor *redactor)
{
    return redactor->options->anonymises;
}

struct text redactor_apply(struct redactor *redactor, struct text object)
{
    struct buffer *result = &redactor->result;
    buffer_truncate(result, 0);
    /* Scrubbing goes by names, and so must come before those are removed or changed. */
    if (!scrub(&redactor->rules, object, result))
        buffer_append(result, object);
    VECTOR_EACH (path, &redactor->removed)
        redaction_path_remove(path, result);
    if (redactor_anonymises(redactor)) {
        AUTO_BUFFER named = *result;
        *result = (struct buffer){0};
        anonymise(redactor->pseudonyms, buffer_text(&named), result);
    }
    return buffer_text(result);
}

const char *redactor_name(struct redactor *redactor, const char *name)
{
    if (!redactor_anonymises(redactor))
        return name;
    buffer_truncate(&redactor->result, 0);
    pseudonyms_mask(redactor->pseudonyms, text_of(name), &redactor->result);
    return buffer_string(&redactor->result);
}

static struct fingerprint fingerprint_of(struct pseudonyms *keyed, struct text head,
                                         struct text tail)
{
    unsigned char digest[DIGEST_SIZE];
    pseudonyms_digest(keyed, head, tail, digest);
    struct fingerprint fingerprint;
    for (size_t i = 0; i < sizeof fingerprint.text / 2; i++)
        snprintf(fingerprint.text + 2 * i, 3, "%02x", digest[i]);
    return fingerprint;
}

struct fingerprint redactor_fingerprint(const struct redactor *redactor, struct text more,
                                        bool covers_masks)
{
    AUTO_BUFFER paths = {0};
    buffer_put(&paths, 'f');
    VECTOR_EACH (path, &redactor->removed)
        json_quote(&paths, text_of(path->spelling));
    if (covers_masks) {
        buffer_put(&paths, 'm');
        VECTOR_EACH (path, &redactor->rules.kept)
            json_quote(&paths, text_of(path->spelling));
    }
    if (redactor_anonymises(redactor))
        return fingerprint_of(redactor->pseudonyms, buffer_text(&paths), more);
    /* The header spells these options anyway, and they can be compared when the key is lost. */
    struct pseudonyms *unkeyed = pseudonyms_new(TEXT(""));
    struct fingerprint fingerprint = fingerprint_of(unkeyed, buffer_text(&paths), more);
    pseudonyms_free(unkeyed);
    return fingerprint;
}

struct fingerprint redactor_key_id(const struct redactor *redactor)
{
    return fingerprint_of(redactor->pseudonyms, TEXT("\0key"), TEXT(""));
}

char *redactor_complaint(const struct redactor *redactor, const char *complaint)
{
    if (!redactor_anonymises(redactor))
        return string_copy(complaint);
    int code_size = (int)strspn(complaint, "0123456789");
    return string_format("%.*s%s(details withheld)", code_size, complaint, code_size ? " " : "");
}

/* Takes `line`. A path may itself name a company, so an anonymised tape spells none. */
static void add_line(const struct redactor *redactor, string_list *lines, char *line)
{
    if (redactor_anonymises(redactor) && text_starts(text_of(line), REMOVED_PATH))
        string_replace(&line, string_copy("paths that the user chose"));
    else if (redactor_anonymises(redactor) && text_starts(text_of(line), KEPT_PATH))
        string_replace(&line, string_copy(KEPT_PATH "paths that the user chose"));
    VECTOR_PUSH(lines, line);
}

void redactor_describe(const struct redactor *redactor, struct buffer *header)
{
    const struct redaction_options *options = redactor->options;
    SCOPED(string_list_free) string_list lines = {0};
    JSON_ELEMENTS (earlier, json_get(buffer_text(header), "redacted"))
        add_line(redactor, &lines, json_get_string(earlier.value, ""));
    if (options->masks_values)
        VECTOR_PUSH(&lines, string_copy("environment values, commands, arguments and ConfigMap "
                                        "values, by masks"));
    VECTOR_EACH (path, &options->kept_paths)
        add_line(redactor, &lines, string_format(KEPT_PATH "%s", *path));
    VECTOR_EACH (path, &options->paths)
        add_line(redactor, &lines, string_format(REMOVED_PATH "%s", *path));
    if (options->drops_configmap_data)
        VECTOR_PUSH(&lines, string_copy("ConfigMap data"));
    if (options->anonymises)
        VECTOR_PUSH(&lines, string_copy("names, labels, images and addresses, by pseudonyms"));
    AUTO_BUFFER list = {0};
    buffer_put(&list, '[');
    VECTOR_EACH (line, &lines) {
        json_comma(&list);
        json_quote(&list, text_of(*line));
    }
    buffer_put(&list, ']');
    json_edit(header, "redacted", buffer_text(&list));
}

void redactor_describe_since(const struct redactor *redactor, nanoseconds time,
                             struct buffer *header)
{
    AUTO_BUFFER today = {0};
    buffer_add(&today, "{\"redacted\":" REDACTED "}");
    redactor_describe(redactor, &today);
    struct text earlier = json_get(buffer_text(header), "redacted");
    AUTO_BUFFER list = {0};
    buffer_put(&list, '[');
    JSON_ELEMENTS (line, earlier) {
        json_comma(&list);
        buffer_append(&list, line.value);
    }
    JSON_ELEMENTS (line, json_get(buffer_text(&today), "redacted")) {
        if (earlier.size && memmem(earlier.data, earlier.size, line.value.data, line.value.size))
            continue;
        AUTO_FREE char *what = json_get_string(line.value, "");
        AUTO_FREE char *limited = string_format("%s (only in what was recorded since %s)", what,
                                                time_format(time, 3).text);
        json_comma(&list);
        json_quote(&list, text_of(limited));
    }
    buffer_put(&list, ']');
    json_edit(header, "redacted", buffer_text(&list));
}

void redactor_warn_of_unused(const struct redactor *redactor)
{
    for (size_t i = 0; i < redactor->options->paths.count; i++)
        if (!redactor->removed.items[i].has_matched)
            terminal_tell("--redact %s has matched nothing", redactor->removed.items[i].spelling);
    VECTOR_EACH (path, &redactor->rules.kept)
        if (!path->has_matched)
            terminal_tell("--keep-values %s has matched no value that is masked", path->spelling);
}
