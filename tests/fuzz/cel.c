/* CEL's compiler and evaluator, and its regular expressions. */
#include "cel/cel.h"
#include "cel/regex/regex.h"
#include "tests/fuzz/targets.h"

/* So that no input takes long. */
enum { WORK = 200 * 1000 };

static const char schema_json[] =
    "{'type':'object','properties':{'i':{'type':'integer'},'s':{'type':'string'},"
    "'blob':{'type':'string','format':'byte'},'time':{'type':'string','format':'date-time'},"
    "'wait':{'type':'string','format':'duration'},'port':{'x-kubernetes-int-or-string':true},"
    "'free':{'x-kubernetes-preserve-unknown-fields':true},'absent':{'type':'string'},"
    "'ints':{'type':'array','x-kubernetes-list-type':'set','items':{'type':'integer'}},"
    "'keyed':{'type':'array','x-kubernetes-list-type':'map','x-kubernetes-list-map-keys':['k'],"
    "'items':{'type':'object','properties':{'k':{'type':'string'},'v':{'type':'number'}}}},"
    "'labels':{'type':'object','additionalProperties':{'type':'string'}}}}";
static const char value_json[] =
    "{'i':7,'s':'h\\u00e9llo','blob':'aGk=','time':'2024-02-29T23:30:00.25+02:00','wait':'2 days',"
    "'port':80,'free':[{}],'ints':[3,1,2],'keyed':[{'k':'a','v':1},{'k':'b'}],"
    "'labels':{'app':'web','':''}}";

void fuzz_cel(struct text input)
{
    AUTO_TREE *schema = tree_format(schema_json);
    AUTO_TREE *json = tree_format(value_json);
    SCOPED(cel_arena_free) struct cel_arena types = {0};
    const struct cel_variable variables[] = {{"self", cel_type_of_schema(&types, schema, true)},
                                             {"x", cel_type_of(CEL_DYN)}};
    struct cel_environment environment = {CEL_NEWEST, variables, COUNT(variables)};
    AUTO_BUFFER problems = {0};
    struct cel_program *program = cel_compile(&environment, input, &problems);
    REQUIRE(!program == (problems.size > 0));
    if (!program)
        return;
    AUTO_CEL_RUN run = {0};
    cel_work(&run, cel_work_left(&run) - WORK);
    struct cel_value values[] = {cel_from_json(&run, json, variables[0].type),
                                 cel_from_json(&run, json, NULL)};
    struct cel_outcome outcome = cel_evaluate(&run, program, values);
    REQUIRE(outcome.value.kind <= CEL_ERROR);
    REQUIRE(outcome.is_too_costly || outcome.cost <= CEL_MOST_COST);
    REQUIRE(run.depth == 0);
    cel_program_free(program);
}

/* The first line is the pattern, and the rest is searched. */
void fuzz_regex(struct text input)
{
    struct error error;
    struct regex *regex = regex_compile(text_cut(&input, '\n'), &error);
    if (!regex)
        return;
    struct text text = input.data ? input : TEXT(""), match;
    uint64_t allowance = WORK;
    if (regex_search(regex, text, 0, &match, &allowance)) {
        REQUIRE(match.data >= text.data && match.data + match.size <= text.data + text.size);
        allowance = WORK;
        REQUIRE(regex_search(regex, text, 0, NULL, &allowance));
    }
    regex_free(regex);
}
