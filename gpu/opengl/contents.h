/* What a context knows of the programs and framebuffers that its work uses. */
#ifndef GPUZONE_GPU_OPENGL_CONTENTS_H
#define GPUZONE_GPU_OPENGL_CONTENTS_H

#include "gpu/opengl/containers.h"
#include "gpu/opengl/layer_interface.h"
#include "gpu/opengl/share_groups.h"
#include "gpu/shaders.h"

/* All zeros for fixed function, and for a program that is unknown. */
struct program_use {
    struct shader *shader;
    const struct name_entry *name;
};

/* A program that a context has used, and can use again without the group's lock. */
struct recent_program {
    struct gl_program *program; /* held; or NULL */
    unsigned name;
    uint64_t changes_seen; /* the group's, when `use` was found */
    struct program_use use;
};

#define RECENT_PROGRAMS 256u

struct program_bindings {
    struct recent_program recent[RECENT_PROGRAMS]; /* by name */
    struct recent_program *current;                /* one of those, or NULL */
    struct program_use use;                        /* of that */
    bool has_program;  /* even one that is unknown: it overrides the pipeline */
    bool have_changed; /* since bindings_for_dispatch() */
    struct gl_pipeline *pipeline;
    struct containers pipelines;
};

/* A texture at level 0, or a renderbuffer. Zeros are unknown. */
struct gl_image_shape {
    uint32_t format, width, height, samples;
};

static inline struct gl_image_shape image_shape_at(struct gl_image_shape shape, uint32_t level)
{
    for (; level && (shape.width > 1 || shape.height > 1); level--) {
        shape.width = shape.width > 1 ? shape.width / 2 : 1;
        shape.height = shape.height > 1 ? shape.height / 2 : 1;
    }
    return shape;
}

struct gl_image {
    struct shared_object object;
    struct gl_image_shape shape;
    unsigned target; /* 0: unknown */
};

#define TEXTURE_TARGETS 9

struct image_bindings {
    unsigned renderbuffer;
    unsigned unit;
    unsigned textures[TEXTURE_UNITS][TEXTURE_TARGETS];
};

/* A set of attachments has a bit for each, by these numbers. Colours come first. */
enum { COLOR_ATTACHMENTS = 8, ATTACHMENT_DEPTH = 8, ATTACHMENT_STENCIL, ATTACHMENT_COUNT };
#define COLOR_BITS ((1u << COLOR_ATTACHMENTS) - 1)

struct gl_attachment {
    struct gl_image *image; /* or NULL */
    uint32_t level;
    uint32_t samples; /* of a texture that is rendered with more than it has */
    uint64_t layer;   /* any number that tells layers and faces apart */
};

/* A program's draws in the latest pass that had any. */
struct program_tally {
    struct program_use use;
    uint64_t pass;
    uint64_t draws;
};

#define MAIN_PROGRAM_HISTORY 4

struct gl_framebuffer {
    uint32_t label;
    struct gl_attachment attachments[ATTACHMENT_COUNT];
    uint8_t draw_buffers[COLOR_ATTACHMENTS]; /* each is a set of at most one attachment */
    unsigned drawn_colors;                   /* all of those */
    unsigned cleared, invalidated;           /* since the last draw */
    const struct program_tally *main_programs[MAIN_PROGRAM_HISTORY]; /* the newest first */
};

/* What a glPushAttrib() saves. */
struct saved_attributes {
    unsigned mask;
    uint8_t draw_buffers[COLOR_ATTACHMENTS];
    struct image_bindings images;
};

struct work_counts {
    uint64_t draws, dispatches, binds, barriers;
};

/* The open pass. Its sets are of attachments. */
struct gl_pass {
    uint64_t number;
    struct gl_framebuffer *framebuffer; /* NULL once that is deleted */
    bool is_named;
    bool is_of_window;
    struct gl_image_shape shapes[ATTACHMENT_COUNT];
    uint64_t hash; /* of those, and of `attached` */
    unsigned attached;
    bool depth_has_stencil;
    unsigned used, cleared, not_loaded, not_stored;
    struct work_counts counts;
    unsigned program_count;
    const struct program_tally *busiest;
};

struct work_contents {
    uint64_t binds;
    struct work_counts charged;     /* the context's, up to the last draw that was put down */
    struct work_counts frame_start; /* the same, where the frame began */
    struct work_counts run_start;
    struct program_use run; /* of dispatches */
    struct gl_pass pass;
    struct containers tallies; /* by shader */
    struct program_tally without_program;
};

#endif
