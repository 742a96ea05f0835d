target_sources(gpuzone PRIVATE
    attributes.c categories.c events.c kept.c layouts.c locks.c memory.c record.c
    stacks.c system.c)
