#include "common/file.h"
#include "common/random.h"
#include "recorder/redact.h"
#include "recorder/redaction/parts.h"

#include <stdio.h>
#include <unistd.h>

enum { SHORTEST_KEY = 16, FINGERPRINT_SIZE = 16 };

struct redactor {
    const struct redaction_options *options;
    VECTOR(struct redaction_path) paths; /* the user's first */
    struct pseudonyms *pseudonyms;
    struct buffer result;
};

static bool add_path(struct redactor *redactor, const char *spelling, struct error *error)
{
    struct redaction_path path;
    bool ok = redaction_path_parse(spelling, &path, error);
    VECTOR_PUSH(&redactor->paths, path);
    return ok || fail_within(error, "--redact %s", spelling);
}

static bool read_key(struct redactor *redactor, struct error *error)
{
    const struct redaction_options *options = redactor->options;
    const char *path = options->key_file;
    if (path && !options->anonymises)
        return fail(error, "--key needs --anonymise");
    AUTO_BUFFER key = {0};
    if (path && access(path, F_OK) == 0) {
        if (!file_read(path, &key, error))
            return false;
        if (text_trim(buffer_text(&key)).size < SHORTEST_KEY)
            return fail(error, "the key in %s is shorter than %d bytes", path, SHORTEST_KEY);
    } else if (options->anonymises) {
        buffer_printf(&key, "%s\n", random_token().text);
        if (path && !file_write(path, buffer_text(&key), 0600, error))
            return false;
    }
    redactor->pseudonyms = pseudonyms_new(text_trim(buffer_text(&key)));
    return true;
}

struct redactor *redactor_new(const struct redaction_options *options, struct error *error)
{
    struct redactor *redactor = NEW(struct redactor);
    redactor->options = options;
    bool ok = true;
    VECTOR_EACH (spelling, &options->paths)
        ok = ok && add_path(redactor, *spelling, error);
    if (ok && options->drops_configmap_data)
        ok = add_path(redactor, "ConfigMap:data", error) &&
             add_path(redactor, "ConfigMap:binaryData", error);
    if (ok && read_key(redactor, error))
        return redactor;
    redactor_free(redactor);
    return NULL;
}

void redactor_free(struct redactor *redactor)
{
    if (!redactor)
        return;
    VECTOR_EACH (path, &redactor->paths)
        redaction_path_free(path);
    free(redactor->paths.items);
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
    if (!redactor->paths.count && !redactor_anonymises(redactor))
        return object;
    /* The standing rules go by names, and so must come before those are removed or changed. */
    AUTO_BUFFER copy = {0};
    if (!redact(object, &copy))
        buffer_append(&copy, object);
    VECTOR_EACH (path, &redactor->paths)
        redaction_path_apply(path, &copy);
    buffer_truncate(&redactor->result, 0);
    if (redactor_anonymises(redactor))
        anonymise(redactor->pseudonyms, buffer_text(&copy), &redactor->result);
    else
        buffer_append(&redactor->result, buffer_text(&copy));
    return buffer_text(&redactor->result);
}

const char *redactor_name(struct redactor *redactor, const char *name)
{
    if (!redactor_anonymises(redactor))
        return name;
    buffer_truncate(&redactor->result, 0);
    pseudonyms_mask(redactor->pseudonyms, text_of(name), &redactor->result);
    return buffer_string(&redactor->result);
}

const char *redactor_fingerprint(struct redactor *redactor, struct text more)
{
    AUTO_BUFFER paths = {0};
    buffer_put(&paths, 'f');
    VECTOR_EACH (path, &redactor->paths)
        json_quote(&paths, text_of(path->spelling));
    unsigned char digest[DIGEST_SIZE];
    pseudonyms_digest(redactor->pseudonyms, buffer_text(&paths), more, digest);
    buffer_truncate(&redactor->result, 0);
    for (size_t i = 0; i < FINGERPRINT_SIZE; i++)
        buffer_printf(&redactor->result, "%02x", digest[i]);
    return redactor->result.data;
}

char *redactor_complaint(const struct redactor *redactor, const char *complaint)
{
    if (!redactor_anonymises(redactor))
        return string_copy(complaint);
    int code_size = (int)strspn(complaint, "0123456789");
    return string_format("%.*s%s(details withheld)", code_size, complaint, code_size ? " " : "");
}

void redactor_describe(const struct redactor *redactor, struct buffer *header)
{
    const struct redaction_options *options = redactor->options;
    SCOPED(string_list_free) string_list lines = {0};
    JSON_ELEMENTS (earlier, json_get(buffer_text(header), "redacted")) {
        /* A path may itself name a company. */
        if (!options->anonymises || !text_starts(json_word(earlier.value), "the path "))
            VECTOR_PUSH(&lines, json_get_string(earlier.value, ""));
        else
            VECTOR_PUSH(&lines, string_copy("paths that the user chose"));
    }
    VECTOR_EACH (path, &options->paths)
        VECTOR_PUSH(&lines, options->anonymises ? string_copy("paths that the user chose")
                                                : string_format("the path %s", *path));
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

void redactor_warn_of_unused(const struct redactor *redactor)
{
    for (size_t i = 0; i < redactor->options->paths.count; i++)
        if (!redactor->paths.items[i].has_matched)
            fprintf(stderr, "kubetape: --redact %s has matched nothing\n",
                    redactor->paths.items[i].spelling);
}
