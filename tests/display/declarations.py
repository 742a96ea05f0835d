"""present_declarations.h says what the current Vulkan headers say.

Each of its definitions is renamed, compiled beside the real one, and compared by the compiler.

Usage: declarations.py COMPILER
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ROOT / "build-conda/current-vulkan/include"
OURS = (ROOT / "gpu/vulkan/device/present_declarations.h").read_text()
COMPILER = sys.argv.pop(1)


def claims_of(header: str) -> list[str]:
    """C that compiles only if each definition in the header equals the real one."""
    header = re.sub(r"/\*.*?\*/", "", header, flags=re.S)
    lines = []

    def claim(condition: str) -> None:
        lines.append(f'_Static_assert({condition}, "{condition}");')

    def same_type(one: str, other: str) -> None:
        claim(f"__builtin_types_compatible_p({one}, {other})")

    for guard in re.findall(r"^#ifndef (VK_\w+)", header, re.M):
        claim(f"{guard} == 1")
    for name, value in re.findall(r"^#define (VK_\w+) (.+)", header, re.M):
        claim(f"{name} == {value}")
    structure = re.compile(r"^typedef struct (\w+) \{(.*?)\} \1;", re.M | re.S)
    for name, body in structure.findall(header):
        lines.append(f"typedef struct {{{body}}} our_{name};")
        claim(f"sizeof({name}) == sizeof(our_{name})")
        for member in re.findall(r"(\w+);", body):
            claim(f"offsetof({name}, {member}) == offsetof(our_{name}, {member})")
            same_type(*(f"__typeof__((({t} *)0)->{member})" for t in (name, f"our_{name}")))
    # C lets a typedef be repeated, if it names the same type.
    rest = structure.sub("", header)
    lines += re.findall(r"^typedef [^;]*;", rest, re.M)
    left = re.sub(r"^typedef [^;]*;|^#(ifndef|endif|include).*", "", rest, flags=re.M)
    left = re.sub(r"^#define (VK_\w+ .+|GPUZONE_\w+)", "", left, flags=re.M)
    if left.strip():
        raise ValueError(f"this cannot be compared: {left.strip()}")
    return lines


def errors_of(header: str) -> str:
    source = "\n".join(
        ["#include <stddef.h>", "#include <vulkan/vulkan_core.h>", *claims_of(header)]
    )
    command = [COMPILER, "-std=c11", "-w", "-fsyntax-only", f"-I{HEADERS}", "-xc", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True).stderr


@unittest.skipUnless(HEADERS.exists(), "there is no current Vulkan stack")
class Declarations(unittest.TestCase):
    def test_they_equal_the_current_headers(self) -> None:
        self.assertEqual(errors_of(OURS), "")

    def test_a_difference_is_noticed(self) -> None:
        for right, wrong in [
            ("1000208007", "1000208017"),
            ("uint32_t presentStageCount", "uint64_t presentStageCount"),
            ("    VkBool32 presentAtRelativeTimeSupported;\n", ""),
            ("const VkPresentWait2InfoKHR *", "VkPresentWait2InfoKHR"),
        ]:
            with self.subTest(right):
                self.assertIn("error", errors_of(OURS.replace(right, wrong)))


if __name__ == "__main__":
    unittest.main(verbosity=2)
