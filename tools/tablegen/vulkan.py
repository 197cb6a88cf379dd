"""Writes C++ tables from Vulkan's registry: `vulkan.py formats|features VK_XML OUTPUT`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

NUMERICS = {"UNORM", "SNORM", "UINT", "SINT", "SFLOAT", "UFLOAT", "SRGB", "USCALED", "SSCALED"}


def enum_values(registry: Element, name: str) -> dict[str, int]:
    """The values of an enumeration, those that versions and extensions add included."""
    values = {
        entry.attrib["name"]: int(entry.attrib["value"])
        for entry in registry.findall(f"enums[@name='{name}']/enum[@value]")
    }
    for owner in [*registry.findall("feature"), *registry.findall("extensions/extension")]:
        for entry in owner.findall(f"require/enum[@extends='{name}'][@offset]"):
            number = int(entry.get("extnumber") or owner.attrib["number"])
            offset = int(entry.attrib["offset"])
            values[entry.attrib["name"]] = 1_000_000_000 + (number - 1) * 1000 + offset
        for entry in owner.findall(f"require/enum[@extends='{name}'][@value]"):
            values[entry.attrib["name"]] = int(entry.attrib["value"])
    return values


def formats(registry: Element) -> Iterator[str]:
    """The formats of Vulkan 1.0 whose texels are plain channels."""
    values = enum_values(registry, "VkFormat")
    for entry in registry.findall("formats/format"):
        name = entry.attrib["name"]
        parts = entry.findall("component")
        if entry.get("compressed") or values.get(name, 1000) >= 1000 or "E5B9" in name:
            continue
        size = int(entry.attrib["blockSize"])
        if name == "VK_FORMAT_D24_UNORM_S8_UINT":
            size = 5  # Copies give depth 32 bits.
        channels = []
        offset = 0
        # A packed format names its channels from the most significant bit down.
        for part in reversed(parts) if entry.get("packed") else parts:
            bits, numeric = int(part.attrib["bits"]), part.attrib["numericFormat"]
            if numeric not in NUMERICS:
                raise ValueError(f"{name} has the unknown numeric format {numeric}")
            letter = part.attrib["name"]
            channels.append(f"{{'{letter}', Numeric::{numeric.title()}, {offset}, {bits}}}")
            offset += 32 if letter == "D" and bits == 24 else bits
        image = entry.find("spirvimageformat")
        spirv = "" if image is None else image.attrib["name"]
        yield (
            f'{{{name}, "{name.removeprefix("VK_FORMAT_")}", "{spirv}", {size}, '
            f"{'true' if entry.get('packed') else 'false'}, {len(channels)}, "
            f"{{{{{', '.join(channels)}}}}}}},"
        )


def for_vulkan(entry: Element) -> bool:
    return "vulkan" in (entry.get("api") or entry.get("supported") or "vulkan").split(",")


def feature_structs(registry: Element) -> Iterator[str]:
    """Structs that gather a core version come first, so that they win over promoted ones."""
    values = enum_values(registry, "VkStructureType")
    aliases = {
        entry.attrib["name"]: entry.attrib["alias"]
        for entry in registry.findall("types/type[@alias]")
    }
    providers: dict[str, list[str]] = {}
    for owner in [*registry.findall("feature"), *registry.findall("extensions/extension")]:
        if for_vulkan(owner):
            provider = re.sub(r"VK_\w+_VERSION_", "VK_VERSION_", owner.attrib["name"])
            for entry in owner.findall("require/type"):
                name = entry.attrib["name"]
                providers.setdefault(aliases.get(name, name), []).append(provider)
    rows = []
    for entry in registry.findall("types/type[@category='struct'][@structextends]"):
        name = entry.attrib["name"]
        if "VkPhysicalDeviceFeatures2" not in entry.attrib["structextends"]:
            continue
        members = [member for member in entry.findall("member") if for_vulkan(member)]
        if name in providers and all(m.findtext("type") == "VkBool32" for m in members[2:]):
            names = " ".join(member.findtext("name", "") for member in members[2:])
            kind = values[members[0].attrib["values"]]
            row = f'{{"{name}", {kind}, "{" ".join(providers[name])}", "{names}"}},'
            rows.append((not re.search(r"Vulkan1\dFeatures", name), row))
    core = registry.findall("types/type[@name='VkPhysicalDeviceFeatures']/member/name")
    names = " ".join(member.text or "" for member in core)
    kind = values["VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2"]
    yield f'{{"VkPhysicalDeviceFeatures", {kind}, "VK_VERSION_1_0", "{names}"}},'
    yield from (row for _, row in sorted(rows, key=lambda pair: pair[0]))


def features(registry: Element) -> Iterator[str]:
    yield "constexpr FeatureStruct kFeatureStructs[] = {"
    yield from feature_structs(registry)
    yield "};\nconstexpr Enabler kEnablers[] = {"
    for entry in [*registry.iter("spirvcapability"), *registry.iter("spirvextension")]:
        for way in entry.findall("enable"):
            provider = way.get("version") or way.get("extension") or way.get("requires") or ""
            fields = [
                entry.attrib["name"],
                provider.replace("VK_API_VERSION", "VK_VERSION").replace(",", " "),
                way.get("struct", ""),
                way.get("feature", ""),
                (way.get("value") if "BIT" in way.get("value", "") else way.get("member")) or "",
            ]
            yield "{" + ", ".join(f'"{field}"' for field in fields) + "},"
    yield "};\nconstexpr Dependency kDependencies[] = {"
    for entry in registry.findall("extensions/extension[@type='device']"):
        depends = entry.get("depends") or entry.get("requires") or ""
        needs = re.findall(r"VK_(?!VERSION)\w+", depends)
        if needs:
            yield f'{{"{entry.attrib["name"]}", "{" ".join(needs)}"}},'
    yield "};"


def main() -> None:
    table, source, output = sys.argv[1:]
    rows = {"formats": formats, "features": features}[table](ElementTree.parse(source).getroot())
    Path(output).write_text("\n".join(rows) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
