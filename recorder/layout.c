#include "recorder/layout.h"

#include <errno.h>
#include <sys/file.h>

static const char *const event_names[] = {
    [RECORD_ADDED] = "ADDED", [RECORD_MODIFIED] = "MODIFIED", [RECORD_DELETED] = "DELETED"};

const char *record_type_name(enum record_type type)
{
    return event_names[type];
}

bool record_type_parse(struct text name, enum record_type *type)
{
    for (*type = RECORD_ADDED; *type <= RECORD_DELETED; ++*type)
        if (text_is(name, event_names[*type]))
            return true;
    return false;
}

struct block_key tape_block_key(uint64_t first_record)
{
    struct block_key key = {{'b'}};
    for (size_t i = sizeof key.bytes - 1; i > 0; i--, first_record >>= 8)
        key.bytes[i] = (char)first_record;
    return key;
}

void tape_put_integer(struct buffer *out, uint64_t value, size_t size)
{
    while (size--)
        buffer_put(out, (char)(value >> (8 * size)));
}

uint64_t tape_take_integer(struct text *rest, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < MIN(size, rest->size); i++)
        value = value << 8 | (unsigned char)rest->data[i];
    *rest = text_from(*rest, size);
    return value;
}

void tape_lock(MDB_env *environment, int operation)
{
    /* Where the file system has no locks, the checksums still stand guard. */
    mdb_filehandle_t descriptor;
    if (mdb_env_get_fd(environment, &descriptor) == 0)
        while (flock(descriptor, operation) != 0 && errno == EINTR)
            continue;
}
