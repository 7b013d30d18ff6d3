"""Edits to a scene's objects and connections, which keep its counts and its list of takes true."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from .records import CLASS_MARK, Edits, NewRecord, Record
from .scene import CUSTOM_MODE, RATES, Link, Object, Properties, Scene

# The kind of object that each of these belongs to, and without which it is removed.
OWNERS = {
    "AnimationLayer": "AnimationStack",
    "AnimationCurveNode": "AnimationLayer",
    "AnimationCurve": "AnimationCurveNode",
}


def property_record(name: str, kind: str, label: str, flags: str, value: Any) -> NewRecord:
    return NewRecord("P", name, kind, label, flags, value)


class Editor:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.edits, self._counts = scene, Edits(), Counter[str]()
        self._ids = (k for k in itertools.count(1_000_000) if k not in scene.objects)
        self._objects, self._connections = map(scene.root.need, ("Objects", "Connections"))

    def live(self, links: Iterable[Link]) -> list[Link]:
        """Those that have not been cut."""
        return [link for link in links if link.record not in self.edits.replaced]

    def owners(self, each: Object) -> list[Link]:
        return [link for link in self.live(each.up) if link.parent.kind == OWNERS.get(each.kind)]

    def create(self, kind: str, name: str, children: Iterable[Record]) -> int:
        """Returns the new object's id."""
        number, label = next(self._ids), name + CLASS_MARK + kind.replace("Animation", "Anim")
        self.edits.add(self._objects, NewRecord(kind, number, label, "", children=children))
        self._counts[kind] += 1
        return number

    def connect(self, child: int, parent: int, *name: str) -> None:
        """To the parent, or to its named property."""
        record = NewRecord("C", "OP" if name else "OO", child, parent, *name)
        self.edits.add(self._connections, record)

    def cut(self, link: Link) -> None:
        owned = link in self.owners(link.child)
        self.edits.replaced[link.record] = None
        if owned and not self.owners(link.child):
            self.remove(link.child)

    def remove(self, each: Object) -> None:
        self.edits.replaced[each.record] = None
        self._counts[each.kind] -= 1
        self.edits.replaced |= dict.fromkeys(link.record for link in each.up)
        for link in each.down:
            self.cut(link)

    def set_properties(self, owner: Record, records: Sequence[NewRecord]) -> None:
        if not (table := owner.find("Properties70")):
            self.edits.add(owner, NewRecord("Properties70", children=records))
            return
        olds = Properties(owner).records
        for record in records:
            if old := olds.get(record.values()[0]):
                self.edits.replaced[old] = record
            else:
                self.edits.add(table, record)

    def set_span(self, stack: Object, start: int, stop: int) -> None:
        for name in ("Local", "Reference"):
            for take in self._listed(stack):
                self.edits.put(take, NewRecord(f"{name}Time", start, stop))
        self.set_properties(stack.record, _spans(("Local", "Reference"), start, stop))

    def add_take(self, name: str, stop: int) -> int:
        """One that starts at zero. Returns the id of its only layer."""
        spans = NewRecord("Properties70", children=_spans(("Local", "Reference"), 0, stop))
        weight = NewRecord(
            "Properties70", children=[property_record("Weight", "Number", "", "A", 100.0)]
        )
        stack = self.create("AnimationStack", name, [spans])
        self.connect(layer := self.create("AnimationLayer", "BaseLayer", [weight]), stack)
        if takes := self.scene.root.find("Takes"):
            times = [NewRecord(f"{kind}Time", 0, stop) for kind in ("Local", "Reference")]
            file = NewRecord("FileName", f"{name.replace(' ', '_')}.tak")
            self.edits.add(takes, NewRecord("Take", name, children=[file, *times]))
        return layer

    def set_timeline(self, fps: float, start: int, stop: int) -> None:
        mode = next((mode for mode, rate in RATES.items() if rate == fps), CUSTOM_MODE)
        records = [
            property_record("TimeMode", "enum", "", "", np.int32(mode)),
            property_record("CustomFrameRate", "double", "Number", "", float(fps)),
        ]
        if settings := self.scene.root.find("GlobalSettings"):
            self.set_properties(settings, records + _spans(("TimeSpan",), start, stop))

    def remove_takes(self, stacks: Sequence[Object], current: str) -> None:
        """If the file's current take is among them, the one named `current` takes its place."""
        names = {stack.name for stack in stacks} - {current}
        for stack in stacks:
            self.remove(stack)
            self.edits.replaced |= dict.fromkeys(self._listed(stack) if stack.name in names else ())
        self.set_current(current, names)

    def set_current(self, name: str, instead: Collection[str]) -> None:
        """Have the file open with this take, if it opened with one of those others."""
        root = self.scene.root
        if root.value_of("Takes", "Current") in instead:
            self.edits.put(root.need("Takes"), NewRecord("Current", name))
        active = Properties(root.find("Documents", "Document")).records.get("ActiveAnimStackName")
        if active and active.values()[-1] in instead:
            record = property_record("ActiveAnimStackName", "KString", "", "", name)
            self.edits.replaced[active] = record

    def _listed(self, stack: Object) -> list[Record]:
        """Its entry in the file's list of takes."""
        takes = self.scene.root.find("Takes")
        return [t for t in takes.all("Take") if stack.name in t.values()] if takes else []

    def finish(self) -> Edits:
        """With the numbers of objects in Definitions brought up to date."""
        if definitions := self.scene.root.find("Definitions"):
            self._recount(definitions, self._counts.total())
            for kind, more in self._counts.items():
                if record := self.scene.definitions.get(kind):
                    self._recount(record, more)
                elif more > 0:
                    count = NewRecord("Count", np.int32(more))
                    self.edits.add(definitions, NewRecord("ObjectType", kind, children=[count]))
        return self.edits

    def _recount(self, record: Record, more: int) -> None:
        if more and isinstance(count := record.value_of("Count"), int):
            self.edits.put(
                record, NewRecord("Count", np.int32(min(max(count + more, 0), 2**31 - 1)))
            )


def _spans(names: Sequence[str], start: int, stop: int) -> list[NewRecord]:
    return [
        property_record(name + end, "KTime", "Time", "", time)
        for name in names
        for end, time in (("Start", start), ("Stop", stop))
    ]
