/* A function of CEL is one or more overloads, each a row in the table of its library. */
#pragma once

#include "cel/regex/regex.h"
#include "cel/values/containers.h"

/* The arguments are of the signature's kinds, and none is an error. A receiver comes first. */
struct cel_call {
    struct cel_run *run;
    const struct cel_value *args;
    size_t count;
    int variant;         /* that of the overload */
    struct regex *regex; /* the second argument, compiled, if the overload `takes_regex` */
};

typedef struct cel_value cel_function(const struct cel_call *call);

enum { CEL_MOST_ARGUMENTS = 4 };

/* How a call is evaluated. Only the first two have a function. */
enum cel_form {
    FORM_CALL,
    FORM_CONVERSION, /* of a constant, it is done once, when the expression is compiled */
    FORM_AND,
    FORM_OR,
    FORM_CONDITIONAL,
    FORM_NOT_FALSE,
    FORM_INDEX,
    FORM_OPTIONAL_INDEX,
    FORM_OR_OPTIONAL,
    FORM_OR_VALUE,
};

/* Which of Kubernetes' formulas gives the cost of a call. */
enum cel_price {
    PRICE_ONE,
    /* CEL's own. Where the types leave a choice of overloads, the call costs 1 instead. */
    PRICE_COMPARISON,
    PRICE_CONCATENATION,
    PRICE_APPEND,
    PRICE_IN_LIST,
    PRICE_AFFIX,
    PRICE_CONTAINS,
    PRICE_MATCHES,
    PRICE_TO_BYTES,
    PRICE_FROM_BYTES,
    PRICE_QUOTE,
    PRICE_FORMAT,
    PRICE_DYN,
    PRICE_SUBSET,
    PRICE_SAME_SET,
    PRICE_SLICE,
    PRICE_RANGE,
    PRICE_REVERSE,
    PRICE_FLATTEN,
    PRICE_DISTINCT,
    PRICE_SORT,
    /* Those that Kubernetes adds. */
    PRICE_TRAVERSAL,
    PRICE_REWRITE,
    PRICE_REPLACE,
    PRICE_SPLIT,
    PRICE_JOIN,
    PRICE_FIND,
    PRICE_PARSE,
    PRICE_PARSE_TWICE,
    PRICE_CONTAINS_IP,
    PRICE_CONTAINS_CIDR,
    PRICE_VALIDATE,
    PRICE_SELECTOR,
    PRICE_AUTHORIZE,
};

struct cel_overload {
    const char *name; /* NULL ends a table */
    /* "(int,int)bool", or "string.(int)string" for a method. A and B stand for any type, and T for
     * each of `each` in turn. */
    const char *signature;
    const char *each;
    cel_function *run;
    int variant; /* tells apart the rows that share a function */
    enum cel_form form;
    enum cel_price price;
    int since; /* the minor release of Kubernetes that brought it */
    bool takes_regex;
};

#define CEL_ORDERED "bool,int,uint,double,string,bytes,timestamp,duration"

extern const struct cel_overload cel_operators[], cel_conversions[], cel_times[], cel_strings[],
    cel_formatting[], cel_lists[], cel_optionals[], cel_networks[], cel_urls[], cel_quantities[],
    cel_versions[], cel_formats[], cel_authorization[];
