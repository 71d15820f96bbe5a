#include "report/report.h"

#include "common/base/embedded.h"
#include "report/data.h"
#include "report/index_page.h"

#define ASSETS "report/page/"

/* The scripts are modules, and the page has them as one. So their imports are left out. */
static void write_asset(struct text name, struct buffer *out)
{
    AUTO_FREE char *path = string_format(ASSETS "%.*s", TEXT_ARG(name));
    bool is_importing = false;
    TEXT_EACH (line, embedded_find(path), '\n') {
        if (is_importing || text_starts(line, "import "))
            is_importing = !text_ends(line, ";");
        else
            buffer_printf(out, "%.*s\n", TEXT_ARG(line));
    }
}

/* Either may take the other's place, as a scenario may be called "index". */
static bool is_page(const char *path, struct text head)
{
    return index_page_file.recognises(path, head) ||
           (text_starts(head, "<!DOCTYPE html>") &&
            text_contains(head, "<title>kubetape report</title>"));
}

/* Private, as it holds all that the tape does. */
const struct outfile_kind report_file = {"a page that kubetape wrote", 0600, is_page};

/* A line of the page that is only "@NAME" stands for that file, and "@data" for the tape. */
bool report_write(const char *tape, struct text verdict, const char *path, struct error *error)
{
    if (!outfile_check_place(&report_file, path, error))
        return false;
    AUTO_BUFFER page = {0};
    TEXT_EACH (line, embedded_find(ASSETS "page.html"), '\n') {
        if (!text_skip(&line, "@"))
            buffer_printf(&page, "%.*s\n", TEXT_ARG(line));
        else if (!text_is(line, "data"))
            write_asset(line, &page);
        else if (!report_data_write(tape, verdict, &page, error))
            return false;
    }
    return outfile_write(&report_file, path, buffer_text(&page), error);
}
