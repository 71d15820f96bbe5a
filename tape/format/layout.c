#include "tape/format/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <zstd.h>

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

struct numbered_key tape_key(char kind, uint64_t number)
{
    struct numbered_key key = {{kind}};
    for (size_t i = sizeof key.bytes - 1; i > 0; i--, number >>= 8)
        key.bytes[i] = (char)number;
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

bool tape_take_record(struct text *rest, struct record *record)
{
    if (rest->size < RECORD_HEAD)
        return false;
    record->type = (enum record_type)tape_take_integer(rest, 1);
    record->stream = (uint32_t)tape_take_integer(rest, 4);
    record->time = (nanoseconds)tape_take_integer(rest, 8);
    record->revision = (int64_t)tape_take_integer(rest, 8);
    size_t size = tape_take_integer(rest, 4);
    if (size > rest->size)
        return false;
    record->json = (struct text){rest->data, size};
    *rest = text_from(*rest, size);
    return true;
}

bool tape_expand(struct text frame, struct buffer *plain)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    buffer_truncate(plain, 0);
    if (size > LARGEST_BLOCK || !(frame.data[DESCRIPTOR_AT] & HAS_CHECKSUM) ||
        ZSTD_decompress(buffer_reserve(plain, size), size, frame.data, frame.size) != size)
        return false;
    buffer_commit(plain, size);
    return true;
}

/* The claim is a lock on this byte, which belongs to the open file rather than to the process. */
enum { WRITER_BYTE = 1 };

bool tape_claim(int descriptor)
{
    /* LMDB would let a child process inherit the file, and the claim with it. */
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK, .l_start = WRITER_BYTE, .l_len = 1};
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool tape_is_claimed(int descriptor)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = WRITER_BYTE, .l_len = 1};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
