/* We may have more rights than the program, so it must be a file that the program could write. */
#include "cli/record/drain/own_file.h"

#include "cli/record/drain/tasks.h"
#include "os/shared.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool own_file_open(struct os_file *file, pid_t pid, const struct pool_excerpt *request)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, request->descriptor);
    /* Holding it this way opens nothing, whatever it is. */
    const int held = open(path, O_PATH | O_CLOEXEC);
    if (held < 0)
        return false;
    snprintf(path, sizeof path, "/proc/self/fd/%d", held);
    struct task_facts facts;
    struct stat status;
    const bool is_open = fstat(held, &status) == 0 && S_ISREG(status.st_mode) &&
                         status.st_size == 0 && (uint32_t)status.st_ino == request->inode &&
                         task_facts_read(pid, pid, &facts) && facts.file_user == status.st_uid &&
                         os_file_open(file, path, false) == 0;
    close(held);
    return is_open;
}
