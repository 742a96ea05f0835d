/* What the OpenCL tests share: the choice of driver and layers, and a context to work in. */
#ifndef GPUZONE_TESTS_OPENCL_RIG_H
#define GPUZONE_TESTS_OPENCL_RIG_H

#include "gpu/opencl/api.h"
#include "tests/contract/cases.h"

#include <gpuzone/opencl.h>

/* The layer of mock.c. */
const char *path_of_mock(void);

/* PoCL, or the ICD file that GPUZONE_TEST_OPENCL_ICD names; skips the test if it is missing.
 * If the command sets MOCK_CLOCK or MOCK_FAULT, the layer of mock.c goes below ours, and for
 * MOCK_RUNTIME that of mock_runtime.c. Both need PoCL. */
void command_use_opencl(struct command *command, bool with_layer);

/* Skips the test unless abilities.c prints that word. The macro is for a case's environment. */
void opencl_need(const char *ability);
#define NEEDS(ability) "OPENCL_NEEDS=" ability

/* Which device the tests use, for programs that must be told. */
struct device_numbers {
    const char *platform, *device;
};
struct device_numbers opencl_device_numbers(void);

#define OPENCL_MAIN(cases)                                                         \
    int main(int argc, char **argv)                                                \
    {                                                                              \
        return cases_main(argc, argv, cases, COUNT_OF(cases), command_use_opencl); \
    }

/* Whether an arrow runs from one zone to the other. */
bool has_arrow(yajl_val from, yajl_val to);

/* The only transfer of this size. */
yajl_val transfer_of(const struct run *run, int64_t bytes);

/* In the child; a failure ends it. */

#define CL_OK(call) REQUIRE((call) == CL_SUCCESS)

enum { CL_RIG_BUFFER_SIZE = 65536 };

struct cl_rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue; /* may be released, and set to NULL */
    cl_mem buffer;
};

/* Queues get profiling only if there is no layer. */
struct cl_rig cl_rig_open(cl_command_queue_properties properties);
cl_command_queue cl_rig_queue(const struct cl_rig *rig, cl_command_queue_properties properties);

/* Does not wait for the queue, but does until nothing else holds the context: so any event or queue
 * that gpuzone keeps for good is a failure. */
void cl_rig_close(struct cl_rig *rig);

/* `after` and `event` may be NULL. */
void cl_rig_fill(const struct cl_rig *rig, cl_command_queue queue, size_t bytes, cl_event after,
                 cl_event *event);

/* A native kernel that sleeps, and tells "began" and "ended" by the host's clock. A device without
 * those runs an empty kernel, of which only the time of its enqueue is known. */
void cl_rig_nap(cl_command_queue queue, unsigned microseconds, cl_event *event);

cl_event cl_rig_user_event(const struct cl_rig *rig);
void cl_rig_end_user_event(cl_event event, cl_int status);

/* The kernel of this name that adds 1 to an int of the rig's buffer for each item. */
cl_kernel cl_rig_kernel(const struct cl_rig *rig, const char *name);

/* The zone holds the nap with this index, given its error. */
void assert_holds_nap(const struct run *run, yajl_val zone, size_t index);

#endif
