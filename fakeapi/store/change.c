#include "fakeapi/store/change.h"

const char *author_name(enum author author)
{
    static const char *const names[] = {"server",  "tape",   "fault",   "scenario",
                                        "subject", "client", "cluster", "companion"};
    return names[author];
}

const char *change_type_name(enum change_type type)
{
    static const char *const names[] = {"ADDED", "MODIFIED", "DELETED"};
    return names[type];
}
