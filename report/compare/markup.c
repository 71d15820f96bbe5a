#include "report/compare/markup.h"

#include "common/base/printable.h"

static void write_escaped(struct buffer *out, const char *string)
{
    AUTO_BUFFER shown = {0};
    printable_append(&shown, text_of(string));
    for (const char *next = buffer_string(&shown); *next; next++) {
        if (strchr("&<>\"'", *next))
            buffer_printf(out, "&#%d;", *next);
        else
            buffer_put(out, *next);
    }
}

void markup_begin_page(struct buffer *out, const char *title, struct text style)
{
    buffer_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; img-src data:\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n%s\n<style>\n%.*s</style>\n</head>\n<body>\n",
        title, TEXT_ARG(style));
}

void markup_write(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *hole; (hole = strstr(format, "%s")); format = hole + 2) {
        buffer_append(out, (struct text){format, (size_t)(hole - format)});
        write_escaped(out, va_arg(arguments, const char *));
    }
    buffer_add(out, format);
    va_end(arguments);
}
