#include "scenario/surroundings.h"

#include "common/os/file.h"

#include <limits.h>

/* Reading */

typedef bool value_check(const struct reading *reading, const struct yaml *node);

static bool check_word(const struct reading *reading, const struct yaml *node)
{
    const char *word;
    return reading_string(reading, node, &word);
}

static bool check_words(const struct reading *reading, const struct yaml *node)
{
    if (!reading_list(reading, node))
        return false;
    YAML_EACH (word, node)
        if (word->kind != YAML_SCALAR)
            return reading_fail(reading, word,
                                "an argument must be text; put it in quotes if it has braces");
    return true;
}

/* -1 unless the key is such as "1.29". */
static int minor_of(const char *key)
{
    struct text rest = text_of(key);
    int64_t minor;
    bool is_release = text_skip(&rest, "1.") && text_to_integer(rest, &minor);
    return is_release && minor >= 0 && minor < INT_MAX ? (int)minor : -1;
}

static bool check_by_release(const struct reading *reading, const struct yaml *node,
                             value_check *check)
{
    if (!node || node->kind != YAML_MAPPING)
        return !node || check(reading, node);
    YAML_EACH (member, node) {
        if (minor_of(member->key) < 0)
            return reading_fail(reading, member, "\"%s\" is not a release such as 1.29",
                                member->key);
        if (!check(reading, member))
            return false;
    }
    return true;
}

static bool read_simulators(const struct reading *reading, const struct yaml *node,
                            unsigned *simulators)
{
    const char *names = NULL;
    if (node->kind == YAML_SEQUENCE) {
        YAML_EACH (each, node)
            if (!read_simulators(reading, each, simulators))
                return false;
        return true;
    }
    return reading_string(reading, node, &names) &&
           (simulation_parse(names, simulators, reading->error) || reading_blame(reading, node));
}

static bool check_companions(const struct reading *reading, const struct yaml *node)
{
    if (!reading_list(reading, node))
        return false;
    YAML_EACH (command, node) {
        if (command->kind != YAML_SEQUENCE)
            return reading_fail(reading, command,
                                "a companion is a list of words, as in [kube-scheduler, --v=2]");
        if (!check_words(reading, command))
            return false;
        if (!command->children.count)
            return reading_fail(reading, command, "a command needs a program");
    }
    return true;
}

bool surroundings_read(const struct reading *reading, const struct yaml *root,
                       struct surroundings *surroundings)
{
    *surroundings = (struct surroundings){yaml_get(root, "controllers"), yaml_get(root, "flags"),
                                          yaml_get(root, "companions"), 0, ANY_RELEASE};
    const struct yaml *simulate = yaml_get(root, "simulate");
    const struct yaml *version = yaml_get(root, "api-version");
    const char *release = NULL;
    return check_by_release(reading, surroundings->controllers, check_word) &&
           check_by_release(reading, surroundings->flags, check_words) &&
           (!surroundings->companions || check_companions(reading, surroundings->companions)) &&
           (!simulate || read_simulators(reading, simulate, &surroundings->simulators)) &&
           reading_string(reading, version, &release) &&
           (!release || catalog_parse_release(release, &surroundings->minor, reading->error) ||
            reading_blame(reading, version));
}

/* Applying */

/* Of a mapping, the value of the newest release that is not after the subject's; or NULL. A subject
 * that does not say its release counts as the newest. */
static const struct yaml *value_for(const struct yaml *node, const struct command *subject)
{
    if (!node || node->kind != YAML_MAPPING)
        return node;
    int minor = command_release(subject) == ANY_RELEASE ? INT_MAX : command_release(subject);
    const struct yaml *best = NULL;
    YAML_EACH (member, node)
        if (minor_of(member->key) <= minor &&
            (!best || minor_of(member->key) > minor_of(best->key)))
            best = member;
    return best;
}

static void add_words(string_list *words, const struct yaml *list)
{
    YAML_EACH (word, list)
        VECTOR_PUSH(words, text_copy(buffer_text(&word->scalar)));
}

/* For a known program they come before the user's, which so win. Any other may be an interpreter,
 * whose script must come first. */
static void add_flags(const struct yaml *flags, struct command *subject, string_list *words)
{
    for (size_t i = 0; i < subject->words.count; i++) {
        VECTOR_PUSH(words, string_copy(subject->words.items[i]));
        if (i == (subject->launcher.size ? 0 : subject->words.count - 1))
            add_words(words, flags);
    }
    subject->words = *words;
}

/* A path is from the scenario's folder. A name is looked for beside the subject, so that both are
 * of one release, and then on PATH. The caller frees it. */
static char *find_program(const char *program, const char *scenario, const struct command *subject)
{
    if (strchr(program, '/'))
        return path_beside(scenario, program);
    if (subject->words.count && strchr(subject->words.items[0], '/')) {
        AUTO_FREE char *beside = path_beside(subject->words.items[0], program);
        if (file_is_program(beside))
            return string_copy(beside);
    }
    return string_copy(program);
}

bool surroundings_apply(const struct surroundings *surroundings, const char *path,
                        struct run_options *options, struct run_commands *commands,
                        struct error *error)
{
    struct command *subject = &options->subject.command;
    const struct yaml *controllers = value_for(surroundings->controllers, subject);
    const struct yaml *flags = value_for(surroundings->flags, subject);
    options->subject.controllers = controllers ? buffer_string(&controllers->scalar) : NULL;
    options->harness.simulators |= surroundings->simulators;
    if (options->harness.api.minor == ANY_RELEASE)
        options->harness.api.minor = surroundings->minor;
    if (flags)
        add_flags(flags, subject, &commands->subject);
    if (!surroundings->companions)
        return true;
    VECTOR_EACH (companion, &options->companions)
        VECTOR_PUSH(&commands->companions, *companion);
    commands->borrowed = commands->companions.count;
    YAML_EACH (words, surroundings->companions) {
        VECTOR_PUSH(&commands->companions, (struct command){0});
        struct command *added = &commands->companions.items[commands->companions.count - 1];
        add_words(&added->words, words);
        string_replace(&added->words.items[0], find_program(added->words.items[0], path, subject));
        if (!command_prepare(added, error))
            return false;
    }
    options->companions = commands->companions;
    return true;
}

void run_commands_free(struct run_commands *commands)
{
    string_list_free(&commands->subject);
    for (size_t i = commands->borrowed; i < commands->companions.count; i++)
        string_list_free(&commands->companions.items[i].words);
    free(commands->companions.items);
}
