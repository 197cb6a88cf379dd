"""Removes stores whose value cannot be seen, from assembly with raw ids and no function calls.

spirv-opt keeps every store to an output or a buffer, even one that is always overwritten.
"""

from typing import Optional

# A variable and the indices into it.
Place = tuple[str, ...]
# The places that will be overwritten before they are read. None stands for all.
Doomed = Optional[frozenset[Place]]

# After these, other invocations or stages may read.
PUBLISHING = ("OpEmit", "OpControlBarrier", "OpMemoryBarrier", "OpFunctionCall", "OpDemote")


def without_dead_stores(lines: list[str]) -> list[str]:
    code = [line.split() for line in lines]
    places: dict[str, Place] = {}
    outputs: set[Place] = set()
    blocks: dict[str, list[int]] = {}
    block: list[int] = []
    for number, words in enumerate(code):
        if words[2:3] == ["OpVariable"]:
            places[words[0]] = (words[0],)
            if words[4] == "Output":
                outputs.add((words[0],))
        elif words[2:3] == ["OpAccessChain"] and words[4] in places:
            places[words[0]] = (*places[words[4]], *words[5:])
        elif words[2:3] == ["OpLabel"]:
            block = blocks[words[0]] = []
        elif words[0] == "OpFunctionEnd":
            block = []
        block.append(number)

    at_start: dict[str, Doomed] = dict.fromkeys(blocks)

    def at_end(terminator: list[str]) -> Doomed:
        if terminator[0] in {"OpKill", "OpTerminateInvocation"}:
            return frozenset(outputs)
        successors = [at_start[word] for word in terminator if word in blocks]
        known = [doomed for doomed in successors if doomed is not None]
        if not successors:
            return frozenset()
        return frozenset.intersection(*known) if known else None

    def walk(numbers: list[int], dead: set[int]) -> Doomed:
        doomed = at_end(code[numbers[-1]])
        if doomed is None:
            return None
        for number in reversed(numbers):
            words = code[number]
            if words[0] == "OpStore" and words[1] in places:
                place = places[words[1]]
                if any(place[: len(other)] == other for other in doomed):
                    dead.add(number)
                doomed |= {place}
            elif words[0].startswith(PUBLISHING) or "OpFunctionCall" in words:
                doomed = frozenset()
            elif words[0] not in places:
                # A read spares its variable, and an index is another before its definition.
                read = {places[word][0] for word in words if word in places}
                doomed = frozenset(p for p in doomed if p[0] not in read and words[0] not in p)
        return doomed

    while True:
        dead: set[int] = set()
        before = dict(at_start)
        for label, numbers in reversed(blocks.items()):
            at_start[label] = walk(numbers, dead)
        if at_start == before:
            return [line for number, line in enumerate(lines) if number not in dead]
