/* A renderer that links the OpenGL libraries, for a program that does not. It clears three times in
 * a GLX context, and then once in one of OSMesa's, through the same binding. */
#include "tests/opengl/glx_pbuffer.h"

#include <dlfcn.h>
#include <stdio.h>

static void clear_under_glx(void)
{
    GLXPbuffer surface;
    GLXContext context;
    Display *display = pbuffer_open(&surface, &context, 1);
    for (int i = 0; i < 3; i++)
        glClear(GL_COLOR_BUFFER_BIT);
    glFinish();
    REQUIRE(glXMakeContextCurrent(display, None, None, NULL));
    glXDestroyContext(display, context);
}

static unsigned clear_under_osmesa(void)
{
    static unsigned pixel;
    void *osmesa = dlopen("libOSMesa.so.8", RTLD_LAZY);
    REQUIRE(osmesa);
    void *(*create)(GLenum, void *) = dlsym(osmesa, "OSMesaCreateContext");
    GLboolean (*bind)(void *, void *, GLenum, int, int) = dlsym(osmesa, "OSMesaMakeCurrent");
    REQUIRE(bind(create(GL_RGBA, NULL), &pixel, GL_UNSIGNED_BYTE, 1, 1));
    glClearColor(1, 1, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glFinish();
    return pixel;
}

__attribute__((visibility("default"))) int plug_in_run(void)
{
    void *global = dlopen(NULL, RTLD_LAZY);
    clear_under_glx();
    printf("global: %d %d\n", dlsym(global, "glClear") != NULL,
           dlsym(global, "glDrawMeshTasksNV") != NULL);
    printf("pixel: %x\n", clear_under_osmesa());
    return 0;
}
