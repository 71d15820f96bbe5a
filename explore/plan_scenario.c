#include "explore/plan_scenario.h"

#include "explore/plan_yaml.h"

/* What messages call the file. */
#define PATH "plan"
enum { MOST_REPAIRS = 20 };

/* `*blamed` becomes the index of the line that is at fault, or their count. */
static struct scenario *convert(const struct plan *plan, const char *name, size_t *blamed,
                                struct error *error)
{
    AUTO_FREE int *numbers = memory_allocate((plan->lines.count + 1) * sizeof *numbers);
    struct yaml *root = plan_to_nodes(plan, numbers);
    int blamed_number;
    struct scenario *scenario =
        scenario_from_nodes(name, PATH, root, plan->preload, &blamed_number, error);
    *blamed = plan->lines.count;
    for (size_t i = 0; i < plan->lines.count; i++)
        if (numbers[i] == blamed_number)
            *blamed = i;
    return scenario;
}

struct scenario *plan_to_scenario(const struct plan *plan, const char *name, struct error *error)
{
    size_t blamed;
    return convert(plan, name, &blamed, error);
}

bool plan_repair(struct plan *plan)
{
    for (int repairs = 0; repairs <= MOST_REPAIRS; repairs++) {
        struct error ignored;
        size_t blamed;
        struct scenario *scenario = convert(plan, PATH, &blamed, &ignored);
        if (scenario) {
            scenario_free(scenario);
            return true;
        }
        if (blamed == plan->lines.count)
            return false;
        plan_remove(plan, blamed);
    }
    return false;
}
