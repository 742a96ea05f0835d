"""The tree's includes point one way, and the check of that can fail."""

import unittest
from pathlib import Path

from includes import faults, read_tree

TREE = read_tree(Path(__file__).resolve().parents[2])

# A file, an include to put into it, and a part of the complaint.
WRONG = [
    ("cpu/clock.c", '"gpu/track.h"', "may not include"),
    ("cpu/clock.c", '"trace/reader.h"', "may not include"),
    ("cpu/clock.c", '"calibrate/clock_fit.h"', "may not include"),
    ("cpu/clock.c", "<gpu/track.h>", "may not include"),
    ("cpu/clock.c", '"../gpu/track.h"', "from the root"),
    ("cpu/clock.c", '"clock.h"', "from the root"),
    ("cpu/clock.c", "<unistd.h>", "go through os/os.h"),
    ("gpu/track.c", '"gpu/vulkan/device.h"', "may not include"),
    ("gpu/opencl/queue.c", '"gpu/vulkan/device.h"', "may not include"),
    ("gpu/opengl/zones.c", '"layers/opengl/hooks.h"', "may not include"),
    ("layers/vulkan/layer.c", '"gpu/opengl/door.h"', "may not include"),
    ("trace/reader.c", '"cli/common/base.h"', "may not include"),
    ("trace/reader.c", "<gpuzone/gpuzone.h>", "may not include"),
    ("cli/main.c", '"tests/support/test.h"', "may not include"),
    ("include/gpuzone/gpu.h", '"format/hash.h"', "may not include"),
    ("format/records.h", '"format/fields.h"', "include each other"),
    ("layers/metal/layer.c", '"gpu/engine.h"', "has no rule"),
]


class Includes(unittest.TestCase):
    def test_the_tree_has_no_fault(self) -> None:
        self.assertIn("cpu/session.c", TREE)
        found = faults(TREE)
        self.assertFalse(found, "\n" + "\n".join(found))

    def test_each_kind_of_fault_is_found(self) -> None:
        others = dict.fromkeys(TREE, "") | {"format/fields.h": '#include "format/records.h"'}
        for path, include, complaint in WRONG:
            with self.subTest(path=path, include=include):
                found = faults({**others, path: f"#include {include}\n"})
                self.assertEqual(len(found), 1, found)
                self.assertIn(path, found[0])
                self.assertIn(complaint, found[0])


if __name__ == "__main__":
    unittest.main()
