"""Checks facts.txt against a registry, and its shapes against that registry's headers.

Usage: check_facts.py PREFIX, which has include/vulkan and share/vulkan.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

from facts import C_TYPES, Facts, c_members, facts_parse, facts_text
from registry import STATE_COMMAND, Registry, children, declaration, is_work, name_of

FACTS = Path(__file__).with_name("facts.txt")

# The first two differ in how they align a 64-bit member.
TARGETS = ["i686-linux-gnu", "armv7-linux-gnueabihf", "x86_64-linux-gnu", "aarch64-linux-gnu"]


def differences(kept: Facts, found: Facts) -> Iterator[str]:
    """The facts may be newer than the registry, but must hold all of it."""
    if kept.version < found.version or (kept.version == found.version and kept != found):
        yield f"it is not what facts.py writes for version {found.version}"
    main = {alias: name for alias, (name, _) in kept.aliases.items()}
    for name, parameters in found.work.items():
        if kept.work.get(main.get(name, name)) != parameters:
            yield f"{name} should take {parameters}"
    for name in found.idle - kept.idle:
        yield f"{name} should be idle"
    for alias, (name, extension) in found.aliases.items():
        if kept.aliases.get(alias) != (main.get(name, name), extension):
            yield f"{alias} should be an alias of {name}, in {extension}"
    for s_type, shape in found.structures.items():
        if kept.structures.get(s_type) != shape:
            yield f"structure {s_type} should be {shape}"


def broken_rules(registry: Registry) -> Iterator[str]:
    """What the engine assumes of commands that it does not know must hold for those that exist."""
    for name, command in registry.commands.items():
        if name.startswith("Cmd") and name + "KHR" in registry.commands:
            yield f"{name} is not an alias of {name}KHR"
        if STATE_COMMAND.match(name) and is_work(command):
            if not name.startswith(("CmdSetEvent", "CmdSetCheckpoint")):
                yield f"{name} is named as if it set state, and does work"


def assertions(facts: Facts, registry: Registry) -> Iterator[str]:
    """C in which the compiler compares the shapes with the real declarations."""

    def same(what: str, real: str, ours: str) -> str:
        return f'_Static_assert({real} == {ours}, "{what}");'

    yield "#include <vulkan/vulkan_core.h>"
    for s_type, name in registry.chained_structs():
        if name in registry.providers and s_type in facts.structures:
            yield same(name, registry.members(name)[0].get("values", ""), str(s_type))
            yield f"struct our_{name} {{ {c_members(facts.structures[s_type])} }};"
            yield same(name, f"sizeof({name})", f"sizeof(struct our_{name})")
    for name in facts.work.keys() & registry.commands.keys():
        parameters = children(registry.commands[name], "param")[1:]
        for parameter, fact in zip(parameters, facts.work[name]):
            real = declaration(parameter).removesuffix(name_of(parameter))
            yield same(name, f"sizeof({real})", f"sizeof({C_TYPES[fact[0]]})")
            for member, before in re.findall(r"(\w+)@(\w+)", fact):
                ours, struct = f"struct {name}_{member}", parameter.findtext("type")
                yield f"{ours} {{ {c_members(before)} uint32_t value; }};"
                yield same(name, f"offsetof({struct}, {member})", f"offsetof({ours}, value)")


def layout_faults(facts: Facts, registry: Registry, include: Path) -> Iterator[str]:
    source = "\n".join(assertions(facts, registry))
    for target in TARGETS:
        options = [f"--target={target}", "-ffreestanding", "-fsyntax-only", f"-I{include}"]
        if subprocess.run(["clang", *options, "-xc", "-"], input=source, text=True).returncode:
            yield f"a shape is wrong for {target}"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    prefix = Path(sys.argv[1])
    registry = Registry(prefix / "share/vulkan/registry/vk.xml")
    facts = facts_parse(FACTS.read_text("utf-8"))
    faults = [
        *differences(facts, facts_parse(facts_text(registry))),
        *broken_rules(registry),
        *layout_faults(facts, registry, prefix / "include"),
    ]
    if faults:
        sys.exit("\n".join(f"{FACTS.name}: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
