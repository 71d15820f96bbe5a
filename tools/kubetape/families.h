/* The table of each family of commands. Only main.c uses them. */
#pragma once

#include "tools/kubetape/commands.h"

extern const struct subcommand server_commands[];  /* servers.c */
extern const struct subcommand envtest_commands[]; /* envtest.c */
extern const struct subcommand test_commands[];    /* test.c */
extern const struct subcommand tape_commands[];    /* tapes.c */
extern const struct subcommand control_commands[]; /* control.c */
extern const struct subcommand about_commands[];   /* about.c */
