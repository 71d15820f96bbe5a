/* The Common Expression Language, with Kubernetes' libraries, messages and costs.
 *
 *     const struct cel_variable variables[] = {{"object", cel_type_of(CEL_DYN)}};
 *     struct cel_environment environment = {CEL_NEWEST, variables, COUNT(variables)};
 *     struct cel_program *program = cel_compile(&environment, source, &problems);
 *
 *     AUTO_CEL_RUN run = {0};
 *     struct cel_value values[] = {cel_from_json(&run, object, NULL)};
 *     if (cel_is(cel_evaluate(&run, program, values).value, true))
 */
#pragma once

#include "cel/values/containers.h"
#include "cel/values/schema.h"

/* A minor release that has every function. */
enum { CEL_NEWEST = 1000 };

/* What Kubernetes lets one evaluation cost. */
enum { CEL_MOST_COST = 1000 * 1000 };

struct cel_environment {
    int minor; /* an expression may use what this release of Kubernetes has */
    const struct cel_variable *variables;
    size_t count;
};

struct cel_program;

/* Parses and checks an expression. The program borrows the variables' types, and nothing else.
 * If the expression is not valid, the result is NULL and `problems` gains the reasons, which are
 * several lines each: "compilation failed: ERROR: <input>:1:5: undefined field 'x'\n | ...". */
struct cel_program *cel_compile(const struct cel_environment *environment, struct text source,
                                struct buffer *problems);
void cel_program_free(struct cel_program *program);

/* The type of its result. It lasts as long as the program. */
const struct cel_type *cel_program_type(const struct cel_program *program);

/* Whether it names the environment's variable with this index. */
bool cel_program_uses(const struct cel_program *program, size_t variable);

/* The most that Kubernetes reckons it can cost. As there, the sizes of all variables are taken from
 * the type of the first. */
uint64_t cel_program_estimate(const struct cel_program *program);

struct cel_outcome {
    struct cel_value value; /* of kind CEL_ERROR if the evaluation failed */
    uint64_t cost;
    bool is_too_costly; /* it was stopped for that, and the value is an error that says so */
};

/* `values` has one for each variable of the environment. Those that it does not use are not read.
 */
struct cel_outcome cel_evaluate(struct cel_run *run, const struct cel_program *program,
                                const struct cel_value *values);

/* Releases the run's values. It may go on, and the work that it has done still counts. */
void cel_run_clear(struct cel_run *run);
#define AUTO_CEL_RUN SCOPED(cel_run_clear) struct cel_run

/* The value of a variable of kind CEL_AUTHORIZER or CEL_RESOURCE_CHECK. `access` is copied. */
static inline struct cel_value cel_authorizer(struct cel_run *run, enum cel_kind kind,
                                              struct cel_access access)
{
    return cel_opaque(run, kind, &access, sizeof access);
}
