#include "tools/reference/subject.h"

#include "common/base/outcome.h"
#include "common/json/write.h"

#include <stdio.h>

#define AT(member) offsetof(struct subject, member)

static const struct option options[] = {
    {"kubeconfig", 0, "FILE", option_string, AT(kubeconfig_path), "in place of $KUBECONFIG"},
    {"bug", 0, "NAME", option_list, AT(bug_names), "have one of the bugs below (repeatable)"},
    {0},
};

static bool choose_bugs(struct subject *subject, const struct bug *bugs, struct error *error)
{
    VECTOR_EACH (name, &subject->bug_names) {
        AUTO_BUFFER known = {0};
        const struct bug *bug = bugs;
        for (; bug->name && !string_equal(bug->name, *name); bug++)
            buffer_printf(&known, "%s,", bug->name);
        if (!bug->name)
            return fail_unknown(error, "bug", text_of(*name), known.data);
        subject->bugs |= UINT64_C(1) << (bug - bugs);
    }
    return true;
}

static void print_help(const char *name, const struct option *const *tables, const struct bug *bugs)
{
    AUTO_BUFFER text = {0};
    options_explain(tables, &text);
    printf("Usage: %s [OPTION]...\n\n%s\n", name, text.data);
    for (const struct bug *bug = bugs; bug->name; bug++)
        printf("  %-30s %s\n", bug->name, bug->summary);
}

static bool connect_to_cluster(struct subject *subject, const char *name, struct error *error)
{
    if (!kubeconfig_load(subject->kubeconfig_path, NULL, &subject->config, error))
        return false;
    subject->loop = loop_new(error);
    if (!subject->loop)
        return false;
    subject->client = api_client_new(subject->loop, &subject->config, name, error);
    return subject->client != NULL;
}

void subject_start(struct subject *subject, const char *name, const struct option *own,
                   const struct bug *bugs, char **words)
{
    const struct option *const tables[] = {options, own, NULL};
    struct command_line line = {0};
    struct error error;
    bool ok = options_parse(tables, words + 1, subject, &line, &error) &&
              choose_bugs(subject, bugs, &error);
    if (ok && line.operands.count)
        ok = fail(&error, "\"%s\" is not expected here", line.operands.items[0]);
    command_line_free(&line);
    if (ok && line.wants_help) {
        print_help(name, tables, bugs);
        exit(OUTCOME_PASSED);
    }
    if (!ok || !connect_to_cluster(subject, name, &error)) {
        fprintf(stderr, "%s: %s\n", name, error.message);
        exit(OUTCOME_BAD_INPUT);
    }
    subject->clock = loop_clock(subject->loop);
}

void subject_run(struct subject *subject)
{
    for (;;)
        loop_run(subject->loop);
}

void subject_send(struct api_client *client, const char *method, const char *path,
                  api_on_answer *on_answer, void *context, const char *format, ...)
{
    AUTO_BUFFER body = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&body, format, arguments);
    va_end(arguments);
    api_send(client, method, path, buffer_text(&body), on_answer, context);
}

nanoseconds subject_backoff(int failures, nanoseconds first, nanoseconds longest)
{
    return MIN(first << MIN(failures, 20), longest);
}
