"""A copy of a document that is being changed, and the one buffer that its data is packed into.

Extensions refer to accessors and buffer views by number, so none that is in use gets another.
New ones take the numbers of those that the change has left unused.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ...errors import FootslipError
from ...files import Json
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ...words import short_list
from ..motion_file import MAX_BYTES
from .accessors import FLOAT, WIDTHS, read_accessor
from .document import Document, item, write_document
from .uris import decoded, image_type, named_file, read_image, uri_from

_TYPES = {width: name for name, width in WIDTHS.items()}
_EMPTY_ACCESSOR = {"componentType": FLOAT, "count": 1, "type": "SCALAR"}

define_notes(
    {
        "files_embedded": lambda names: f"The output has {short_list(names)} inside it.",
        "images_linked": lambda names: (
            f"The output refers to {short_list(names)} in the input's place, without a copy."
        ),
    }
)


class Draft:
    """Its lists are its own. Their items are the document's, and are replaced and never changed."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.json = {k: list(v) if type(v) is list else v for k, v in document.json.items()}
        self._arrays: dict[int, Array] = {}  # by the numbers that `add` gave them
        self._heirs: dict[int, int] = {}  # those numbers, by the accessors that they replace
        self._first = len(self.json.setdefault("accessors", []))
        self._data: dict[int, bytes] = {}  # of the new views
        self._spare_views: list[int] = []
        self.json.setdefault("bufferViews", [])

    def add(self, values: Array, replaces: int = -1) -> int:
        """An accessor for (count, width) values. In a sampler, `write` may renumber it."""
        self._heirs[replaces] = number = self._first + len(self._arrays)
        self._arrays[number] = np.ascontiguousarray(values, "<f4")
        return number

    def keep_animations(self, kept: list[int]) -> None:
        """Leave out the others. The keys of these are stored anew, in the room that this makes."""
        animations = [self.json["animations"][index] for index in kept]
        old = sorted(_sampled(animations) - self._arrays.keys())
        numbers = {index: self.add(read_accessor(self.document, index)) for index in old}
        self.json["animations"] = [_renumbered(animation, numbers) for animation in animations]
        self._heirs.clear()

    def write(self, path: Path) -> tuple[Note, ...]:
        self._place_arrays()
        notes = self._carry_files(path)
        views = self.json["bufferViews"]
        _drop_last(views, self._spare_views)
        self._data |= dict.fromkeys(self._spare_views, bytes(4))
        binary = self._packed()
        lists = ("accessors", "bufferViews", "buffers", "animations")
        tree = {key: value for key, value in self.json.items() if value or key not in lists}
        write_document(tree, binary, path, self.document.other_chunks)
        return notes

    def _place_arrays(self) -> None:
        accessors, animations = self.json["accessors"], self.json.get("animations", [])
        unused = _sampled(self.document.json.get("animations", ())) - _sampled(animations)
        unused.difference_update(_geometry(self.json))
        views = _views(item(self.json, "accessors", index) for index in unused)
        views -= _views(each for index, each in enumerate(accessors) if index not in unused)
        views -= _views(self.json.get("images", ()))
        self._spare_views = sorted(views & {*range(len(self.json["bufferViews"]))}, reverse=True)
        numbers = {heir: index for index, heir in self._heirs.items() if index in unused}
        spare = sorted(unused.difference(numbers.values()), reverse=True)
        for number, values in self._arrays.items():
            accessor: Json = {
                "bufferView": self._add_view(values.tobytes()),
                "componentType": FLOAT,
            }
            accessor |= {"count": len(values), "type": _TYPES[values.shape[1]]}
            if values.shape[1] == 1:  # key times must state their range
                accessor |= {"min": [float(values.min())], "max": [float(values.max())]}
            numbers[number] = _put(
                accessors, [numbers[number]] if number in numbers else spare, accessor
            )
        _drop_last(accessors, spare)
        for index in spare:
            accessors[index] = _EMPTY_ACCESSOR
        animations[:] = [_renumbered(animation, numbers) for animation in animations]

    def _add_view(self, data: bytes) -> int:
        index = _put(self.json["bufferViews"], self._spare_views, {})
        self._data[index] = data
        return index

    def _carry_files(self, path: Path) -> tuple[Note, ...]:
        """See that the output has the input's images, or finds them."""
        source, images, left = self.document.path, self.json.get("images", []), MAX_BYTES
        uris = [buffer.get("uri", "data:") for buffer in self.json.get("buffers", ())]
        embedded, linked = [uri for uri in uris if not uri.startswith("data:")], list[str]()
        beside = path.suffix.lower() == ".gltf" and path.parent.resolve() == source.parent.resolve()
        packs = self.document.binary is None and path.suffix.lower() != ".gltf"
        for index, image in enumerate(() if beside else images):
            uri, data = image.get("uri", ""), None
            if uri.startswith("data:"):
                data = decoded(uri) if packs else None
            elif uri and (file := named_file(uri, source)):
                data = read_image(file, source)
                (embedded if data else linked).append(uri)
                images[index] = image | {"uri": uri_from(path.parent, file)}
            if data and (kind := image_type(data)):
                if (left := left - len(data)) < 0:
                    raise FootslipError(f"its images are over the limit of {MAX_BYTES / 1e9:g} GB")
                inside = {"bufferView": self._add_view(data), "mimeType": kind}
                images[index] = without(image, "uri") | inside
        lists = {"files_embedded": embedded, "images_linked": linked}
        return tuple(Note(code, names=names) for code, names in lists.items() if names)

    def _packed(self) -> bytes:
        """The bytes that views still use, in their old order, and then the new views' bytes."""
        document, views, old = self.document, self.json["bufferViews"], self.json.get("buffers", [])
        empty = [index for index, data in enumerate(document.buffers) if data is None]
        numbers, spans = {index: number for number, index in enumerate(empty, 1)}, []
        for index, view in enumerate(views):
            for span in () if index in self._data else _copied_spans(views, index, view):
                if document.stored(span) is None:
                    span["buffer"] = numbers[span["buffer"]]
                else:
                    spans.append(span)
        binary = _gathered(spans, document)
        for index, data in self._data.items():
            binary += bytes(-len(binary) % 4)
            views[index] = {"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)}
            binary += data
        first: Json = next((each for index, each in enumerate(old) if index not in numbers), {})
        first = without(first, "uri") | {"byteLength": len(binary)}
        self.json["buffers"] = [first, *(old[index] for index in empty)] if binary else []
        return bytes(binary)


def _copied_spans(views: list[Json], index: int, view: Json) -> list[Json]:
    """Replace the view by a copy. Returns it, and the parts of buffers that its extensions name."""
    views[index] = view = dict(view)
    if "extensions" not in view:
        return [view]
    view["extensions"] = {name: dict(each) for name, each in view["extensions"].items()}
    return [view, *(each for each in view["extensions"].values() if "buffer" in each)]


def _gathered(spans: list[Json], document: Document) -> bytearray:
    """The bytes of these spans, which are pointed at them. Their overlaps and alignment stay."""
    binary, buffer, end, shift = bytearray(), -1, 0, 0
    for span in sorted(spans, key=lambda span: (span["buffer"], span.get("byteOffset", 0))):
        start = span.get("byteOffset", 0)
        if span["buffer"] != buffer or start > end:
            binary += bytes((start - len(binary)) % 4)
            buffer, end, shift = span["buffer"], start, len(binary) - start
        if (stop := start + span["byteLength"]) > end:
            binary += (document.buffers[buffer] or b"")[end:stop]
            end = stop
        span["buffer"] = 0
        if shift:
            span["byteOffset"] = start + shift
    return binary


def _sampled(animations: Iterable[Json]) -> set[int]:
    samplers = [sampler for animation in animations for sampler in animation["samplers"]]
    return {each["input"] for each in samplers} | {each["output"] for each in samplers}


def _renumbered(animation: Json, numbers: dict[int, int]) -> Json:
    samplers = [
        each | {key: numbers.get(each[key], each[key]) for key in ("input", "output")}
        if each["input"] in numbers or each["output"] in numbers
        else each
        for each in animation["samplers"]
    ]
    return animation | {"samplers": samplers}


def _geometry(tree: Json) -> Iterator[int | None]:
    """The accessors of meshes, skins and instances, which an optimiser may share with a clip."""
    for mesh in tree.get("meshes", ()):
        for part in mesh.get("primitives", ()):
            yield part.get("indices")
            for attributes in (part.get("attributes", {}), *part.get("targets", ())):
                yield from attributes.values()
    yield from (skin.get("inverseBindMatrices") for skin in tree.get("skins", ()))
    for node in tree.get("nodes", ()):
        instances = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {})
        yield from instances.get("attributes", {}).values()


def _views(owners: Iterable[Json]) -> set[int]:
    """Those that these accessors or images use."""
    parts = list(owners)
    parts += [
        each["sparse"][key] for each in parts if "sparse" in each for key in ("indices", "values")
    ]
    return {part["bufferView"] for part in parts if "bufferView" in part}


def _put(items: list[Json], spare: list[int], new: Json) -> int:
    """In the lowest of the `spare` places, which are in falling order, or else at the end."""
    index = spare.pop() if spare else len(items)
    items[index : index + 1] = [new]
    return index


def _drop_last(items: list[Json], spare: list[int]) -> None:
    """Remove the spare places that nothing in use comes after."""
    count = next((k for k, index in enumerate(spare) if index != len(items) - 1 - k), len(spare))
    del items[len(items) - count :], spare[:count]


def without(owner: Json, key: str) -> Json:
    return {name: value for name, value in owner.items() if name != key}
