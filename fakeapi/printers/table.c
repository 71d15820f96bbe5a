#include "fakeapi/printers/table.h"

#include "common/base/embedded.h"
#include "fakeapi/printers/functions.h"

#define NAME_COLUMN "Name | string | {.metadata.name}"
#define AGE_COLUMN "Age | string | {age .metadata.creationTimestamp \"<unknown>\"}"
#define CREATED_COLUMN "Created At | date | {.metadata.creationTimestamp}"

struct column {
    struct text name, type, format;
    int64_t priority;
    struct text cell; /* a template of columns.txt */
    struct text path; /* in place of that, for a definition's own column */
};

static void add_line(columns *list, struct text line)
{
    line = text_is(line, "Name")  ? TEXT(NAME_COLUMN)
           : text_is(line, "Age") ? TEXT(AGE_COLUMN)
                                  : line;
    struct column column = {.name = text_trim(text_cut(&line, '|'))};
    struct text words = text_trim(text_cut(&line, '|'));
    column.type = text_cut(&words, ' ');
    column.priority = text_is(words, "wide");
    column.format = text_is(column.name, "Name") ? TEXT("name") : NO_TEXT;
    column.cell = text_trim(line);
    VECTOR_PUSH(list, column);
}

static void add_custom(columns *list, tree *definitions)
{
    add_line(list, TEXT("Name"));
    TREE_ELEMENTS (given, definitions) {
        const char *path =
            tree_string(given, tree_get(given, "jsonPath") ? "jsonPath" : "JSONPath");
        VECTOR_PUSH(list,
                    (struct column){text_of(tree_string(given, "name")),
                                    text_of(tree_string(given, "type")),
                                    text_of(tree_string(given, "format")),
                                    tree_integer(given, "priority", 0), .path = text_of(path)});
    }
    if (!tree_length(definitions))
        VECTOR_PUSH(list, (struct column){TEXT("Age"), TEXT("date"),
                                          .path = TEXT(".metadata.creationTimestamp")});
}

static columns columns_of(const struct resource *resource)
{
    columns list = {0};
    bool is_wanted = false;
    if (resource->defined_as)
        add_custom(&list, tree_get(resource->defined_as, "additionalPrinterColumns"));
    TEXT_EACH (line, embedded_find("fixtures/api/columns.txt"), '\n') {
        if (!text_skip(&line, " ")) {
            struct text names = text_cut(&line, ' ');
            bool holds = !line.size || releases_include(line, resource->catalog->minor);
            is_wanted = false;
            TEXT_EACH (name, names, ',')
                is_wanted |= holds && resource->type && text_is(name, resource->storage);
        } else if (is_wanted) {
            add_line(&list, line);
        }
    }
    if (!list.count) {
        add_line(&list, TEXT("Name"));
        add_line(&list, TEXT(CREATED_COLUMN));
    }
    return list;
}

/* `words` are [FUNCTION] CHOICE... */
static void expand(struct text words, struct text object, nanoseconds now, struct buffer *out)
{
    struct text function = text_starts(words, ".") ? NO_TEXT : text_cut(&words, ' ');
    AUTO_BUFFER piece = {0};
    TEXT_EACH (choice, words, ' ') {
        SCOPED(json_values_free) json_values found = {0};
        if (piece.size)
            break;
        if (text_starts(choice, "\""))
            buffer_append(&piece, json_word(choice));
        json_select(object, choice, &found);
        cells_format(function, &found, now, &piece);
    }
    buffer_append(out, buffer_text(&piece));
}

static void write_built_in_cell(const struct column *column, struct text object, nanoseconds now,
                                struct buffer *out)
{
    AUTO_BUFFER cell = {0};
    for (struct text rest = column->cell; rest.size;) {
        buffer_append(&cell, text_cut(&rest, '{'));
        expand(text_cut(&rest, '}'), object, now, &cell);
    }
    int64_t number;
    struct text text = buffer_text(&cell);
    if (!text_is(column->type, "string") &&
        (text_to_integer(text, &number) || text_in_list(text, "true,false")))
        buffer_append(out, text);
    else
        json_quote(out, text);
}

static void write_custom_cell(const struct column *column, struct text object, nanoseconds now,
                              struct buffer *out)
{
    SCOPED(json_values_free) json_values found = {0};
    json_select(object, column->path, &found);
    struct text value = found.count ? found.items[0] : NO_TEXT;
    enum json_kind kind = json_kind(value);
    AUTO_BUFFER words = {0};
    if (value.size && text_in_list(column->type, "string,date")) {
        found.count = 1;
        cells_format(text_is(column->type, "date") ? TEXT("age") : NO_TEXT, &found, now, &words);
        json_quote(out, words.size || text_is(column->type, "string") ? buffer_text(&words)
                                                                      : TEXT("<invalid>"));
    } else if (kind == JSON_NUMBER && text_is(column->type, "integer")) {
        buffer_append(out, text_cut(&value, '.'));
    } else {
        bool fits = text_is(column->type, kind == JSON_BOOL     ? "boolean"
                                          : kind == JSON_NUMBER ? "number"
                                                                : "-");
        buffer_append(out, fits ? value : TEXT("null"));
    }
}

void table_begin(struct table *table, struct text metadata, struct buffer *out)
{
    table->definition = tree_retain(table->resource->defined_as);
    table->list = columns_of(table->resource);
    json_write(out, "{'kind':'Table','apiVersion':%s,'metadata':%.*s,'columnDefinitions':[",
               table->version, TEXT_ARG(metadata));
    VECTOR_EACH (column, &table->list) {
        json_comma(out);
        json_write(out, "{'name':");
        json_quote(out, column->name);
        json_write(out, ",'type':");
        json_quote(out, text_is(column->type, "count") ? TEXT("string") : column->type);
        json_write(out, ",'format':");
        json_quote(out, column->format);
        json_write(out, ",'description':'','priority':%lld}", (long long)column->priority);
    }
    json_write(out, "],'rows':[");
}

void table_add_row(const struct table *table, struct text object, struct text metadata,
                   struct buffer *out)
{
    json_write(out, "{'cells':[");
    VECTOR_EACH (column, &table->list) {
        json_comma(out);
        (column->cell.size ? write_built_in_cell : write_custom_cell)(column, object, table->now,
                                                                      out);
    }
    json_write(out, "],'object':");
    if (table->rows_hold == ROWS_HOLD_METADATA)
        json_write(out, "{'kind':'PartialObjectMetadata','apiVersion':%s,'metadata':%.*s}",
                   table->version, TEXT_ARG(metadata));
    else
        buffer_append(out, table->rows_hold == ROWS_HOLD_OBJECT ? object : TEXT("null"));
    buffer_put(out, '}');
}

void table_end(struct buffer *out)
{
    buffer_add(out, "]}");
}

void table_free(struct table *table)
{
    free(table->list.items);
    tree_release(table->definition);
}
