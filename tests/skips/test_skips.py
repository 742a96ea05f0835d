"""What scripts/test says at its end names every skip, in a project whose tests skip in every way.

Usage: test_skips.py SKIPPING_CASES
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SETUP = Path(__file__).resolve().parents[2] / "scripts/setup.sh"

TOP = """\
cmake_minimum_required(VERSION 3.21)
project(skips NONE)
enable_testing()
add_subdirectory(tests/some)
add_subdirectory(tests/none)
"""

SOME = f"""\
add_test(NAME cmocka COMMAND "{Path(sys.argv[1]).resolve()}")
add_test(NAME python COMMAND "{sys.executable}" ${{CMAKE_SOURCE_DIR}}/cases.py -v)
add_test(NAME quiet_python COMMAND "{sys.executable}" ${{CMAKE_SOURCE_DIR}}/cases.py)
add_test(NAME late COMMAND sh -c "seq 100000; echo 'skipped: the rest is hard'")
add_test(NAME code COMMAND sh -c "echo 'skipped: no tide'; exit 77")
set_tests_properties(code PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME off COMMAND true)
if(TRUE) # it is slow
    set_tests_properties(off PROPERTIES DISABLED ON)
endif()
if(HAS_SUN)
    add_test(NAME sun COMMAND true)
    add_test(NAME passes COMMAND true)
else()
    add_test(NAME passes COMMAND true)
endif()
add_test(NAME may_fail COMMAND sh -c "test -z \\"$FAIL\\"")
"""

NONE = """\
if(NOT (TARGET star
        OR TARGET comet))
    return()
endif()
add_test(NAME stars COMMAND true)
"""

CASES = """\
import unittest
class Cases(unittest.TestCase):
    def test_runs(self): pass
    def test_wind(self): self.skipTest("it's calm")
unittest.main()
"""

EXPECTED = """\
Skipped: 9
  cmocka: gives_no_reason: no reason given
  cmocka: needs_a_moon: there is no moon
  code: the whole test: no tide
  late: a part of it: the rest is hard
  off: the whole test: disabled at tests/some/CMakeLists.txt:9, by if(TRUE) # it is slow
  python: test_wind: it's calm
  quiet_python: a case: unittest names it only with verbosity=2
  stars: the whole test: left out at tests/none/CMakeLists.txt:5, by the return under \
if(NOT (TARGET star OR TARGET comet))
  sun: the whole test: left out at tests/some/CMakeLists.txt:12, by if(HAS_SUN)
"""


class Skips(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        files = {"CMakeLists.txt": TOP, "cases.py": CASES}
        files |= {"tests/some/CMakeLists.txt": SOME, "tests/none/CMakeLists.txt": NONE}
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, "utf-8")
        subprocess.check_output(["cmake", "-S", ".", "-B", "build", "-G", "Ninja"], cwd=self.root)

    def run_tests(self, command: str) -> tuple[int, str]:
        """The status, and the output from the count of skips on."""
        script = f'set -euo pipefail; source "$0"; {command}'
        done = subprocess.run(
            ["bash", "-c", script, SETUP], cwd=self.root, stdout=subprocess.PIPE, text=True
        )
        return done.returncode, done.stdout[done.stdout.rindex("Skipped: ") :]

    def test_every_kind_of_skip_is_named(self) -> None:
        self.assertEqual(self.run_tests("run_tests build"), (0, EXPECTED))
        self.assertEqual((self.root / "build/skipped.txt").read_text("utf-8"), EXPECTED)

    def test_a_failure_hides_no_skip_and_is_not_hidden(self) -> None:
        self.assertEqual(self.run_tests("FAIL=1 run_tests build"), (8, EXPECTED))

    def test_only_the_chosen_tests_count(self) -> None:
        self.assertEqual(self.run_tests("run_tests build -R passes"), (0, "Skipped: nothing\n"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
