#include "report/compare/sides.h"

#include "common/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define EXTENSION ".tape"

/* Takes `path`. */
static void add_tape(struct comparison *comparison, char *path)
{
    struct compared_tape tape = {0};
    tape.path = path;
    VECTOR_PUSH(&comparison->tapes, tape);
}

static int is_tape(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && text_ends(text_of(entry->d_name), EXTENSION);
}

static bool add_folder(struct comparison *comparison, const char *folder, struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_tape, versionsort);
    if (count < 0)
        return fail(error, "cannot read %s: %s", folder, strerror(errno));
    const char *slash = text_ends(text_of(folder), "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        add_tape(comparison, string_format("%s%s%s", folder, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count || fail(error, "%s has no file whose name ends in " EXTENSION, folder);
}

static bool add_tapes(struct comparison *comparison, const char *operand, struct error *error)
{
    size_t before = comparison->tapes.count;
    if (file_is_folder(operand))
        return add_folder(comparison, operand, error);
    if (access(operand, F_OK) == 0) {
        add_tape(comparison, string_copy(operand));
        return true;
    }
    TEXT_EACH (path, text_of(operand), ',')
        if (path.size)
            add_tape(comparison, text_copy(path));
    return comparison->tapes.count > before || fail(error, "\"%s\" names no tape", operand);
}

/* The caller frees it. */
static char *name_of(const char *operand, const char *first_tape, bool keeps_folders)
{
    struct text path = text_of(file_is_folder(operand) ? operand : first_tape);
    while (path.size > 1 && text_ends(path, "/"))
        path.size--;
    path.size -= text_ends(path, EXTENSION) ? strlen(EXTENSION) : 0;
    AUTO_FREE char *whole = text_copy(path);
    return string_copy(keeps_folders ? whole : path_name(whole));
}

/* Returns whether the names differ. */
static bool name_sides(struct comparison *comparison, const string_list *operands,
                       bool keeps_folders)
{
    bool are_distinct = true;
    for (size_t i = 0; i < operands->count; i++) {
        struct side *side = &comparison->sides.items[i];
        const char *first = comparison->tapes.items[side->first].path;
        string_replace(&side->name, name_of(operands->items[i], first, keeps_folders));
        for (const struct side *other = comparison->sides.items; other < side; other++)
            are_distinct &= !string_equal(other->name, side->name);
    }
    return are_distinct;
}

bool sides_find(struct comparison *comparison, const string_list *operands, struct error *error)
{
    if (operands->count > MOST_SIDES)
        return fail(error,
                    "at most %d sides can be compared; give repeats of one side as a folder, or "
                    "with commas between them",
                    MOST_SIDES);
    VECTOR_EACH (operand, operands) {
        size_t first = comparison->tapes.count;
        if (!add_tapes(comparison, *operand, error))
            return false;
        VECTOR_PUSH(&comparison->sides,
                    (struct side){NULL, first, comparison->tapes.count - first});
    }
    if (!name_sides(comparison, operands, false))
        name_sides(comparison, operands, true);
    return true;
}
