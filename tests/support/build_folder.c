/* The one place that knows the build's path. */
#include "tests/support/build_folder.h"

#include <stdlib.h>

const char *build_folder(void)
{
    const char *moved = getenv("GPUZONE_TEST_BUILD");
    return moved ? moved : TEST_BUILD_DIR;
}

const char *host_build_folder(void)
{
    const char *host = getenv("GPUZONE_TEST_HOST_BUILD");
    return host ? host : build_folder();
}
