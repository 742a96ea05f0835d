"""The tree keeps the rules of docs/architecture.md, and the check of each rule can fail.

Usage: test_layout.py BUILD NM CC [UNITTEST-OPTION...]
"""

import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path

from includes import include_faults, read_tree
from symbols import Object, call_faults, read_iso_names, read_objects, system_call_faults
from units import codec_faults, cycle_faults, tag_faults

ROOT = Path(__file__).resolve().parents[2]
BUILD, NM, CC = Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3]
TREE = read_tree(ROOT)
ISO_NAMES = read_iso_names(CC)


class TheTree(unittest.TestCase):
    objects: list[Object]

    @classmethod
    def setUpClass(cls) -> None:
        has_list = (BUILD / "compile_commands.json").exists()
        cls.objects = read_objects(ROOT, BUILD, NM) if has_list else []

    def assert_none(self, faults: Iterable[str]) -> None:
        if found := sorted(set(faults)):
            self.fail("\n" + "\n".join(found))

    def test_the_checks_see_the_sources_and_their_objects(self) -> None:
        self.assertIn("cli/main.c", TREE)
        if not (BUILD / "compile_commands.json").exists():
            self.skipTest("the build has no compile_commands.json, so calls are not checked")
        self.assertIn("gpu/track.c", {each.source for each in self.objects if each.used})

    def test_includes_point_one_way(self) -> None:
        self.assert_none(include_faults(TREE))

    def test_calls_point_one_way(self) -> None:
        self.assert_none(call_faults(self.objects))

    def test_no_units_depend_on_each_other(self) -> None:
        self.assert_none(cycle_faults(TREE, self.objects))

    def test_only_os_calls_the_system(self) -> None:
        self.assert_none(system_call_faults(TREE, self.objects, ISO_NAMES))

    def test_no_tag_is_defined_twice(self) -> None:
        self.assert_none(tag_faults(TREE))

    def test_only_format_knows_the_order_of_fields(self) -> None:
        self.assert_none(codec_faults(TREE))


# A file, an include to put into it, and a part of the complaint. Every quoted file exists.
WRONG_INCLUDES = [
    ("cpu/a.c", '"gpu/b.h"', "may not include"),
    ("cpu/a.c", '"trace/b.h"', "may not include"),
    ("cpu/a.c", '"calibrate/b.h"', "may not include"),
    ("cpu/a.c", '"cpu/api/b.h"', "may not include"),
    ("cpu/a.c", '"cpu/flight/b.h"', "may not include"),
    ("cpu/a.c", "<gpu/b.h>", "may not include"),
    ("cpu/a.c", '"../gpu/b.h"', "from the root"),
    ("cpu/a.c", '"b.h"', "from the root"),
    ("cpu/a.c", '"os/linux/b.h"', "one system's"),
    ("cpu/a.c", '"os/command/b.h"', "may not include"),
    ("cpu/a.c", "<unistd.h>", "go through os/"),
    ("cpu/a.c", "<time.h>", "go through os/"),
    ("trace/a.c", "<sys/mman.h>", "go through os/"),
    ("analysis/a.c", "<fcntl.h>", "go through os/"),
    ("cli/a.c", "<pthread.h>", "go through os/"),
    ("layers/vulkan/a.c", "<dlfcn.h>", "go through os/"),
    ("base/a.h", '"format/b.h"', "may not include"),
    ("base/a.h", '"os/b.h"', "may not include"),
    ("os/linux/a.c", '"cpu/b.h"', "may not include"),
    ("gpu/a.c", '"gpu/vulkan/b.h"', "may not include"),
    ("gpu/opencl/a.c", '"gpu/vulkan/b.h"', "may not include"),
    ("gpu/vulkan/queries/a.c", '"gpu/vulkan/commands/b.h"', "may not include"),
    ("gpu/opengl/a.c", '"layers/opengl/b.h"', "may not include"),
    ("layers/vulkan/a.c", '"gpu/opengl/b.h"', "may not include"),
    ("trace/a.c", '"cli/b.h"', "may not include"),
    ("trace/a.c", "<gpuzone/b.h>", "may not include"),
    ("cli/a.c", '"tests/b.h"', "may not include"),
    ("include/gpuzone/a.h", '"format/b.h"', "may not include"),
    ("layers/metal/a.c", '"gpu/b.h"', "has no rule"),
]


