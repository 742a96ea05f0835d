/* os_shared.h on Linux, but for its files. */
#include "os/shared.h"
#include "os/linux/os.h"

#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void os_shared_wait(uint32_t *word, uint32_t seen, int64_t timeout_ns)
{
    SHIELD_CALLER;
    /* The system call takes longs, whatever the width of time_t. */
    const long timeout[2] = {(long)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};
    if (timeout_ns > 0)
        syscall(SYS_futex, word, FUTEX_WAIT, seen, timeout, NULL, 0);
}

void os_shared_wake(uint32_t *word)
{
    SHIELD_CALLER;
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void os_life_sign_hold(uint32_t *sign)
{
    pthread_mutex_t *mutex = (void *)sign;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutex_lock(mutex);
}

/* The kernel sets that bit in each robust mutex of a thread that ends. */
bool os_life_sign_shows(const uint32_t *sign)
{
    return !(__atomic_load_n(sign, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED);
}

/* An old size of 0 makes a second mapping of the same file, from that page on. */
int os_map_following(void *end, size_t size, void **address)
{
    SHIELD_CALLER;
    const size_t page = (size_t)getpagesize();
    char *mapping = mremap((char *)end - page, 0, page + size, MREMAP_MAYMOVE);
    if (mapping == MAP_FAILED)
        return errno;
    munmap(mapping, page);
    *address = mapping + page;
    return 0;
}

/* The executable comes first. An import's name is among the strings of its dynamic section. */
static int import_search(struct dl_phdr_info *module, size_t size, void *function)
{
    enum { FOUND = 1, ABSENT = -1 };
    (void)size;
    uintptr_t strings = 0, strings_size = 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            strings = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : strings;
            strings_size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : strings_size;
        }
    }
    if (!strings)
        return ABSENT;
    if (strings < module->dlpi_addr) /* the loader leaves a read-only section as it is */
        strings += module->dlpi_addr;
    return memmem((const void *)strings, strings_size, function, strlen(function) + 1) ? FOUND
                                                                                       : ABSENT;
}

bool os_program_imports(const char *function)
{
    return dl_iterate_phdr(import_search, (void *)(uintptr_t)function) > 0;
}
