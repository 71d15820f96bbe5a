/* Puts together who takes part in a run: from the command line, and from the file of --launcher.
 * docs/reference/launchers.md describes that file. */
#pragma once

#include "tools/kubetape/settings.h"

/* Fills in the subject's command and the companions of `settings->server.run`, and whatever else
 * the launcher says and the command line does not. */
bool launcher_file_apply(struct settings *settings, struct error *error);
