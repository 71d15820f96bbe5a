/* Reads what /proc says of a process or a thread. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/times.h"

#include <sys/types.h>

/* See proc_pid_stat(5). */
struct proc_stat {
    char state; /* 'S' asleep, 'Z' ended; any other is at work, or waits for a disk or a debugger */
    pid_t parent;
    size_t threads;
    uint64_t code_start, code_end;
    uint64_t caught_signals;
};

/* Of an open file, which is read anew each time. */
bool proc_stat_read(int descriptor, struct proc_stat *stat);
bool proc_stat_of(pid_t process, struct proc_stat *stat);

/* The system call that a thread is blocked in. */
struct proc_call {
    long number;
    uint64_t arguments[4];
};
bool proc_call_read(int descriptor, struct proc_call *call);

/* Appends /proc/PROCESS/NAME, or nothing if it cannot be read. */
bool proc_read(pid_t process, const char *name, struct buffer *out);

/* The process that a thread belongs to, or 0. */
pid_t proc_process_of(pid_t thread);

/* The name of its program, which is empty once that has ended. The caller frees it. */
char *proc_name(pid_t process);

/* Where one of its descriptors leads, such as "socket:[123]". The caller frees it. */
char *proc_descriptor_target(pid_t process, int descriptor);

/* The protocol of one of its sockets, such as "TCPv6" or "UNIX-STREAM". */
struct short_string proc_socket_protocol(pid_t process, int descriptor);

/* Adds the numbers that are the names in /proc/PROCESS/FOLDER. */
typedef VECTOR(int) number_list;
bool proc_list(pid_t process, const char *folder, number_list *numbers);
void number_list_free(number_list *numbers);
