/* How a command ends. The numbers are its exit code. */
#pragma once

enum outcome {
    OUTCOME_PASSED = 0,
    OUTCOME_FAILED = 1,
    OUTCOME_BAD_INPUT = 2,
    OUTCOME_INCONCLUSIVE = 3, /* or it could not run */
};
