/* Only what no table holds is spelt out here. */
#include "tools/kubetape/manual.h"

#include "tools/kubetape/help.h"
#include "tools/kubetape/values.h"

#include <ctype.h>

struct entry {
    const char *term, *meaning;
};

/* A paragraph on each line. */
static const char description[] =
    "kubetape records a cluster's watch streams on a tape, and plays them through a fake apiserver "
    "to an unmodified scheduler, garbage collector or controller, which it calls the subject. It "
    "injects faults on the way, and says whether the subject behaved.\n"
    "A COMMAND after -- runs with KUBECONFIG set, and nothing that it starts outlives kubetape. In "
    "its arguments, {kubeconfig} becomes the path of that file, {port} a free port, and {extender} "
    "the URL of a scheduler extender. {webhook-port} and {webhook-certs} are a port and a folder "
    "of "
    "certificates for its webhooks. kube-scheduler and kube-controller-manager get the flags "
    "that their release needs.\n"
    "An option's value follows it after a space or an equals sign, and its default is shown in "
    "brackets. Every command takes --help.";

static const struct entry exit_codes[] = {
    {"0", "It passed, or did what was asked."},
    {"1", "A check failed."},
    {"2", "The usage or the input was bad."},
    {"3", "The run proves nothing, could not start, or could not write its output."},
    {"other", "With a COMMAND and no --as, the code is the COMMAND's."},
    {0},
};

static const struct entry signals[] = {
    {"SIGINT, SIGTERM, SIGHUP",
     "record and a server with no COMMAND finish, and exit 0. A run that is judged prints its "
     "verdict, which is 3 if it was cut short with nothing failed. Any other command ends with 128 "
     "plus the signal's number, and leaves no file half written. A COMMAND that has the terminal "
     "gets Ctrl-C itself."},
    {"SIGPIPE", "tape log and tape export end quietly when their reader has gone. Every other "
                "command finishes its work, writes its files, and exits as it would have."},
    {0},
};

static const struct entry environment[] = {
    {"KUBECONFIG", "Where record and proxy find the cluster, and where the commands that steer a "
                   "server find that. Without it they read ~/.kube/config."},
    {"HTTPS_PROXY, NO_PROXY", "The proxy through which to reach a cluster, and the exceptions."},
    {"NO_COLOR", "Unless it is empty, turns colour off. Only a terminal ever gets any."},
    {"TERM", "With the value dumb there is no colour, and no line is redrawn."},
    {"TMPDIR", "Where temporary folders go, in place of /tmp."},
    {0},
};

/* Adds a line of text, in which no character means anything to roff. */
static void write_line(struct buffer *out, const char *text)
{
    static const char *const glyphs[128] = {['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
                                            ['`'] = "\\(ga", ['~'] = "\\(ti", ['"'] = "\\(dq"};
    if (*text == '.')
        buffer_add(out, "\\&");
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < COUNT(glyphs) && glyphs[*byte])
            buffer_add(out, glyphs[*byte]);
        else
            buffer_put(out, (char)*byte);
    }
    buffer_put(out, '\n');
}

static void write_after(struct buffer *out, const char *markup, const char *text)
{
    buffer_add(out, markup);
    write_line(out, text);
}

static void write_entry(struct buffer *out, const char *term, const char *meaning)
{
    write_after(out, ".TP\n.B\n", term);
    write_line(out, meaning);
}

static void write_entries(struct buffer *out, const char *title, const struct entry *entries)
{
    write_after(out, ".SH ", title);
    for (; entries->term; entries++)
        write_entry(out, entries->term, entries->meaning);
}

/* It is filled, as a narrow terminal would otherwise lose its end. */
static void write_example(struct buffer *out, const char *example)
{
    write_after(out, ".IP \"\" 4\n", example);
}

static bool write_command(const struct subcommand *subcommand, struct buffer *out,
                          struct error *error)
{
    AUTO_BUFFER usage = {0};
    AUTO_FREE char *example = string_format("kubetape %s", subcommand->example);
    help_write_usage(subcommand, &usage);
    write_after(out, ".SS ", subcommand->name);
    write_after(out, ".B\n", usage.data);
    write_after(out, ".PP\n", subcommand->summary);
    if (subcommand->details)
        write_line(out, subcommand->details);
    OPTIONS_EACH (option, subcommand->options) {
        AUTO_BUFFER spelling = {0};
        option_spell(option, &spelling);
        write_entry(out, spelling.data, option->help);
        if (!values_check(text_of(option->value), error))
            return fail_within(error, "%s --%s", subcommand->name, option->name);
    }
    buffer_add(out, ".PP\nExample:\n");
    write_example(out, example);
    if (!values_check(values_of_operands(subcommand), error))
        return fail_within(error, "%s", subcommand->name);
    return true;
}

static bool write_family(const struct family *family, struct buffer *out, struct error *error)
{
    AUTO_FREE char *title = string_copy(family->title);
    for (char *letter = title; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    write_after(out, ".SH ", title);
    for (const struct subcommand *subcommand = family->commands; subcommand->name; subcommand++)
        if (!write_command(subcommand, out, error))
            return false;
    return true;
}

static void write_values(struct buffer *out)
{
    buffer_add(out, ".SH VALUES\n");
    for (const struct value *value = values; value->name; value++) {
        AUTO_BUFFER meaning = {0};
        value_explain(value, &meaning);
        write_entry(out, value->name, meaning.data);
    }
}

static void write_faults(struct buffer *out)
{
    write_after(out, ".SH FAULTS\n", FAULT_GRAMMAR);
    write_example(out, FAULT_EXAMPLE);
    write_after(out, ".PP\n", "A key with * is required.");
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        AUTO_BUFFER keys = {0};
        help_write_fault_keys(kind, &keys);
        write_entry(out, kind->name, kind->summary);
        if (kind->is_out_of_contract)
            write_line(out, "(out of contract: no real server does this)");
        write_after(out, ".br\n", keys.data);
    }
}

bool manual_write(const struct family *families, struct buffer *out, struct error *error)
{
    /* A hyphen of roff's inside an option would be copied with it. */
    buffer_add(out, ".TH KUBETAPE 1 " KUBETAPE_DATE " \"kubetape " KUBETAPE_VERSION "\"\n"
                    ".nr HY 0\n.nh\n.ds AD l\n.ad l\n");
    write_after(out, ".SH NAME\nkubetape \\- ", TAGLINE);
    write_after(out, ".SH SYNOPSIS\n.B kubetape\n",
                "NAME [OPTION]... [OPERAND]... [-- COMMAND...]");
    write_after(out, ".br\n.B kubetape\n", "--help | --version");
    buffer_add(out, ".SH DESCRIPTION\n");
    TEXT_EACH (line, text_of(description), '\n') {
        AUTO_FREE char *paragraph = text_copy(line);
        write_after(out, line.data == description ? "" : ".PP\n", paragraph);
    }
    for (const struct family *family = families; family->title; family++)
        if (!write_family(family, out, error))
            return false;
    write_values(out);
    write_faults(out);
    write_entries(out, "EXIT STATUS", exit_codes);
    write_entries(out, "SIGNALS", signals);
    write_entries(out, "ENVIRONMENT", environment);
    write_after(
        out, ".SH SEE ALSO\n.BR kubectl (1)\n.PP\n",
        "The guides in share/doc/kubetape, under the prefix that kubetape is installed in.");
    return true;
}
