"""Put new motion into a take's curves."""

from collections.abc import Collection

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ..nodes import ROUNDING, NodeTree, Tracks
from .curves import key_records
from .editor import Editor, property_record
from .records import NewRecord
from .rig import CHANNELS, ROTATION, SCALE, TRANSLATION, Rig
from .scene import Link, Object
from .takes import AXES, Channel, SampledTake, curve_links

KEY_VERSION = 4008
SAME_SHARE = 1e-5  # of the skeleton's size: a smaller move is rounding
SAME_VALUES = (1e-3, 1e-2, 1e-4)  # of a translation, an angle in degrees and a scale

define_notes(
    {
        "fbx_layers_merged": "In {take}, the changed channels' layers were merged into the lowest.",
        "fbx_not_retimed": "In {take}, curves that are not the skeleton's kept their old timing.",
    }
)


def key_take(editor: Editor, take: SampledTake, tracks: Tracks, size: float) -> list[Note]:
    """`size` is the skeleton's, in the file's units."""
    rig, new, times, values = take.rig, tracks.transforms, take.times, take.values.copy()
    if tracks.retimed:
        times = take.times_of(len(new), tracks.fps)
        values = np.repeat(values[:, :1], len(new), axis=1)
        editor.set_span(take.stack, int(times[0]), int(times[-1]))
    keyed = np.zeros((len(CHANNELS), len(rig.models)), bool)
    places, shifts = rig.translations(values, new)
    # Under a pivot or an uneven scale, a turn needs a translation too.
    keyed[TRANSLATION], keyed[ROTATION] = tracks.moved | (shifts > SAME_SHARE * size), tracks.turned
    values[TRANSLATION][:, keyed[TRANSLATION]] = places[:, keyed[TRANSLATION]]
    for k in np.flatnonzero(tracks.turned):
        values[ROTATION, :, k] = rig.angles(k, new.rotations[:, k], values[ROTATION, 0, k])

    for k in range(len(rig.models)) if tracks.retimed else _limbs(rig.tree, keyed.any(axis=0)):
        for kind in (TRANSLATION, ROTATION, SCALE):
            if tracks.retimed:
                keyed[kind, k] |= any(take.curves([(rig.models[k], kind)]))
            else:
                gap = np.abs(values[kind, :, k] - take.as_blender_plays(k, kind)).max()
                keyed[kind, k] |= gap > SAME_VALUES[kind]
    channels = [((rig.models[k], kind), values[kind, :, k]) for k, kind in np.argwhere(keyed.T)]
    for channel, own in channels:
        key_channel(editor, take, channel, times, own, tracks.retimed)

    notes, upper = [], list(take.layers.values())[1:]
    if any(channel in links for links in upper for channel, _ in channels):
        notes.append(Note("fbx_layers_merged", take=take.stack.name))
    if tracks.retimed and _animates_others(take):
        notes.append(Note("fbx_not_retimed", take=take.stack.name))
    return notes


def add_take(editor: Editor, rig: Rig, tracks: Tracks, keyed: Collection[Channel]) -> int:
    """Key every joint, and the channels that other takes have `keyed`. Returns when it ends."""
    new = tracks.transforms
    times = np.round(np.arange(len(new)) * (editor.scene.ticks / tracks.fps))
    layer = editor.add_take(tracks.name, stop := int(times[-1]))
    values = np.repeat(rig.defaults, len(new), axis=1)
    values[TRANSLATION][:, tracks.moved] = rig.translations(values, new)[0][:, tracks.moved]
    for k, model in enumerate(rig.models):
        if tracks.turned[k]:
            values[ROTATION, :, k] = rig.angles(k, new.rotations[:, k], values[ROTATION, 0, k])
        for kind, own in enumerate(values[:, :, k]):
            if (model, kind) in keyed or (kind != SCALE and tracks.turned[k]):
                node = _new_node(editor, layer, (model, kind), own[0])
                rows = (
                    [0, -1]
                    if len(own) > 2 and np.ptp(own, axis=0).max() < ROUNDING
                    else slice(None)
                )
                for axis, column in zip(AXES, own[rows].T, strict=True):
                    _new_curve(
                        editor, node, axis, column[0], key_records(times[rows], column, None)
                    )
    return stop


def _limbs(tree: NodeTree, changed: Array) -> list[int]:
    """The changed nodes, those above them, and those below the lowest, such as toes.

    Their other channels are baked too, wherever Blender would play them wrongly.
    """
    above = {-1}
    for k in reversed(range(len(changed))):
        if changed[k] or k in above:
            above.add(tree.parents[k])
    below = set(np.flatnonzero(changed).tolist()) - above
    for k, parent in enumerate(tree.parents):
        if parent in below:
            below.add(k)
    return sorted((above | below) - {-1})


def _animates_others(take: SampledTake) -> bool:
    models = set(take.rig.models)
    return any(
        curve.varies
        for layer in take.layers
        for node in layer.children("AnimationCurveNode")
        if not any(link.parent in models and link.property in CHANNELS for link in node.up)
        for curve in filter(None, map(take.curve, curve_links(node).values()))
    )


def key_channel(
    editor: Editor, take: SampledTake, channel: Channel, times: Array, values: Array, whole: bool
) -> None:
    """Key the lowest layer. Keys outside these times stay, unless the `whole` curve is new."""
    base, node, olds = next(iter(take.layers)), None, dict[str, Link]()
    for layer, links in take.layers.items():
        if (link := links.get(channel)) or layer is base:
            if len(editor.owners(layer)) > 1:
                raise _shared(take)
            if link and layer is base:
                olds = curve_links(link.child)
                node = link.child if len(editor.live(link.child.up)) == 2 else None
            if link and link.child is not node:
                _release(editor, take, link, layer)
    number = node.id if node else _new_node(editor, base.id, channel, values[0])
    for axis, own in zip(AXES, values.T, strict=True):
        old = olds.get(axis)
        keys = key_records(times, own, None if whole else take.curve(old))
        if node and old and len(editor.live(old.child.up)) == 1:
            for record in keys:
                editor.edits.put(old.child.record, record)
            continue
        if node and old:
            editor.cut(old)
        _new_curve(editor, number, axis, own[0], keys)


def _release(editor: Editor, take: SampledTake, link: Link, layer: Object) -> None:
    """Stop a curve node from driving this channel in this layer, and leave its other uses."""
    layers = editor.owners(link.child)
    if len(editor.live(link.child.up)) - len(layers) == 1:
        for each in layers:
            if each.parent is layer:
                editor.cut(each)
    elif len(layers) == 1:
        editor.cut(link)
    else:
        raise _shared(take)


def _shared(take: SampledTake) -> FootslipError:
    return FootslipError(
        f"the take {take.stack.name} shares a layer's animation with another, which would change "
        "too; export the takes to separate files"
    )


def _new_curve(editor: Editor, node: int, axis: str, default: float, keys: list[NewRecord]) -> None:
    head = [NewRecord("Default", float(default)), NewRecord("KeyVer", np.int32(KEY_VERSION))]
    editor.connect(editor.create("AnimationCurve", "", head + keys), node, axis)


def _new_node(editor: Editor, layer: int, channel: Channel, values: Array) -> int:
    model, kind = channel
    defaults = [
        property_record(axis, "Number", "", "A", float(value))
        for axis, value in zip(AXES, values, strict=True)
    ]
    table = NewRecord("Properties70", children=defaults)
    number = editor.create("AnimationCurveNode", "TRS"[kind], [table])
    editor.connect(number, layer)
    editor.connect(number, model.id, CHANNELS[kind])
    return number