def object_of(source: str, defines: str = "", uses: str = "", target: str = "one") -> Object:
    return Object(source, target, frozenset(defines.split()), frozenset(uses.split()))


class TheChecks(unittest.TestCase):
    def assert_one(self, faults: Iterable[str], *parts: str) -> None:
        found = list(faults)
        self.assertEqual(len(found), 1, found)
        for part in parts:
            self.assertIn(part, found[0])

    def test_each_kind_of_wrong_include_is_found(self) -> None:
        headers = [include.strip('"') for _, include, _ in WRONG_INCLUDES if include[0] == '"']
        others = dict.fromkeys([*headers, "include/gpuzone/b.h"], "")
        del others["b.h"], others["../gpu/b.h"]
        for path, include, complaint in WRONG_INCLUDES:
            with self.subTest(path=path, include=include):
                files = {**others, path: f"#include {include}\n"}
                self.assert_one(include_faults(files), path, complaint)

    def test_a_cycle_through_two_sources_is_found(self) -> None:
        files = {"cpu/a.h": "", "cpu/b.h": "", "cpu/a.c": '#include "cpu/b.h"\n#include "cpu/a.h"'}
        self.assertEqual(list(cycle_faults(files, [])), [])
        files["cpu/b.c"] = '#include "cpu/a.h"'
        self.assert_one(cycle_faults(files, []), "2 units", "cpu/b -> cpu/a")

    def test_a_cycle_that_a_call_closes_is_found(self) -> None:
        files = {"cpu/a.c": '#include "cpu/b.h"', "cpu/b.h": '#include "cpu/c.h"', "cpu/c.h": ""}
        objects = [object_of("cpu/a.c", defines="a_run"), object_of("cpu/c.c", uses="a_run")]
        self.assert_one(cycle_faults(files, objects), "3 units", "cpu/c -> cpu/a, by a_run")

    def test_two_programs_may_each_have_a_function_of_one_name(self) -> None:
        objects = [
            object_of("cpu/a.c", uses="run"),
            object_of("cpu/b.c", defines="run"),
            object_of("cli/b.c", defines="run", target="other"),
        ]
        self.assertEqual(list(call_faults(objects)), [])

    def test_a_call_upwards_is_found(self) -> None:
        objects = [object_of("cpu/a.c", uses="run"), object_of("cpu/api/b.c", defines="run")]
        self.assert_one(call_faults(objects), "cpu/a.c", "run of cpu/api/b.c")

    def test_a_system_call_behind_an_iso_header_is_found(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            source, build = root / "cli/a.c", root / "build"
            source.parent.mkdir()
            build.mkdir()
            source.write_text(
                "#include <stdlib.h>\n#include <string.h>\n"
                'int run(void) { return setenv("A", strdup(getenv("B")), 1); }\n'
            )
            command = f"{CC} -o a.o -c ../cli/a.c"
            subprocess.run(command.split(), cwd=build, check=True)
            (build / "compile_commands.json").write_text(
                f'[{{"directory": "{build}", "command": "{command}", "file": "{source}"}}]'
            )
            objects = read_objects(root, build, NM)
        self.assert_one(system_call_faults({}, objects, ISO_NAMES), "cli/a.c: setenv: ")

    def test_an_inline_function_of_os_excuses_only_its_own_calls(self) -> None:
        files = {"os/linux/a.h": "return getpid();", "cpu/a.c": "os_pid();", "cpu/b.c": "getpid();"}
        objects = [object_of(path, uses="getpid") for path in ("os/a.c", "cpu/a.c", "cpu/b.c")]
        self.assert_one(system_call_faults(files, objects, ISO_NAMES), "cpu/b.c")

    def test_a_tag_defined_twice_is_found(self) -> None:
        files = {"cpu/a.c": "struct step {", "cli/a.h": "/* union step { */ struct step *next;"}
        self.assertEqual(list(tag_faults(files)), [])
        self.assert_one(tag_faults({**files, "trace/a.h": "enum step {"}), "trace/a.h", "step")

    def test_a_field_taken_by_position_is_found(self) -> None:
        files = dict.fromkeys(["format/a.c", "tests/a.c", "trace/a.c"], "id = get_uint(&in);")
        self.assert_one(codec_faults(files), "trace/a.c")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]], verbosity=2)
