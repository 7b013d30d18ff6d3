"""Seeded damage to bytes, text and trees, aimed at their fields. Each takes a `random.Random`."""

import json
import re
import struct

import numpy as np

ODD_NUMBERS = [-1, 0, 1, 2, 3, 255, 10**6, 2**31 - 1, 10**12, 0.5, -0.5, 1e-30, 1e30, 1e300]
ODD_NUMBERS += [float("nan"), float("inf")]
ODD_TEXTS = ["", " ", "x", "0", "*", "a/b", "\0", "\n", "é" * 300, "\ud800", "²", "{x}", "9" * 5000]
ODD_VALUES = [*ODD_NUMBERS, *ODD_TEXTS, None, True, [], [[]], [-1], [None], ["x"], {}, {"x": 1}]
_ODD_WORDS = [*map(str, ODD_NUMBERS), *ODD_TEXTS, *",;:.-\"'()[]{}#=\\\t\r", "1e999", "true"]
_ODD_WORDS += [" " * 20_000, "(" * 5000, "[" * 5000, "0" * 20_000, "1," * 5000, "1979-05-27"]
_WORD = re.compile(r"-?\d[\d.]*|\w+|\S")


def damaged_bytes(data, chance):
    """A bit flipped, a field of any width set to an extreme, or a stretch lost or repeated."""
    at, way = chance.randrange(len(data)), chance.randrange(8)
    if way < 2:
        return data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]
    if way < 6:
        size, order = chance.choice([1, 2, 4, 4, 8]), chance.choice(["little", "big"])
        own, top = int.from_bytes(data[at : at + size], order), 256**size
        number = chance.choice([0, 1, own + 1, own - 1, 2 * own, top // 2 - 1, top // 2, -1])
        field = (number % top).to_bytes(size, order)
        if way == 5:
            field = struct.pack("<f", chance.choice([np.nan, np.inf, 3e38, 1e-38, -1, 1e8]))
        return data[:at] + field + data[at + len(field) :]
    if way == 6:
        return data[:at] + data[max(at + chance.randint(-64, 64), 0) :]
    return data[:at]


def damaged_text(text, chance):
    """As UTF-8, with a word replaced here or everywhere, a line lost or moved, or its end cut."""
    lines, way = text.splitlines(keepends=True), chance.randrange(10)
    row = chance.randrange(min(len(lines), chance.choice([4, len(lines), len(lines)])))
    line, words = lines[row], list(_WORD.finditer(lines[row]))
    if way < 7 and words:
        word = chance.choice(words)
        new = chance.choice(_ODD_WORDS if way else _WORD.findall(text))
        lines[row] = line[: word.start()] + new + line[word.end() if way < 5 else word.start() :]
        if way == 6:
            lines = [text.replace(word[0], new[:20])]
    elif way == 9:
        lines[row:] = [line[: chance.randrange(len(line))]]
    else:
        lines.insert(chance.randrange(len(lines)), line if way == 7 else lines.pop(row))
        del lines[chance.randrange(len(lines))]
    return "".join(lines).encode(errors="backslashreplace")


def places(value, steps=()):
    """The keys that lead to each part of a tree, through only the first items of a list."""
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield (*steps, key)
        if isinstance(value[key], dict | list):
            yield from places(value[key], (*steps, key))


def damaged_tree(tree, chance):
    """A copy of dicts, lists and arrays in which one part is lost, repeated or replaced."""
    steps = [chance.randrange(99) if chance.random() < 0.5 else 0 for _ in range(20)]

    def changed(value, keys):
        copy, key = value.copy(), keys[0]
        if isinstance(value, list) and len(keys) == 1:
            key = (key + steps.pop()) % len(value)
        if keys[1:]:
            copy[key] = changed(value[key], keys[1:])
        elif (way := chance.randrange(8)) == 0:
            del copy[key]
        elif way == 1 and isinstance(value, list):
            copy.insert(key, value[key])
        else:
            copy[key] = other_value(value[key], chance)
        return copy

    return changed(tree, chance.choice(list(places(tree))))


def other_value(value, chance):
    """Mostly of the same type, since those get past the first checks."""
    if chance.random() < 0.7:
        if isinstance(value, np.ndarray) and value.ndim and value.size:
            return damaged_array(value, chance)
        if isinstance(value, int | float):
            return chance.choice([*ODD_NUMBERS, value + 1, value - 1, chance.randrange(30)])
        if isinstance(value, str):
            return chance.choice([*ODD_TEXTS, value.upper(), value[:-1], value * 2])
    return chance.choice(ODD_VALUES)


def damaged_array(array, chance):
    """With another shape or type, or with odd numbers in a cell, along an axis or throughout."""
    way, axis = chance.randrange(10), chance.randrange(array.ndim)
    with np.errstate(all="ignore"):
        if way < 2:
            length = chance.choice([0, 1, 2, 3, array.shape[axis] - 1, array.shape[axis] + 1])
            return array.take(range(length), axis, mode="wrap")
        if way == 2 or array.dtype.kind not in "fiu":
            return chance.choice([array.T, array[None], array[0], array.ravel(), array[::-1]])
        if way == 3:
            return array.astype(chance.choice(["f2", ">f8", "i1", "u8", "?", "c8", "U4", "O"]))
        if way == 4:
            return (array * chance.choice([0, -1, 1e-20, 1e-3, 1e3, 1e7])).astype(array.dtype)
        spot = [chance.choice([slice(None), *[chance.randrange(n)] * 2]) for n in array.shape]
        copy = array.copy()
        copy[tuple(spot)] = np.array(chance.choice(ODD_NUMBERS)).astype(array.dtype)
        return copy


def damaged_json(tree, chance):
    if chance.random() < 0.15:
        return damaged_text(json.dumps(tree, indent=1), chance)
    return json.dumps(damaged_tree(tree, chance)).encode()


def damaged_toml(text, tree, chance):
    """`tree` is what the text holds."""
    if chance.random() < 0.3:
        return damaged_text(text, chance)
    pairs = damaged_tree(tree, chance).items()
    return "".join(f"{json.dumps(key)} = {_toml(value)}\n" for key, value in pairs).encode()


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if value is None:
        return "1979-05-27"  # which JSON has no type for
    return repr(value) if isinstance(value, float) else json.dumps(value)
