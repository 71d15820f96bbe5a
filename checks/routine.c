#include "checks/routine.h"

#include "fakeapi/request/request.h"

bool object_is_routine(const struct object *object)
{
    return text_in_list(text_of(collection_name(object->collection)), ROUTINE_RESOURCES) ||
           text_contains(object->annotations, LEADER_ANNOTATION);
}
