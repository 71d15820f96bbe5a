/* Hears of each `exec` and each `connect` of a command and all its descendants, before it happens.
 *
 * A seccomp filter holds the call until kubetape has seen it. A thread is traced only while it
 * starts a Go program, so a debugger or a leak checker can still trace the rest. The kernel gives
 * no privileges to a set-user-ID program under such a filter, and a signal can interrupt a call
 * that is held. */
#pragma once

#include "replay/clock/proc.h"

#include "common/base/error.h"

#include <sys/socket.h>

struct gate_events {
    /* A process is about to start some program, or to try. */
    void (*on_exec)(void *context);
    /* One has become a Go program, which has not run yet. It is stopped and traced. */
    void (*on_go_program)(void *context, pid_t process);
    /* A Go program will keep the real clock; or, if it `spoils`, the filter would make a
     * program go wrong, which is then killed before it starts. The reason is taken. */
    void (*on_trouble)(void *context, char *reason, bool spoils);
    void (*on_connect)(void *context, pid_t process, int socket,
                       const struct sockaddr_storage *address);
};

/* A thread that is traced until its `exec` has ended. */
struct gate_tracee {
    pid_t thread, process;
    int looks;
};

struct gate {
    int listener; /* readable while a call waits */
    VECTOR(struct gate_tracee) tracees;
    const struct gate_events *events;
    void *context;
};

/* In the command's process, just before its `exec`: installs the filter, and tells `gate_open`. */
void gate_install(int socket);

/* Blocks until the other end of `socket` has done that, or has closed. */
bool gate_open(struct gate *gate, int socket, const struct gate_events *events, void *context,
               struct error *error);

/* Lets through what is waiting. Nothing announces that a tracee has stopped, so while there is one
 * this must be called again and again. Returns false once no process has the filter any more. */
bool gate_serve(struct gate *gate);

void gate_close(struct gate *gate);

/* For the guardian, which has the command's end of the socket, once kubetape has gone: gives a copy
 * of the listener, or -1; and lets one call through when that is readable. */
int gate_inherit(int socket);
void gate_wave_through(int listener);
