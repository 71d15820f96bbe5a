/* What another program must turn into manifests first: kustomizations and Helm charts. */
#pragma once

#include "common/base/error.h"

/* Fails, naming the command to run, if one of the files is such. Its patches and templates would
 * otherwise fail with words that miss the cause. `texts` are the files' contents. */
bool recipes_check_none(const string_list *files, const string_list *texts, struct error *error);
