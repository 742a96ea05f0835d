/* For cli/doctor, until that uses os/command/. */
#include "cli/record/sample/sampler.h"
enum { PROBE_STACKS };
struct probes {
    struct {
        bool size;
    } requests[1];
};
#define probes_choose(probes, hz) ((probes)->requests[0].size = sampler_try(hz))
