#include "fakeapi/request/user.h"

const struct user admin_user = {.name = "kubetape",
                                .groups = "system:masters,system:authenticated"};
const struct user apiserver_user = {.name = "system:apiserver", .groups = "system:masters"};

tree *user_info(const struct user *user)
{
    tree *info = tree_format("{'username':%s}", user->name);
    TEXT_EACH (group, text_of(user->groups), ',')
        tree_append(info, "groups", json_object_new_string_len(group.data, (int)group.size));
    return info;
}
