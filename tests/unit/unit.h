/* cmocka, with what it needs included first. */
#pragma once

#include "common/base/buffer.h"

#include <setjmp.h>
#include <stdarg.h>

/* cmocka has a `fail` of its own, which the tests do not use. */
#undef fail
#include <cmocka.h>
#undef fail

#define TEST(name) static void name(UNUSED void **state)
