"""An FBX that Blender's importer plays as it was meant to be played.

That importer reads only binary files, takes every key for a linear one, plays one layer of a take,
ignores where the take starts and ends, and has every bone take on its parent's scale.
"""

import base64
import binascii
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...motion.rotations import Array
from ..motion_file import read_bytes
from .binary import LENGTH, MAGIC, WIDE_VERSION, BinaryDocument
from .curves import key_records
from .editor import Editor
from .keying import key_channel
from .records import CLASS_MARK, Edits, NewRecord, Record, damaged
from .rig import CHANNELS, SCALE
from .scene import Object, Scene
from .skeleton import find_rig
from .takes import SampledTake, Take, curve_links
from .text import ARRAY, TextDocument, TextRecord

# ASCII does not say of what type a number is. These are the ones that are not 64-bit floats.
ARRAY_TYPES: dict[str, type] = {"KeyTime": np.int64} | dict.fromkeys(
    ("KeyValueFloat", "KeyAttrDataFloat"), np.float32
)
WHOLE_ARRAYS = ("Index", "Indexes", "Edges", "Materials", "Smoothing", "Flags", "RefCount")
PROPERTY_TYPES: dict[str, type] = dict.fromkeys(("ktime", "ulonglong"), int) | dict.fromkeys(
    ("int", "integer", "short", "bool", "enum", "visibility inheritance"), np.int32
)


def make_importable(path: Path) -> None:
    """Rewrite a draft as binary, with each take keyed on its own frames and in one layer."""
    data = read_bytes(path)
    document = BinaryDocument(data if data[:7] == MAGIC[:7] else _as_binary(TextDocument(data)))
    scene = Scene(document)
    rig, editor = find_rig(scene), Editor(scene)
    scales = rig.inherited_scales(rig.defaults[SCALE])[0]
    for k in np.flatnonzero((scales != rig.defaults[SCALE, 0]).any(axis=1)):
        record = NewRecord("P", CHANNELS[SCALE], CHANNELS[SCALE], "", "A", *scales[k].tolist())
        editor.set_properties(rig.models[k].record, [record])
    for stack in scene.all("AnimationStack"):
        if any(Take(scene, stack).curves_of(rig.models)):
            _bake(editor, SampledTake(scene, stack, rig))
    path.write_bytes(document.encode(editor.finish()))


def _bake(editor: Editor, take: SampledTake) -> None:
    numbers = {model: k for k, model in enumerate(take.rig.models)}
    channels = {each: None for links in take.layers.values() for each in links}
    values = take.values.copy()
    values[SCALE] = take.rig.inherited_scales(values[SCALE])
    for k in np.flatnonzero((values[SCALE] != take.values[SCALE]).any(axis=(0, 2))):
        channels[take.rig.models[k], SCALE] = None
    for model, kind in (each for each in channels if each[0] in numbers):
        own = values[kind, :, numbers[model]]
        key_channel(editor, take, (model, kind), take.times, own, whole=True)
    for node in _other_nodes(take):
        for link in curve_links(node).values():
            if curve := take.curve(link):
                values = curve.sample(take.times, take.scene.ticks)
                for record in key_records(take.times, values, None):
                    editor.edits.put(link.child.record, record)


def _other_nodes(take: SampledTake) -> Iterator[Object]:
    """The curve nodes of props, blend shapes and all else that does not place the skeleton."""
    models = set(take.rig.models)
    for layer, links in take.layers.items():
        own = {link.child for (model, _), link in links.items() if model in models}
        yield from (node for node in layer.children("AnimationCurveNode") if node not in own)


def _as_binary(text: TextDocument) -> bytes:
    last_record = bytes(25 if text.version >= WIDE_VERSION else 13)
    empty, edits = BinaryDocument(MAGIC + LENGTH.pack(text.version) + last_record), Edits()
    try:
        for record in text.root.children:
            edits.add(empty.root, _typed(record, text.root))
    except (OverflowError, binascii.Error):
        raise damaged("a number or an embedded file cannot be read") from None
    return bytes(empty.encode(edits))


def _typed(record: Record, parent: Record) -> NewRecord:
    assert isinstance(record, TextRecord)
    is_array = ARRAY.fullmatch(record.stored)
    values: list[Any] = [_array(record)] if is_array else list(record.values())
    if record.name == "P":
        kind = PROPERTY_TYPES.get(record.typed(str, str)[1].lower(), float)
        values = [each if isinstance(each, str) else kind(each) for each in values]
    elif record.name == "Content":
        values = [b"".join(base64.b64decode(str(part)) for part in values)]
    elif parent.name == "Objects" and len(values) > 1:
        values[1] = CLASS_MARK.join(reversed(str(values[1]).split("::", 1)))
    return NewRecord(record.name, *values, children=(_typed(c, record) for c in record.children))


def _array(record: Record) -> Array:
    values = record.array(record.stored_size())
    if record.name.endswith(WHOLE_ARRAYS):
        return values.astype(np.int64).astype(np.int32)
    return values.astype(ARRAY_TYPES.get(record.name, np.float64))
