#include "replay/roles/roles.h"

#include "checks/controller/checks.h"
#include "checks/gc/canary.h"
#include "checks/gc/checks.h"
#include "checks/scheduler/canary.h"
#include "checks/scheduler/checks.h"
#include "fakeapi/simulate/simulation.h"
#include "replay/roles/controller_withholder.h"
#include "replay/roles/gc_healing.h"
#include "replay/roles/gc_withholder.h"
#include "replay/roles/scheduler_healing.h"
#include "replay/roles/scheduler_withholder.h"
#include "replay/subject/launcher.h"

const struct role scheduler_role = {
    .name = "scheduler",
    .checks = &scheduler_checks,
    .watches = {"pods,nodes", "never watched both pods and nodes"},
    .canary = &pod_canary,
    .pokes = true,
    .simulators = SIMULATE_TIDYING,
    .sync_words = "subject,nodes,pods",
    .heal_phases = scheduler_healing,
    .withhold = scheduler_withholder_new,
    .takes_over = true,
    .mirrored = "nodes,pods",
};

const struct role gc_role = {
    .name = "gc",
    .checks = &gc_checks,
    .controllers = COLLECTOR_CONTROLLER,
    .canary = &orphan_canary,
    .is_slow_to_start = true,
    .sync_words = "subject,configmaps",
    .heal_phases = gc_healing,
    .withhold = gc_withholder_new,
    .takes_only_orphans = true,
    .deletes_orphans = true,
};

const struct role controller_role = {
    .name = "controller",
    .checks = &controller_checks,
    .sync_words = "subject",
    .withhold = controller_withholder_new,
};

const struct role *const all_roles[] = {&scheduler_role, &gc_role, &controller_role, NULL};

void roles_list(struct buffer *out)
{
    for (const struct role *const *role = all_roles; *role; role++)
        buffer_printf(out, "%s,", (*role)->name);
}

const struct role *roles_find(struct text name, struct error *error)
{
    for (const struct role *const *role = all_roles; *role; role++)
        if (text_is(name, (*role)->name))
            return *role;
    AUTO_BUFFER names = {0};
    roles_list(&names);
    error_unknown(error, "role", name, names.data);
    return NULL;
}
