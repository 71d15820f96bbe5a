/* Stands in for libFuzzer, with any compiler: gives the target each file that is named. */
#include "common/os/file.h"
#include "tests/fuzz/targets.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    LLVMFuzzerInitialize(&count, &arguments);
    for (int index = 1; index < count; index++) {
        AUTO_BUFFER contents = {0};
        struct error error;
        REQUIRE(file_read(arguments[index], &contents, &error));
        fprintf(stderr, "input %s\n", arguments[index]);
        /* With no room to spare, so that a read past its end is noticed. */
        AUTO_FREE uint8_t *exact = memory_allocate(MAX(contents.size, 1));
        memcpy(exact, buffer_string(&contents), contents.size);
        LLVMFuzzerTestOneInput(exact, contents.size);
    }
    return 0;
}
