#include "fakeapi/request/user.h"

#include "common/kube/names.h"

#define ACCOUNT_PREFIX "system:serviceaccount:"
#define ADMIN_INFO "{\"username\":\"kubetape\",\"groups\":[\"" MASTERS "\",\"" AUTHENTICATED "\"]}"
#define APISERVER_INFO "{\"username\":\"system:apiserver\",\"groups\":[\"" MASTERS "\"]}"

const struct user admin_user = {"kubetape", {ADMIN_INFO, sizeof ADMIN_INFO - 1}};
const struct user apiserver_user = {"system:apiserver",
                                    {APISERVER_INFO, sizeof APISERVER_INFO - 1}};

struct user *user_new(tree *info)
{
    AUTO_BUFFER json = {0};
    tree_print(&json, info);
    AUTO_FREE char *name = json_get_string(buffer_text(&json), "username");
    size_t name_size = strlen(name) + 1;
    struct user *user = memory_allocate(sizeof *user + name_size + json.size);
    char *bytes = (char *)(user + 1);
    user->name = memcpy(bytes, name, name_size);
    user->info = (struct text){memcpy(bytes + name_size, json.data, json.size), json.size};
    return user;
}

tree *user_info(const struct user *user)
{
    return tree_parse(user->info);
}

bool user_is_in(const struct user *user, const char *group)
{
    return json_has_string(json_get(user->info, "groups"), group);
}

void user_info_join(tree *info, const char *group)
{
    if (!tree_find(tree_get(info, "groups"), "", group))
        tree_append(info, "groups", tree_new_string(group));
}

tree *user_info_of_account(const char *namespace, const char *name)
{
    AUTO_FREE char *user = string_format(ACCOUNT_PREFIX "%s:%s", namespace, name);
    AUTO_FREE char *group = string_format("system:serviceaccounts:%s", namespace);
    return tree_format("{'username':%s,'groups':['system:serviceaccounts',%s,%s]}", user, group,
                       AUTHENTICATED);
}

bool user_name_is_account(const char *user, struct text *namespace, struct text *name)
{
    *name = text_of(user);
    if (!text_skip(name, ACCOUNT_PREFIX))
        return false;
    *namespace = text_cut(name, ':');
    return name_is_dns_label(*namespace) && name_is_dns_subdomain(*name);
}
