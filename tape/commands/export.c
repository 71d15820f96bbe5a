/* A tape as lines of JSON, and one moment of it as YAML. */
#include "common/base/printable.h"
#include "common/json/yaml.h"
#include "common/os/terminal.h"
#include "tape/commands/import/importer.h"
#include "tape/commands/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <yaml.h>

static void print_line(const struct catalog *catalog, const struct selection_item *item)
{
    struct text object = item->record.json;
    AUTO_FREE char *usual = usual_plural(catalog, object);
    AUTO_FREE char *plural = json_get_string(text_of(item->stream->entry), "name");
    AUTO_BUFFER line = {0};
    json_write(&line, "{'time':%s,'type':%s,'object':%.*s", time_format(item->record.time, 9).text,
               record_type_name(item->record.type), TEXT_ARG(object));
    if (!string_equal(plural, usual))
        json_write(&line, ",'resource':%s", plural);
    if (!item->is_start && !item->record.revision &&
        json_get(object, "metadata.resourceVersion").size)
        json_write(&line, ",'unordered':true");
    buffer_add(&line, "}\n");
    fwrite(line.data, 1, line.size, stdout);
}

/* Whatever any reader of YAML might take for a number, a time, a boolean or null gets quotes. */
static yaml_scalar_style_t style_for(struct text string)
{
    TEXT_EACH (line, string, '\n')
        if (!is_printable(line)) /* only there does an escape keep its value */
            return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    if (text_contains(string, "\n"))
        return YAML_LITERAL_SCALAR_STYLE;
    bool is_word = string.size && (isalpha((unsigned char)string.data[0]) || string.data[0] == '/');
    bool truth;
    return is_word && !text_in_list(string, "null,Null,NULL") && !yaml_truth(string, &truth)
               ? YAML_ANY_SCALAR_STYLE
               : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

static bool emit_value(yaml_emitter_t *emitter, struct text value)
{
    enum json_kind kind = json_kind(value);
    yaml_event_t event;
    if (kind != JSON_OBJECT && kind != JSON_ARRAY) {
        AUTO_BUFFER string = {0};
        json_unquote(&string, value);
        struct text scalar = kind == JSON_STRING ? buffer_text(&string) : value;
        return yaml_scalar_event_initialize(
                   &event, NULL, NULL, (yaml_char_t *)scalar.data, (int)scalar.size, 1, 1,
                   kind == JSON_STRING ? style_for(scalar) : YAML_PLAIN_SCALAR_STYLE) &&
               yaml_emitter_emit(emitter, &event);
    }
    bool is_object = kind == JSON_OBJECT;
    bool ok = (is_object ? yaml_mapping_start_event_initialize(&event, NULL, NULL, 1,
                                                               YAML_BLOCK_MAPPING_STYLE)
                         : yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
                                                                YAML_BLOCK_SEQUENCE_STYLE)) &&
              yaml_emitter_emit(emitter, &event);
    for (struct json_cursor at = json_open(value, kind); ok && json_next(&at);)
        ok = (!is_object || emit_value(emitter, (struct text){at.key.data - 1, at.key.size + 2})) &&
             emit_value(emitter, at.value);
    return ok &&
           (is_object ? yaml_mapping_end_event_initialize(&event)
                      : yaml_sequence_end_event_initialize(&event)) &&
           yaml_emitter_emit(emitter, &event);
}

static bool print_document(struct text object, struct error *error)
{
    SCOPED(yaml_emitter_delete) yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        memory_check(NULL);
    yaml_emitter_set_output_file(&emitter, stdout);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    return (yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
            yaml_emitter_emit(&emitter, &event) &&
            yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 0) &&
            yaml_emitter_emit(&emitter, &event) && emit_value(&emitter, object) &&
            yaml_document_end_event_initialize(&event, 1) && yaml_emitter_emit(&emitter, &event) &&
            yaml_emitter_flush(&emitter)) ||
           ferror(stdout) ||
           fail(error, "%.*s cannot be written as YAML",
                TEXT_ARG(json_get_word(object, "metadata.name")));
}

static bool export(const char *path, struct tape_choice choice, bool as_yaml, struct error *error)
{
    SCOPED(selection_close) struct selection selection = {0};
    SCOPED(catalog_free) struct catalog catalog = {0};
    catalog_load(&catalog, ANY_RELEASE);
    if (!selection_open(&selection, path, choice, selection_activity(), error))
        return false;
    struct selection_item item;
    enum tape_status status = TAPE_END;
    while (!ferror(stdout) && (status = selection_next(&selection, &item, error)) == TAPE_RECORD) {
        if (!record_is_event(&item.record))
            continue;
        if (!as_yaml)
            print_line(&catalog, &item);
        else if (!print_document(item.record.json, error))
            return false;
    }
    progress_clear(&selection.timeline.progress);
    if (selection.gaps)
        terminal_tell("%" PRIu64 " gap%s, which `kubetape tape log` shows, may hide %s",
                      selection.gaps, noun_ending((long long)selection.gaps),
                      as_yaml ? "changes from before that moment" : "events");
    return status != TAPE_ERROR;
}

bool tape_export(const char *path, struct tape_choice choice, struct error *error)
{
    return export(path, choice, false, error);
}

bool tape_export_state(const char *path, struct tape_choice choice, const char *moment,
                       struct error *error)
{
    choice.span = (struct timeline_span){moment, moment, "--at"};
    return export(path, choice, true, error);
}
