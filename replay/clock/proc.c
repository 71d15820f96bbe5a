#include "replay/clock/proc.h"

#include "common/os/file.h"

#include <dirent.h>
#include <limits.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool read_anew(int descriptor, char *text, size_t room)
{
    ssize_t size = pread(descriptor, text, room - 1, 0);
    text[MAX(size, 0)] = '\0';
    return size > 0;
}

static bool parse_stat(const char *line, struct proc_stat *stat)
{
    enum { STATE = 3, PARENT, THREADS = 20, CODE_START = 26, CODE_END, CAUGHT_SIGNALS = 34 };
    /* "PID (NAME) STATE ...", where the name may hold anything. */
    char *rest = strrchr(line, ')');
    if (!rest || strlen(rest) < strlen(") S"))
        return false;
    char state = rest[2];
    rest += strlen(") S");
    uint64_t fields[CAUGHT_SIGNALS + 1];
    for (int field = STATE + 1; field <= CAUGHT_SIGNALS; field++)
        fields[field] = strtoull(rest, &rest, 10);
    *stat = (struct proc_stat){.state = state,
                               .parent = (pid_t)fields[PARENT],
                               .threads = fields[THREADS],
                               .code_start = fields[CODE_START],
                               .code_end = fields[CODE_END],
                               .caught_signals = fields[CAUGHT_SIGNALS]};
    return true;
}

bool proc_stat_read(int descriptor, struct proc_stat *stat)
{
    char line[1024];
    return read_anew(descriptor, line, sizeof line) && parse_stat(line, stat);
}

bool proc_stat_of(pid_t process, struct proc_stat *stat)
{
    AUTO_BUFFER line = {0};
    return proc_read(process, "stat", &line) && parse_stat(buffer_string(&line), stat);
}

bool proc_call_read(int descriptor, struct proc_call *call)
{
    char line[256], *rest;
    if (!read_anew(descriptor, line, sizeof line))
        return false;
    call->number = strtol(line, &rest, 10);
    if (rest == line) /* "running" */
        call->number = -1;
    ARRAY_EACH (argument, call->arguments)
        *argument = strtoull(rest, &rest, 16);
    return true;
}

bool proc_read(pid_t process, const char *name, struct buffer *out)
{
    AUTO_FREE char *path = string_format("/proc/%d/%s", process, name);
    struct error ignored;
    return file_read(path, out, &ignored);
}

pid_t proc_process_of(pid_t thread)
{
    AUTO_BUFFER status = {0};
    proc_read(thread, "status", &status);
    const char *line = strstr(buffer_string(&status), "\nTgid:");
    return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : 0;
}

char *proc_name(pid_t process)
{
    AUTO_BUFFER words = {0};
    if (!proc_read(process, "cmdline", &words) || !words.size)
        return string_copy("");
    return string_copy(*path_name(words.data) ? path_name(words.data) : "a program");
}

char *proc_descriptor_target(pid_t process, int descriptor)
{
    AUTO_FREE char *path = string_format("/proc/%d/fd/%d", process, descriptor);
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return text_copy((struct text){target, (size_t)MAX(size, 0)});
}

struct short_string proc_socket_protocol(pid_t process, int descriptor)
{
    AUTO_FREE char *path = string_format("/proc/%d/fd/%d", process, descriptor);
    struct short_string name = {""};
    getxattr(path, "system.sockprotoname", name.text, sizeof name.text - 1);
    return name;
}

bool proc_list(pid_t process, const char *folder, number_list *numbers)
{
    AUTO_FREE char *path = string_format("/proc/%d/%s", process, folder);
    DIR *entries = opendir(path);
    if (!entries)
        return false;
    int64_t number;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (text_to_integer(text_of(entry->d_name), &number))
            VECTOR_PUSH(numbers, (int)number);
    closedir(entries);
    return true;
}

void number_list_free(number_list *numbers)
{
    free(numbers->items);
    *numbers = (number_list){0};
}
