"""Reads vk.xml, the Vulkan registry."""

import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from typing import Iterator
from xml.etree.ElementTree import Element

# The parameters, and the members of a structure given as one, that a command's zone is made from.
COUNT_PARAMETER = re.compile(r"Count[XYZ]?$|^(width|height|depth|size|dataSize)$")
COUNT_MEMBER = re.compile(r"(region|copy|draw|maxDraw|sequences|maxSequence)Count$")
KIND_MEMBERS = {
    "VkGeneratedCommandsInfoEXT": "shaderStages",
    "VkGeneratedCommandsInfoNV": "pipelineBindPoint",
}

# The structures whose chains the engine changes, on a copy.
COPIED_CHAINS = {
    "VkDeviceCreateInfo",
    "VkSubmitInfo",
    "VkSubmitInfo2",
    "VkBindSparseInfo",
    "VkPresentInfoKHR",
    "VkGraphicsPipelineCreateInfo",
    "VkComputePipelineCreateInfo",
    "VkRayTracingPipelineCreateInfoKHR",
    "VkRayTracingPipelineCreateInfoNV",
}

# Commands that set state are named so. hooks.c goes by the same rule.
STATE_COMMAND = re.compile(r"Cmd(Set|Bind|Push)")


def for_vulkan(element: Element) -> bool:
    return "vulkan" in element.get("api", element.get("supported", "vulkan")).split(",")


def children(element: Element, path: str) -> list[Element]:
    return list(filter(for_vulkan, element.findall(path)))


def name_of(element: Element) -> str:
    return element.get("name", element.findtext("name", element.findtext("proto/name", "")))


def declaration(element: Element) -> str:
    """A parameter or a member, as C."""
    parts = [element.text or ""]
    for child in element:
        parts += ["" if child.tag == "comment" else child.text or "", child.tail or ""]
    return " ".join("".join(parts).split())


def is_work(command: Element) -> bool:
    """Whether it is illegal between a suspended pass and its resumption, as a timestamp is. The few
    such commands that return a result only mark places for a vendor's own profiler."""
    tasks = set(command.get("tasks", "").split(","))
    return command.findtext("proto/type") == "void" and bool(tasks & {"action", "synchronization"})


class Registry:
    """Commands are known without their "vk". Provisional extensions are left out, since their
    functions and structures may still change."""

    def __init__(self, path: Path) -> None:
        root = ElementTree.parse(path).getroot()
        self.types = {name_of(each): each for each in children(root, "types/type")}
        self.version = int(declaration(self.types["VK_HEADER_VERSION"]).split()[-1])
        self.constants = {
            name_of(each): each.get("value", "") for each in children(root, "enums/enum")
        }

        # The names in each enumeration, aliases left out.
        self.enumerations: dict[str, list[str]] = {}
        for group in children(root, "enums"):
            for item in children(group, "enum"):
                self.enumerate(name_of(group), item)

        # What vulkan_core.h declares, each with "core" or its extension.
        self.providers: dict[str, str] = {}
        self.platform_names: set[str] = set()
        for group in children(root, "feature") + children(root, "extensions/extension"):
            if group.get("provisional") != "true":
                for block in children(group, "require"):
                    for item in filter(for_vulkan, block):
                        self.require(group, item)

        self.commands: dict[str, Element] = {}
        self.aliases: dict[str, tuple[str, str]] = {}  # to the command, and the alias's extension
        for element in children(root, "commands/command"):
            name = name_of(element)
            if name in self.providers and element.get("alias"):
                self.aliases[name[2:]] = element.get("alias", "")[2:], self.providers[name]
            elif name in self.providers:
                self.commands[name[2:]] = element

    def enumerate(self, enumeration: str, item: Element) -> None:
        names = self.enumerations.setdefault(enumeration, [])
        if not item.get("alias") and name_of(item) not in names:
            names.append(name_of(item))

    def require(self, group: Element, item: Element) -> None:
        name = name_of(item)
        if group.get("platform"):
            self.platform_names.add(name)
        else:
            self.providers.setdefault(name, "core" if group.tag == "feature" else name_of(group))
            if item.get("extends"):
                self.enumerate(item.get("extends", ""), item)
        if item.get("offset"):
            extension = int(item.get("extnumber", group.get("number", "")))
            self.constants[name] = str(10**9 + (extension - 1) * 1000 + int(item.get("offset", "")))
        elif item.get("value"):
            self.constants[name] = item.get("value", "")

    def members(self, struct: str) -> list[Element]:
        return children(self.types[struct], "member")

    def chained_structs(self) -> Iterator[tuple[int, str]]:
        """The sType and name of each structure that the engine may have to copy."""
        for name, element in self.types.items():
            extended = set(element.get("structextends", "").split(","))
            is_required = name in self.providers or name in self.platform_names
            if is_required and extended & COPIED_CHAINS:
                yield int(self.constants[self.members(name)[0].get("values", "")]), name

    def read_members(self, parameter: Element) -> Iterator[str]:
        """Of the one structure that the parameter points to, if it does."""
        struct = parameter.findtext("type", "")
        if "*" in declaration(parameter) and not parameter.get("len", parameter.get("optional")):
            for member in self.members(struct):
                name = name_of(member)
                is_count = COUNT_MEMBER.match(name) and member.findtext("type") == "uint32_t"
                if is_count or name == KIND_MEMBERS.get(struct):
                    yield name


def is_count(parameter: Element) -> bool:
    return "*" not in declaration(parameter) and bool(COUNT_PARAMETER.search(name_of(parameter)))
