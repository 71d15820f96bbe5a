/* Removing a tree of files with nothing but system calls, so that a signal handler may do it. */
#pragma once

/* Removes a file, or a folder with all that it holds. It follows no link and enters no mount. */
void path_remove(const char *path);
