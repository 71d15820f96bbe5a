#include "tools/kubetape/values.h"

#include "common/base/embedded.h"
#include "replay/roles/roles.h"
#include "scenario/suite/selection.h"

#include <assert.h>
#include <ctype.h>

#define LIST_MARK ",..."

void offers_add(struct offers *offers, struct text word, const char *meaning)
{
    if (!text_equal((struct text){word.data, MIN(word.size, offers->stem.size)}, offers->stem))
        return;
    TEXT_EACH (line, buffer_text(&offers->lines), '\n')
        if (text_equal(text_cut(&line, '\t'), word))
            return;
    buffer_printf(&offers->lines, "%.*s\t%s\n", TEXT_ARG(word), meaning ? meaning : "");
}

static void offer_list(struct offers *offers, const char *list)
{
    TEXT_EACH (word, text_of(list), ',')
        offers_add(offers, word, NULL);
}

/* Leaves in the stem only what follows its last `separator`. */
static void keep_last_piece(struct offers *offers, char separator)
{
    for (struct text rest = offers->stem; rest.data; text_cut(&rest, separator))
        offers->stem = rest;
}

void offers_add_commands(struct offers *offers, const char *group)
{
    assert(offers->families);
    SUBCOMMANDS_EACH (subcommand, offers->families) {
        struct text rest = text_of(subcommand->name), head = text_cut(&rest, ' ');
        if (!group)
            offers_add(offers, head, rest.size ? subcommand_family->title : subcommand->summary);
        else if (text_is(head, group))
            offers_add(offers, rest, subcommand->summary);
    }
}

static void offer_topics(struct offers *offers)
{
    offers_add_commands(offers, NULL);
    offers_add(offers, TEXT("faults"), "The kinds of fault, and their keys.");
}

static void offer_releases(struct offers *offers)
{
    TEXT_EACH (line, embedded_find(RESOURCE_TABLE), '\n') {
        struct text minor = text_cut(&line, ' ');
        if (text_starts(line, "release ")) {
            AUTO_FREE char *release = string_format("1.%.*s", TEXT_ARG(minor));
            offers_add(offers, text_of(release), NULL);
        }
    }
}

static void offer_resources(struct offers *offers)
{
    SCOPED(catalog_free) struct catalog catalog = {0};
    AUTO_BUFFER plurals = {0};
    catalog_load(&catalog, ANY_RELEASE);
    catalog_list_plurals(&catalog, &plurals);
    offer_list(offers, buffer_string(&plurals));
}

static void offer_parts(struct offers *offers)
{
    offer_list(offers, SIMULATORS ",all");
}

static void offer_checks(struct offers *offers)
{
    AUTO_BUFFER names = {0};
    for (const struct role *const *role = all_roles; *role; role++)
        if (!offers->role || offers->role == *role)
            judge_list_checks((*role)->checks, false, &names);
    offer_list(offers, buffer_string(&names));
}

/* A suite's scenarios come once its slash has been typed. */
static void offer_suites(struct offers *offers)
{
    AUTO_BUFFER names = {0};
    selection_list_shipped(&names);
    TEXT_EACH (name, buffer_text(&names), ',')
        if (text_contains(name, "/") == text_contains(offers->stem, "/"))
            offers_add(offers, name, NULL);
}

static void offer_kinds(struct offers *offers)
{
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++)
        offers_add(offers, text_of(kind->name), kind->summary);
}

static void offer_kinds_and_sets(struct offers *offers)
{
    offer_kinds(offers);
    offers_add(offers, TEXT("legal"), "all that real servers have");
    offers_add(offers, TEXT("none"), NULL);
}

/* The stem is key=value words. A key of `keys` is offered unless it has been given. */
static void offer_settings(struct offers *offers, const char *keys)
{
    AUTO_BUFFER given = {0};
    TEXT_EACH (word, offers->stem, ' ') {
        struct text key = text_cut(&word, '=');
        if (word.data)
            buffer_printf(&given, "%.*s,", TEXT_ARG(key));
    }
    keep_last_piece(offers, ' ');
    struct text value = offers->stem, key = text_cut(&value, '=');
    if (!value.data) {
        TEXT_EACH (known, text_of(keys), ',') {
            AUTO_FREE char *start = string_format("%.*s=", TEXT_ARG(known));
            if (!text_in_list(known, buffer_string(&given)))
                offers_add(offers, text_of(start), NULL);
        }
    } else if (text_in_list(key, keys)) {
        offers->stem = value;
        keep_last_piece(offers, ',');
        if (text_is(key, "resource"))
            offer_resources(offers);
        else
            offer_list(offers, fault_key_words(key));
    }
}

static void offer_fault(struct offers *offers)
{
    struct text rest = offers->stem, name = text_cut(&rest, ' ');
    if (!rest.data)
        offer_kinds(offers);
    for (const struct fault_kind *kind = fault_kinds; rest.data && kind->name; kind++)
        if (text_is(name, kind->name))
            offer_settings(offers, kind->keys);
}

static void offer_request_keys(struct offers *offers)
{
    offer_settings(offers, "client,verb,resource,namespace,name");
}

