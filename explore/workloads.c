#include "explore/workloads.h"

#include "explore/collector_workload.h"
#include "explore/controller_workload.h"
#include "explore/scheduler_workload.h"
#include "replay/roles/roles.h"

static const struct {
    const struct role *role;
    const struct workload *workload;
} rows[] = {
    {&scheduler_role, &scheduler_workload},
    {&gc_role, &collector_workload},
    {&controller_role, &controller_workload},
};

const struct workload *workloads_find(const struct role *role)
{
    ARRAY_EACH (row, rows)
        if (row->role == role)
            return row->workload;
    return NULL;
}
