/* The ResourceQuota plugin. As upstream's, it goes by a quota's status, and only ever adds to what
 * that says is used: filling it in and lowering it is the controller manager's job. */
#pragma once

#include "fakeapi/admission/attributes.h"

bool quota_validate(struct admission *admission);
