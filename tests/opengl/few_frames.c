/* Links the layer, and records two of its frames in 2.gpuz and later three in 3.gpuz. */
#include "samples/opengl/headless.h"

#include <gpuzone/gpuzone.h>

static void show(const struct headless *scene, int frames)
{
    for (int i = 0; i < frames; i++) {
        glClear(GL_COLOR_BUFFER_BIT);
        REQUIRE(eglSwapBuffers(scene->display, scene->surface));
    }
}

int main(void)
{
    const struct headless scene = headless_open(PROFILE_CORE, 64, EGL_NO_CONTEXT);
    for (int frames = 2; frames <= 3; frames++) {
        const gpuzone_options options = {sizeof options,
                                         .output_path = frames == 2 ? "2.gpuz" : "3.gpuz"};
        show(&scene, 4);
        REQUIRE(gpuzone_start(&options) == GPUZONE_OK);
        show(&scene, frames);
        REQUIRE(gpuzone_stop() == GPUZONE_OK);
    }
    headless_close(&scene);
    return 0;
}
