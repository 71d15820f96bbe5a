/* Whole files and folders. Errors name the path. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Appends the file to `out`. */
bool file_read(const char *path, struct buffer *out, struct error *error);

/* As `file_read`, for what a person wrote: it drops a byte order mark and converts UTF-16. */
bool file_read_text(const char *path, struct buffer *out, struct error *error);

/* As `file_read_text`, for lines of words, however they were saved, pasted or joined: each line end
 * is a newline, a no-break space is a space, and no byte order mark is left. */
bool file_read_lines(const char *path, struct buffer *out, struct error *error);

/* Whether the path leads to a pipe, a terminal or the like, or names a descriptor. */
bool file_is_stream(const char *path);

/* Replaces the file, or the link, in one step, so that no reader sees half of it. A stream is
 * written in place. For a path that the user names there is common/os/outfile.h. */
bool file_write(const char *path, struct text contents, unsigned mode, struct error *error);

bool file_is_folder(const char *path);
bool file_is_program(const char *path);

/* Whether both paths lead to one file or folder that exists. */
bool file_is_same(const char *one, const char *other);

/* Creates the folder and its parents. */
bool folder_create(const char *path, struct error *error);

/* A new private folder under $TMPDIR, whose path the caller frees; NULL on failure. A signal that
 * ends the process removes it. */
char *folder_create_temporary(struct error *error);
void folder_remove(const char *path);

/* Adds the paths of the .yaml, .yml and .json files under `path`, sorted, leaving out hidden ones.
 * The list owns them. */
bool folder_list_documents(const char *path, string_list *files, struct error *error);

/* `path` as seen from the folder that holds `file`. The caller frees it. */
char *path_beside(const char *file, const char *path);

/* The first program of that name on $PATH, or NULL. The caller frees it. */
char *path_find_program(const char *name);

/* What follows the last slash. It lies inside `path`. */
const char *path_name(const char *path);

/* The size of the path's ".yaml", ".yml" or ".json", in any letter case; or 0. */
size_t document_extension(struct text path);
