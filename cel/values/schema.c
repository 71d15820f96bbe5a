#include "cel/values/schema.h"

bool cel_is_reserved(struct text word)
{
    return text_in_list(word, "true,false,null,in,as,break,const,continue,else,for,function,if,"
                              "import,let,loop,package,namespace,return,var,void,while");
}

void cel_escape(struct buffer *out, struct text key)
{
    if (cel_is_reserved(key)) {
        buffer_printf(out, "__%.*s__", TEXT_ARG(key));
        return;
    }
    while (key.size) {
        const char *word = text_skip(&key, "__")  ? "underscores"
                           : text_skip(&key, ".") ? "dot"
                           : text_skip(&key, "-") ? "dash"
                           : text_skip(&key, "/") ? "slash"
                                                  : NULL;
        if (word) {
            buffer_printf(out, "__%s__", word);
        } else {
            buffer_put(out, key.data[0]);
            key = text_from(key, 1);
        }
    }
}

static bool says(tree *schema, const char *key)
{
    return tree_as_bool(tree_member(schema, key));
}

/* `scale` times the schema's limit under `key`, or `otherwise` if it has none. */
static uint64_t limit(tree *schema, const char *key, uint64_t scale, uint64_t otherwise)
{
    if (!tree_member(schema, key))
        return otherwise;
    return scale * (uint64_t)MIN(MAX(tree_integer(schema, key, 0), 0), INT64_MAX / 4);
}

static void describe_string(struct cel_type *type, tree *schema)
{
    static const struct {
        const char *format;
        enum cel_kind kind;
        uint64_t least, most;
    } formats[] = {{"duration", CEL_DURATION, 3, 32},
                   {"date", CEL_TIMESTAMP, 12, 12},
                   {"date-time", CEL_TIMESTAMP, 21, 32}};
    const char *format = tree_string(schema, "format");
    ARRAY_EACH (row, formats) {
        if (string_equal(format, row->format)) {
            type->kind = row->kind;
            type->least_json = row->least;
            type->most_elements = row->most;
            return;
        }
    }
    type->kind = string_equal(format, "byte") ? CEL_BYTES : CEL_STRING;
    type->least_json = 2;
    uint64_t longest = CEL_LARGEST_REQUEST - 2;
    if (type->kind == CEL_STRING && tree_length(tree_member(schema, "enum"))) {
        longest = 0;
        TREE_ELEMENTS (choice, tree_member(schema, "enum"))
            longest = MAX(longest, tree_as_text(choice).size);
    }
    type->most_elements = limit(schema, "maxLength", type->kind == CEL_STRING ? 4 : 1, longest);
}

static const struct cel_type *inner_type(struct cel_arena *arena, tree *schema)
{
    return cel_type_of_schema(arena, schema, says(schema, "x-kubernetes-embedded-resource"));
}

/* Whether the schema declares by itself all that a resource is otherwise given. */
static bool declares_identity(tree *properties)
{
    static const char *const paths[] = {"apiVersion.type", "kind.type",
                                        "metadata.properties.name.type",
                                        "metadata.properties.generateName.type"};
    ARRAY_EACH (path, paths)
        if (!string_equal(tree_string(properties, *path), "string"))
            return false;
    return true;
}

static void add_identity(struct cel_arena *arena, struct cel_type *object)
{
    static const struct cel_type string = {
        .kind = CEL_STRING, .least_json = 2, .most_elements = CEL_LARGEST_REQUEST - 2};
    struct cel_type *metadata = cel_type_object(arena, "object");
    metadata->least_json = 2;
    cel_type_add_field(arena, metadata, "name", (struct cel_field){"name", &string});
    cel_type_add_field(arena, metadata, "generateName",
                       (struct cel_field){"generateName", &string});
    cel_type_add_field(arena, object, "metadata", (struct cel_field){"metadata", metadata});
    cel_type_add_field(arena, object, "apiVersion", (struct cel_field){"apiVersion", &string});
    cel_type_add_field(arena, object, "kind", (struct cel_field){"kind", &string});
}

static const struct cel_type *object_type(struct cel_arena *arena, tree *schema, bool is_resource)
{
    struct cel_type *object = cel_type_object(arena, "object");
    object->schema = schema;
    tree *properties = tree_member(schema, "properties");
    if (tree_is_object(properties)) {
        TREE_MEMBERS (key, property, properties) {
            AUTO_BUFFER name = {0};
            cel_escape(&name, text_of(key));
            cel_type_add_field(arena, object, buffer_string(&name),
                               (struct cel_field){key, inner_type(arena, property)});
        }
    }
    if (is_resource && !declares_identity(properties))
        add_identity(arena, object);
    object->least_json = 2;
    struct map required = {0};
    TREE_ELEMENTS (key, tree_member(schema, "required"))
        map_put(&required, text_of(tree_string(key, "")), key);
    MAP_EACH (entry, object->fields) {
        const struct cel_field *field = entry->value;
        if (map_get(&required, text_of(field->key)) && !field->type->is_hidden &&
            !tree_member(field->type->schema, "default"))
            object->least_json += strlen(field->key) + field->type->least_json + 4;
    }
    map_clear(&required, NULL);
    return object;
}

/* `overhead` is what JSON needs around each element. */
static void describe_container(struct cel_arena *arena, struct cel_type *type, tree *element,
                               const char *limit_key, uint64_t overhead)
{
    type->element = inner_type(arena, element);
    type->is_hidden = type->element->is_hidden;
    type->least_json = 2;
    type->most_elements = limit(type->schema, limit_key, 1,
                                (CEL_LARGEST_REQUEST - 2) / (type->element->least_json + overhead));
}

const struct cel_type *cel_type_of_schema(struct cel_arena *arena, tree *schema, bool is_resource)
{
    const char *name = tree_string(schema, "type");
    tree *others = tree_member(schema, "additionalProperties");
    if (string_equal(name, "object") && !tree_is_object(others))
        return object_type(arena, schema, is_resource);
    struct cel_type *type = CEL_NEW(arena, struct cel_type);
    *type = (struct cel_type){.schema = schema, .least_json = 1};
    if (says(schema, "x-kubernetes-int-or-string")) {
        type->kind = CEL_DYN;
        type->most_elements = limit(schema, "maxLength", 4, CEL_LARGEST_REQUEST - 2);
    } else if (string_equal(name, "object")) {
        type->kind = CEL_MAP;
        type->key = cel_type_of(CEL_STRING);
        describe_container(arena, type, others, "maxProperties", 6);
    } else if (string_equal(name, "array")) {
        type->kind = CEL_LIST;
        describe_container(arena, type, tree_member(schema, "items"), "maxItems", 1);
    } else if (string_equal(name, "string")) {
        describe_string(type, schema);
    } else if (string_equal(name, "boolean")) {
        type->kind = CEL_BOOL;
        type->least_json = 4;
    } else {
        type->kind = string_equal(name, "integer")  ? CEL_INT
                     : string_equal(name, "number") ? CEL_DOUBLE
                                                    : CEL_UNTYPED;
        type->is_hidden = type->kind == CEL_UNTYPED;
    }
    return type;
}
