"""An animation stack: which curves it has, when its frames are, and what its layers come to."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import FPS_LIMITS
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ..nodes import STILL_FPS, check_frames
from .curves import Curve
from .rig import CHANNELS, ROTATION, SCALE, Rig, from_degrees, to_degrees
from .scene import RATES, Link, Object, Scene

AXES = ("d|X", "d|Y", "d|Z")
ADDITIVE, OVERRIDE = 0, 1  # a layer's BlendMode. The third overrides in part, by its weight
LEAST_BAKED_KEYS = 5
LEAST_BAKED_FPS = 10.0
ON_FRAME = 0.02  # frames

Channel = tuple[Object, int]  # a model, and its translation, rotation or scale

define_notes(
    {
        "fbx_keys_outside": "The take has keys outside its start and end. "
        "They are not measured or changed."
    }
)


def curve_links(node: Object) -> dict[str, Link]:
    """A curve node's curves, by axis."""
    return {link.property: link for link in node.down if link.child.kind == "AnimationCurve"}


class Take:
    """It keeps the curves that it has decoded, so make one for each use."""

    def __init__(self, scene: Scene, stack: Object) -> None:
        self.scene, self.stack, self._curves = scene, stack, dict[Object, Curve]()
        layers = stack.children("AnimationLayer")
        solo = [layer for layer in layers[1:] if layer.properties.number("Solo")]
        # For each layer that plays, from the lowest: the link of each channel to its curve node.
        self.layers: dict[Object, dict[Channel, Link]] = {
            layer: {
                (link.parent, CHANNELS.index(link.property)): link
                for node in layer.children("AnimationCurveNode")
                for link in node.up
                if link.property in CHANNELS
            }
            for layer in (layers[:1] + solo if solo else layers)
            if not layer.properties.number("Mute")
        }

    def curve(self, link: Link | None) -> Curve | None:
        """None if it has no keys."""
        if not link or not link.child.record.find("KeyTime"):
            return None
        if link.child not in self._curves:
            self._curves[link.child] = Curve(link.child.record)
        return curve if len((curve := self._curves[link.child]).times) else None

    def curves(self, channels: Iterable[Channel]) -> Iterable[Curve]:
        for channel in channels:
            for links in self.layers.values():
                if channel in links:
                    yield from filter(
                        None, map(self.curve, curve_links(links[channel].child).values())
                    )

    def curves_of(self, models: Iterable[Object]) -> Iterable[Curve]:
        return self.curves((model, kind) for model in models for kind in range(len(CHANNELS)))

    def moves(self) -> bool:
        """Whether any of its curves varies, of a model or of anything else."""
        nodes = (node for layer in self.layers for node in layer.children("AnimationCurveNode"))
        curves = (self.curve(link) for node in nodes for link in curve_links(node).values())
        return any(curve and curve.varies for curve in curves)


