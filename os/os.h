/* All of the recorder's headers of os/. */
#ifndef GPUZONE_OS_OS_H
#define GPUZONE_OS_OS_H

#include "os/clocks.h"
#include "os/files.h"
#include "os/forks.h"
#include "os/libraries.h"
#include "os/locks.h"
#include "os/pool_file.h"
#include "os/process.h"
#include "os/sanitizers.h"
#include "os/stacks.h"
#include "os/threads.h"
#include "os/wait.h"

#endif