const struct value values[] = {
    {"1.NN", "a release of Kubernetes", .is_listed = true, .offer = offer_releases},
    {"AGENT", "a part of a User-Agent header", .is_obvious = true},
    {"CHECK", "a check", .is_listed = true, .offer = offer_checks},
    {"D", "a duration, such as 500ms, 45s or 1h30m", .offer = NULL},
    {"DIR", "a folder", .is_obvious = true, .paths = ONLY_FOLDERS},
    {"FACTOR", "a number such as 2 or 0.5", .is_obvious = true},
    {"FAULT", "a kind, then key=value words; `kubetape help faults` lists them",
     .offer = offer_fault},
    {"FAULT-KIND", "a kind of fault, or a set of them", .is_listed = true,
     .offer = offer_kinds_and_sets},
    {"FILE", "a file", .is_obvious = true, .paths = ANY_FILE},
    {"HOST:PORT", "an address; port 0 is any free one", .is_obvious = true},
    {"I/N", "the Ith of N shares, counted from 1", .is_obvious = true},
    {"ID", "the number that `kubetape fault add` has printed", .offer = NULL},
    {"KEY=VALUE", "what a request must match", .is_listed = true, .offer = offer_request_keys},
    {"[KIND:]PATH", "a field, such as Pod:spec.containers.args", .offer = NULL},
    {"LABELS", "a label selector, such as app=web,tier!=cache", .offer = NULL},
    {"LINE", "a command line, up to the cursor", .is_obvious = true},
    {"MAPPING", "NAMESPACE/SERVICE or a URL's HOST, then =PORT, =HOST:PORT, =off or nothing",
     .offer = NULL},
    {"N", "a number", .is_obvious = true},
    {"NAME", "a name", .is_obvious = true},
    {"NAMESPACE", "the name of a namespace", .is_obvious = true},
    {"NS/NAME", "a namespace, and the name of an object in it", .is_obvious = true},
    {"PART", "a part of a cluster", .is_listed = true, .offer = offer_parts},
    {"PATH", "a file or a folder", .is_obvious = true, .paths = ANY_FILE},
    {"PATTERN", "a name in which * stands for anything", .offer = NULL},
    {"RESOURCE", "a resource, such as pods or deployments.apps", .offer = offer_resources},
    {"SIZE", "a number of bytes, such as 500Mi or 2G", .offer = NULL},
    {"SNAPSHOT", "a name given to `kubetape snapshot save`, or start", .offer = NULL},
    {"SUITE", "a suite that ships", .is_listed = true, .offer = offer_suites},
    {"SUITE/NAME", "one of its scenarios; `kubetape test --list` shows them", .offer = NULL},
    {"T", "a duration into the tape, an RFC 3339 time, or end", .offer = NULL},
    {"TAPE", "a file that record, --save, tape cut or tape import writes", .is_obvious = true,
     .paths = ANY_FILE},
    {"TOPIC", "a command, a group of them, or faults", .offer = offer_topics},
    {"WORDS", "a program and its arguments, with spaces between them", .offer = NULL},
    {"WORKLOAD", "a tape; for a controller also a scenario without faults, or manifests",
     .paths = ANY_FILE},
    {0},
};

struct text values_of_operands(const struct subcommand *subcommand)
{
    struct text usage = text_of(subcommand->usage), form = text_cut(&usage, ' ');
    form.size -= text_ends(form, "...") ? strlen("...") : 0;
    if (text_skip(&form, "["))
        form.size--;
    return subcommand->operands ? form : NO_TEXT;
}

static struct text without_list_mark(struct text form)
{
    form.size -= text_ends(form, LIST_MARK) ? strlen(LIST_MARK) : 0;
    return form;
}

static const struct value *find(struct text name)
{
    for (const struct value *value = values; value->name; value++)
        if (text_is(name, value->name))
            return value;
    return NULL;
}

bool values_mention(struct text form, const struct value *value)
{
    TEXT_EACH (name, without_list_mark(form), '|')
        if (find(name) == value)
            return true;
    return false;
}

bool values_check(struct text form, struct error *error)
{
    TEXT_EACH (name, without_list_mark(form), '|')
        if (!find(name) && !islower((unsigned char)name.data[0]))
            return fail(error, "the value %.*s needs a row in " __FILE__, TEXT_ARG(name));
    return true;
}

void value_explain(const struct value *value, struct buffer *out)
{
    struct offers offers = {0};
    const char *separator = ": ";
    buffer_add(out, value->meaning);
    if (value->is_listed)
        value->offer(&offers);
    TEXT_EACH (line, buffer_text(&offers.lines), '\n') {
        struct text word = text_cut(&line, '\t');
        buffer_printf(out, "%s%.*s", separator, TEXT_ARG(word));
        separator = ", ";
    }
    buffer_free(&offers.lines);
}

void offers_add_form(struct offers *offers, struct text form)
{
    if (text_ends(form, LIST_MARK))
        keep_last_piece(offers, ',');
    TEXT_EACH (name, without_list_mark(form), '|') {
        const struct value *value = find(name);
        if (!value)
            offers_add(offers, name, NULL);
        else if (value->offer)
            value->offer(offers);
        if (value && value->paths != NO_PATHS)
            offers->paths = value->paths;
    }
}
