/* The C library's dlsym(), past the hook that preload.c puts in its place. */
#ifndef GPUZONE_LAYERS_OPENGL_REAL_DLSYM_H
#define GPUZONE_LAYERS_OPENGL_REAL_DLSYM_H

#include <dlfcn.h>

/* The oldest version of dlsym(). Defined just where there is such a hook. */
#if defined(__GLIBC__) && defined(__x86_64__)
#define DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__GLIBC__) && defined(__i386__)
#define DLSYM_VERSION "GLIBC_2.0"
#elif defined(__GLIBC__) && defined(__aarch64__)
#define DLSYM_VERSION "GLIBC_2.17"
#endif

typedef void *dlsym_fn(void *library, const char *name);

static inline dlsym_fn *next_dlsym(void)
{
#ifdef DLSYM_VERSION
    static dlsym_fn *_Atomic next;
    if (!next)
        next = (dlsym_fn *)dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
    return next;
#else
    return dlsym;
#endif
}

static inline void *real_dlsym(void *library, const char *name)
{
    /* Volatile, so that this is a call and not a jump: RTLD_NEXT goes by the caller's library. */
    void *volatile found = next_dlsym()(library, name);
    return found;
}

#endif
