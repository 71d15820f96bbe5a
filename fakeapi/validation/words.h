/* The forms that names and other words must have, beyond the common ones of validator.h. */
#pragma once

#include "fakeapi/validation/validator.h"

/* Names, of which some may be in any case, end with a dot, or start with a wildcard. */
word_problem problem_as_driver, problem_as_anycase_key, problem_as_subdomain_stem,
    problem_as_lettered, problem_as_domain, problem_as_search, problem_as_wildcard,
    problem_as_prefixed, problem_as_finalizer, problem_as_limit_type, problem_as_api_version,
    problem_as_grouped;
/* The start of a name, to which letters will be added. */
const char *problem_as_stem(struct text word, word_problem *problem);

/* What a container is given. */
word_problem problem_as_variable, problem_as_identifier, problem_as_header, problem_as_sysctl,
    problem_as_account;

/* Paths of files and of URLs. */
word_problem problem_as_descending, problem_as_relative, problem_as_local, problem_as_absolute,
    problem_as_plain_path, problem_as_service_path;

word_problem problem_as_reason, problem_as_trimmed, problem_as_nonempty, problem_as_integer;

/* The zone's area must exist. The cities in it are not known here. */
word_problem problem_as_zone;
