/* A library that loads OpenGL by hand, into a variable with the function's name. With ONLY_USES,
 * the variable is that of another such library. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

#ifdef ONLY_USES
extern
#endif
    void (*glClear)(unsigned mask);

/* As in a loader's table. It is written by the dynamic loader, and then protected. */
static void (**const volatile table[])(unsigned mask) = {&glClear};

void plug_in_load(void)
{
    void *found = dlsym(dlopen(getenv("TEST_GL_LIBRARY"), RTLD_LAZY), "glClear");
    *table[0] = (void (*)(unsigned))found;
}

void plug_in_draw(void)
{
    if (glClear)
        glClear(3);
    else
        puts("not loaded");
}

void plug_in_owner(void)
{
    Dl_info owner;
    puts(dladdr((void *)glClear, &owner) ? strrchr(owner.dli_fname, '/') + 1 : "none");
}

void plug_in_protection(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; fgets(line, sizeof line, maps);) {
        if (strstr(line, "pointers"))
            printf("%.5s", strchr(line, ' '));
    }
    fclose(maps);
}

#ifdef IS_PROGRAM
int main(void)
{
    if (dlsym(RTLD_DEFAULT, "glNoSuchFunction"))
        return 1;
    plug_in_draw();
    plug_in_load();
    plug_in_draw();
}
#endif
