"""Writes facts.txt: what a build with older headers must know of the current registry.

Usage: facts.py VK_XML >facts.txt
"""

import itertools
import re
import sys
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator
from xml.etree.ElementTree import Element

from registry import STATE_COMMAND, Registry, children, declaration, is_count, is_work, name_of

HEAD = """\
# What a build with older headers must know of the current Vulkan registry. Written by facts.py.
#
#   work NAME PARAMETER...      an action or synchronization command; its command buffer is left out
#   idle NAME                   any other command, unless it is a vkCmdSet, vkCmdBind or vkCmdPush
#   alias NAME OF EXTENSION     of a device's function
#   structures SHAPE STYPE...   that extend the making of a device or pipeline, or a queue's work
#
# A shape lists types, each with its repeats: b, s, u and q are unsigned integers of 8, 16, 32 and
# 64 bits, i is signed, f is a float and p a pointer. A parameter is a type, then ":NAME" if it is a
# count, or ":NAME@SHAPE" for each member that is read through it, with what lies before it.
"""

C_TYPES = {
    "b": "uint8_t",
    "s": "uint16_t",
    "u": "uint32_t",
    "q": "uint64_t",
    "i": "int32_t",
    "f": "float",
    "p": "const void *",
}
LETTERS = {c_type: letter for letter, c_type in C_TYPES.items()}
LETTERS |= {"char": "b", "size_t": "p", "GgpFrameToken": "q"}


@dataclass
class Facts:
    version: int = 0
    work: dict[str, list[str]] = field(default_factory=dict)
    idle: set[str] = field(default_factory=set)
    aliases: dict[str, tuple[str, str]] = field(default_factory=dict)  # as in Registry
    structures: dict[int, str] = field(default_factory=dict)


def facts_parse(text: str) -> Facts:
    facts = Facts()
    for kind, first, *rest in (line.split() for line in re.findall(r"(?m)^\w.*", text)):
        if kind == "version":
            facts.version = int(first)
        elif kind == "work":
            facts.work[first] = rest
        elif kind == "idle":
            facts.idle.add(first)
        elif kind == "alias":
            facts.aliases[first] = rest[0], rest[1]
        else:
            facts.structures |= {int(each): first for each in rest}
    return facts


def c_members(shape: str) -> str:
    runs = enumerate(re.findall(r"(\D)(\d*)", shape))
    return " ".join(f"{C_TYPES[letter]} m{i}[{repeats or 1}];" for i, (letter, repeats) in runs)


def type_letters(registry: Registry, name: str) -> str:
    if name in LETTERS:
        return LETTERS[name]
    element = registry.types[name]
    category = element.get("category")
    if element.get("alias"):
        return type_letters(registry, element.get("alias", ""))
    if category == "enum":
        return "q" if re.search(r"FlagBits\d", name) else "u"
    if category == "handle":
        return "p" if element.findtext("type") == "VK_DEFINE_HANDLE" else "q"
    if category == "funcpointer":
        return "p"
    if category in ("basetype", "bitmask"):
        return type_letters(registry, element.findtext("type", ""))
    inner = member_letters(registry, registry.members(name))
    # With members of one size there is no padding, so they can stand for the structure.
    if category != "struct" or len(set(inner.replace("i", "u"))) != 1:
        sys.exit(f"{name} cannot be given a shape")
    return inner


def member_letters(registry: Registry, members: list[Element]) -> str:
    letters = ""
    for member in members:
        text = declaration(member)
        one = "p" if "*" in text else type_letters(registry, member.findtext("type", ""))
        for length in re.findall(r"\[(\w+)\]", text):
            one *= int(registry.constants.get(length, length))
        letters += one
    return letters


def shape(registry: Registry, members: list[Element]) -> str:
    letters = member_letters(registry, members)
    runs = ((letter, len(list(run))) for letter, run in itertools.groupby(letters))
    return "".join(letter + (str(repeats) if repeats > 1 else "") for letter, repeats in runs)


def parameter_fact(registry: Registry, parameter: Element) -> str:
    kind = parameter.findtext("type", "")
    fact = "p" if re.search(r"[*[]", declaration(parameter)) else type_letters(registry, kind)
    if is_count(parameter):
        fact += f":{name_of(parameter)}"
    for read in registry.read_members(parameter):
        members = registry.members(kind)
        fact += f":{read}@{shape(registry, members[: list(map(name_of, members)).index(read)])}"
    return fact


def idle_commands(registry: Registry) -> Iterator[str]:
    for name in [*registry.commands, *registry.aliases]:
        command = registry.commands.get(registry.aliases.get(name, (name,))[0])
        if name.startswith("Cmd") and not STATE_COMMAND.match(name):
            if command is not None and not is_work(command):
                yield name


def fact_lines(registry: Registry) -> Iterator[str]:
    yield f"version {registry.version}"
    for name, command in sorted(registry.commands.items()):
        if is_work(command):
            parameters = [parameter_fact(registry, each) for each in children(command, "param")[1:]]
            yield " ".join(["work", name, *parameters])
    for name in sorted(idle_commands(registry)):
        yield f"idle {name}"
    for alias, (name, extension) in sorted(registry.aliases.items()):
        command = registry.commands[name]
        if is_work(command) or command.findtext("param/type") in ("VkDevice", "VkQueue"):
            yield f"alias {alias} {name} {extension}"
    by_shape = defaultdict(list)
    for s_type, name in sorted(registry.chained_structs()):
        by_shape[shape(registry, registry.members(name))].append(str(s_type))
    for each, s_types in sorted(by_shape.items()):
        for line in textwrap.wrap(" ".join(s_types), 80):
            yield f"structures {each} {line}"


def facts_text(registry: Registry) -> str:
    return HEAD + "".join(f"{line}\n" for line in fact_lines(registry))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.write(facts_text(Registry(Path(sys.argv[1]))))