class SampledTake(Take):
    def __init__(self, scene: Scene, stack: Object, rig: Rig) -> None:
        super().__init__(scene, stack)
        self.rig, curves = rig, list(self.curves_of(rig.models))
        first, last = min(c.times[0] for c in curves), max(c.times[-1] for c in curves)
        start = max(stack.properties.number("LocalStart"), first)
        stop = min(stack.properties.number("LocalStop"), last)
        if stop <= start:
            start, stop = first, last
        self.start, self.fps = _frames(curves, start, stop, scene)
        count = round((stop - self.start) / scene.ticks * self.fps) + 1
        check_frames(count, self.fps, max(len(curve.times) for curve in curves), len(rig.models))
        self.times = self.times_of(count, self.fps)
        keys = _densest(curves)
        margin = scene.ticks / self.fps / 2
        outside = np.count_nonzero((keys < start - margin) | (keys > stop + margin))
        self.notes = (Note("fbx_keys_outside"),) if outside >= LEAST_BAKED_KEYS else ()

    def times_of(self, frames: int, fps: float) -> Array:
        return np.round(self.start + np.arange(frames) * (self.scene.ticks / fps))

    @cached_property
    def values(self) -> Array:
        """(3, frames, nodes, 3): translations, angles in degrees, and scales."""
        values = np.repeat(self.rig.defaults, len(self.times), axis=1)
        numbers = {model: k for k, model in enumerate(self.rig.models)}
        for height, (layer, links) in enumerate(self.layers.items()):
            weight = self._weight(layer)
            for (model, kind), link in links.items():
                if (k := numbers.get(model)) is None:
                    continue
                own = self._sample(link.child, self.rig.defaults[kind, 0, k])
                if height:
                    own = _blend(values[kind, :, k], own, weight, layer, kind, self.rig.orders[k])
                elif (weight < 1).any():
                    raise FootslipError(
                        "the lowest animation layer is not at full weight; merge the layers, "
                        "or export with the animation baked"
                    )
                values[kind, :, k] = own
        return values

    def as_blender_plays(self, node: int, kind: int) -> Array:
        """(frames, 3). It takes one layer, every key as linear, and else the model's own value."""
        values = np.tile(self.rig.defaults[kind, 0, node], (len(self.times), 1))
        if link := next(iter(self.layers.values())).get((self.rig.models[node], kind)):
            links = curve_links(link.child)
            for own, axis in zip(values.T, AXES, strict=True):
                if curve := self.curve(links.get(axis)):
                    begun = self.times >= curve.times[0] - ON_FRAME * self.scene.ticks / self.fps
                    own[begun] = curve.straight(self.times[begun])
        return values

    def _sample(self, node: Object, default: Sequence[float]) -> Array:
        """(frames, 3). An axis with no keys has the curve node's value, or else the model's."""
        links, values = curve_links(node), np.empty((len(self.times), 3))
        for k, axis in enumerate(AXES):
            if curve := self.curve(links.get(axis)):
                values[:, k] = curve.sample(self.times, self.scene.ticks)
            else:
                values[:, k] = node.properties.number(axis, default[k])
        return values

    def _weight(self, layer: Object) -> Array:
        """(frames, 1), from 0 to 1."""
        percent = np.full(len(self.times), layer.properties.number("Weight", 100))
        for link in layer.down:
            if link.property == "Weight":
                for curve in filter(None, map(self.curve, curve_links(link.child).values())):
                    percent = curve.sample(self.times, self.scene.ticks)
        return np.clip(percent[:, None] / 100, 0, 1)


def _densest(curves: Sequence[Curve]) -> Array:
    """The key times of the moving curve that has most keys."""
    return max((curve.times for curve in curves if curve.varies), key=len, default=np.empty(0))


def _frames(
    curves: Sequence[Curve], start: float, stop: float, scene: Scene
) -> tuple[float, float]:
    """The first frame's time and the rate: the file's, unless keys are baked between its frames."""
    stated = scene.fps or STILL_FPS
    times = _densest(curves)
    times = np.unique(times[(times >= start) & (times <= stop)])
    if len(times) < LEAST_BAKED_KEYS:
        return start, stated
    frames = (times - start) / scene.ticks * stated
    if scene.fps and np.mean(np.abs(frames - frames.round()) < ON_FRAME) > 0.9:
        return start, stated
    gaps = np.diff(times)
    usual = gaps[np.abs(gaps / np.sort(gaps)[len(gaps) // 2] - 1) < ON_FRAME]
    fps = float(scene.ticks / usual.mean())
    if len(usual) < 0.6 * len(gaps) or not LEAST_BAKED_FPS * 0.999 <= fps <= FPS_LIMITS[1]:
        return start, stated
    fps = next((r for r in (stated, round(fps), *RATES.values()) if abs(r / fps - 1) < 1e-4), fps)
    step, key = scene.ticks / fps, times[np.argmax(gaps == usual[0])]
    return key - np.floor((key - start) / step + ON_FRAME) * step, float(fps)


def _blend(
    below: Array, own: Array, weight: Array, layer: Object, kind: int, order: tuple[int, ...]
) -> Array:
    """A layer's (frames, 3) values, on top of those of the layers below it."""
    mode = layer.properties.number("BlendMode")
    if mode == OVERRIDE:
        return np.where(weight > 0, own, below)
    kept = 1.0 if mode == ADDITIVE else 1 - weight
    if kind == ROTATION and not layer.properties.number("RotationAccumulationMode"):
        low, high = from_degrees(below, order), from_degrees(own, order)
        high = rot.multiply(low, high) if mode == ADDITIVE else high
        return to_degrees(rot.towards(low, high, weight[:, 0]), order, below[0])
    if kind == SCALE and not layer.properties.number("ScaleAccumulationMode"):
        sign = np.sign(below * own if mode == ADDITIVE else own)
        return sign * np.abs(below) ** kept * np.abs(own) ** weight
    return below * kept + own * weight
