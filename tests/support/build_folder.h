/* Where the programs and libraries of this build are. */
#ifndef TESTS_SUPPORT_BUILD_FOLDER_H
#define TESTS_SUPPORT_BUILD_FOLDER_H

/* Where they were built, or GPUZONE_TEST_BUILD if they have been moved. */
const char *build_folder(void);
/* The same, but GPUZONE_TEST_HOST_BUILD for a cross build, whose own command may not run here. */
const char *host_build_folder(void);

#endif
