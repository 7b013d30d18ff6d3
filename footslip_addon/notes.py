"""What a result has to say about itself: a code, and the figures that go with it.

Callers decide by the code. Only what shows a note to the user makes a sentence of it, with `str`.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .words import counted, short_list


class Note:
    """It equals only itself and its copies, so that one which clips share can be said once."""

    def __init__(self, code: str, /, **figures: Any) -> None:
        self.code, self.figures = code, figures
        self._wording, self._identity = _WORDING[code], os.urandom(8)

    def __str__(self) -> str:
        if isinstance(self._wording, str):
            return self._wording.format(**self.figures)
        return self._wording(**self.figures)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Note) and other._identity == self._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __getstate__(self) -> dict[str, Any]:
        """With its sentence, since another process may not have imported the code's format."""
        return vars(self) | {"_wording": str(self).replace("{", "{{").replace("}", "}}")}

    def __repr__(self) -> str:
        return f"Note({self.code!r}, **{self.figures})"


def define_notes(wording: Mapping[str, str | Callable[..., str]]) -> None:
    """Add the wording of codes that only one format uses."""
    _WORDING.update(wording)


def with_notes(summary: str, notes: Iterable[Note]) -> str:
    return " ".join([summary, *map(str, notes)])


def _released(steps: list[tuple[str, float]], of: int) -> str:
    where = short_list([f"{foot} at {frame:.0f}" for foot, frame in steps])
    return (
        f"Released {len(steps)} of {counted(of, 'step')}, in whole or part, because holding them "
        f"would distort the pose: {where}."
    )


def _partly_in_place(spans: list[tuple[float, float]]) -> str:
    where = short_list([f"{first:.0f} to {last:.0f}" for first, last in spans])
    return f"It walks on the spot on frames {where}, which are not cleaned or counted."


def _keys_missed(keys: list[tuple[str, float, float, str]]) -> str:
    where = [
        f"{joint} at {frame:g}f by " + (f"{miss:.0f} mm" if unit == "mm" else f"{miss:.1f}°")
        for joint, frame, miss, unit in keys
    ]
    return f"To keep the feet planted, the keys are missed for {short_list(where)}."


def _frames(spans: list[tuple[float, float]]) -> str:
    where = short_list([f"{a:.0f}" if a == b else f"{a:.0f} to {b:.0f}" for a, b in spans])
    return f"frame {where}" if len(spans) == 1 and len(set(spans[0])) == 1 else f"frames {where}"


def _on_frames(text: str) -> Callable[..., str]:
    return lambda spans, **figures: text.format(frames=_frames(spans), **figures)


def _touches(text: str) -> Callable[..., str]:
    def worded(touches: list[tuple[str, float]]) -> str:
        return text.format(where=short_list([f"the {part} at {at:.0f}" for part, at in touches]))

    return worded


def _joined(seams: list[float], dropped: float) -> str:
    return f"joined at {', '.join(f'{seam:.2f}' for seam in seams)} s, dropping {dropped:.2f} s"


def _foot_off_goal(foot: str, mm: float, frame: float, cause: Note | None) -> str:
    miss = f"up to {mm:.0f} mm from where it should be, on frame {frame:.0f}"
    part = foot if foot.endswith("hand") else f"{foot} foot"
    return f"The rig keeps the {part} {miss}" + (f": {cause}." if cause else ".")


STRETCH_NEEDS = "leg bones that are not connected, have location keys, and only their action moves"
_WHY_SKIPPED = {
    "no_slip": "no step slips",
    "no_steps": "no steps were found",
    "no_strength": "the strength is 0",
    "no_improvement": "no cleanup was found that slips less",
    "in_place_already": "it is on the spot already",
    "walks_in_place": "it walks on the spot, and planted feet would only shuffle. "
    "The root method gives it root motion, and in-place cleans it where it is",
}
# Lengths are in metres and times in seconds, unless a figure's name says otherwise.
_WORDING: dict[str, str | Callable[..., str]] = {
    # Files
    "gaps_filled": lambda joints, spans: (
        f"Filled in the missing values of {short_list(joints, 8)} on {_frames(spans)}."
    ),
    "left_at_rest": lambda joints, spans: (
        f"Left {short_list(joints, 8)} at rest, for lack of any value on {_frames(spans)}."
    ),
    "frame_count": "The header says {declared} frames; the file has {found}, and all are used.",
    "several_roots": "The file has several roots, and only the legs under {root} are used.",
    "unit_unknown": "No usual unit fits, so legs are taken to be {leg} m.",
    "unit_doubtful": "The unit is taken to be {unit} (legs of {leg:.2f} m), "
    "but may be {other} (legs of {other_leg:.2f} m); see units.",
    "unit_overruled": "By the file's own unit its legs are {stated:.3g} m long, "
    "so they are taken to be {leg:.2f} m; see units.",
    "up_doubtful": "{up} is taken to point up, but it may be {other}; see up.",
    "up_contradicted": "{given} was given as up, but the body stands along {up}; see up.",
    "no_animation": "The file has no animation, so this is its rest pose.",
    "skin_unread": "The soles are found without the mesh, which cannot be read: {cause}.",
    "skeleton_only": "A mesh cannot follow a new rest pose, so only the skeleton is written.",
    "channels_added": lambda kind, joints: f"Added {kind} channels to {', '.join(joints)}.",
    # Cleanup
    **{code: f"Left as it was: {reason}." for code, reason in _WHY_SKIPPED.items()},
    "released": _released,
    "try_root_method": "The root method can correct a speed that is far out.",
    "partly_in_place": _partly_in_place,
    "visible_stretch": "Viewers who expect it can see a stretch of over {percent}%.",
    "ground_speed": "It is on the spot, and matches a ground speed of {speed:.3g} m/s.",
    "given_travel": "It was on the spot, and was first given the {speed:.3g} m/s of its steps.",
    "loop_opened": "The ground differs at its two ends, so it no longer ends in its first pose.",
    "no_cycle": "It is not a walk or run throughout, so Analyze measures it against a still floor.",
    "glitches_mended": _on_frames("Mended a glitch on {frames}."),
    "steadied": "Steadied the hips and legs, which had about {mm:.0f} mm of noise at the feet.",
    "root_recovered": "Moved the root by up to {mm:.0f} mm, to keep it over the planted feet.",
    "taken_along": "Moved the body along with the ground mesh, which was leaving it behind.",
    "steps_moved": "Moved the steps and the body by up to {mm:.0f} mm, to fit the ground mesh.",
    "levelled": "Levelled the clip, which was tilted by {degrees:.1f}°.",
    "lowered": "Lowered it by {mm:.0f} mm onto the floor.",
    "raised": "Raised it by {mm:.0f} mm onto the floor.",
    "steps_lost": "Analyze shows {mm:.1f} mm, since it finds the contacts afresh, "
    "and a foot that still slides may no longer count as one.",
    "travels": "It now travels at {speed:.3g} m/s.",
    "hands_on_the_spot": "It crawls on the spot, so its hands are not held. "
    "The root method gives it root motion, and in-place cleans it where it is.",
    "laid_on_mesh": "Moved the body by up to {mm:.0f} mm, to lay it on the ground mesh.",
    "root_over_hands": "Moved the root by up to {mm:.0f} mm, to keep it over the planted hands.",
    "touch_spared": _touches("Nothing is held where that would sink or drag {where}."),
    "touch_harmed": _touches("The cleanup sinks or drags {where} more than before."),
    # Doubts about a measured figure
    "hand_slides": _on_frames("A hand slides on the floor on {frames}, uncounted."),
    "no_foot_down": _on_frames("No foot is planted on {frames}, though the body is not in flight."),
    "slides_between_contacts": _on_frames("A foot slides on the floor on {frames}, uncounted."),
    "heavy_noise": "Noise of about {mm:.0f} mm at the feet makes the contacts uncertain.",
    "not_counted": _on_frames("Slip on {frames} is not counted."),
    "glitch": _on_frames("The hips or a leg jump away and back on {frames}."),
    "two_grounds": _on_frames("A foot is planted beside the moving ground mesh on {frames}."),
    "under_ground": _on_frames("The feet are up to {mm:.0f} mm under the ground on {frames}."),
    "step_too_high": _on_frames(
        "The ground mesh rises or drops {mm:.0f} mm in one step on {frames}, too far for a leg."
    ),
    # The parts of an edit's summary
    "slip_cleaned": "slip {before_mm:.1f} mm before the cleanup, {after_mm:.1f} mm after",
    "slip": "slip {mm:.1f} mm",
    "slip_not_cleaned": "slip {mm:.1f} mm, not cleaned",
    "slip_unknown": "no steps were found in it, so its slip is unknown",
    "low_pass": "low-pass at {hertz:g} Hz",
    "aligned": lambda footfalls: f"{counted(footfalls, 'footfall')} aligned",
    "blended_loop": "a loop, as both clips are",
    "joined": _joined,
    "looped": "a loop of {seconds:.2f} s, from {start:.2f} s",
    "followed": "{distance:.2f} m in strides of {stride:.2f} m",
    # Edits
    "cleanup_skipped": lambda reason: f"The cleanup did nothing: {_WHY_SKIPPED[reason]}.",
    "slip_left": "Some slip is left. Check the contacts, which may be unclear in this motion.",
    "keys_missed": _keys_missed,
    "no_shared_footfalls": "The clips share no footfalls, so they are not put in step.",
    "key_after_end": "The result ends at {seconds:.2f} s, before the weight's key at {key:.2f} s.",
    "joint_under_floor": "The edit takes {joint} {mm:.0f} mm under the floor at {seconds:.2f} s.",
    "unlike_join": "No pose near the start of {clip} is like one before it; see search.",
    "unlike_loop": "The ends of the loop are far from alike, so it is much changed near them.",
    "loop_straightened": "The part that loops turns by {degrees:.0f}°, and is straightened.",
    "loop_turns": "The part that loops turns by {degrees:.0f}°, and so does each lap; see span.",
    "cycle_sideways": "The cycle goes sideways or backwards, and does so along the path too.",
    "unnatural_speed": "The cycle is for {own:.2g} m/s, and keeps its stride at {mean:.2g} m/s.",
    "tight_turn": "The path has a turn of radius {radius:.2f} m, which is tight for these legs.",
    "stops_on_one_foot": "A run never has both feet down, so it stops on one. Join it to a stand.",
    "stops_early": "It stops after {distance:.2f} m of the path's {length:.2f} m.",
    "hands_planted": "Its hands are planted where the source's are.",
    "source_cleaned": "The source was noisy or slipped far, and was cleaned first.",
    "soles_grounded": "Its mesh's soles sank or hovered, and were set on the ground.",
    # Armatures and scenes
    "scene_retimed": "The scene now plays frames {start} to {end} at {fps:.5g} fps.",
    "scene_kept": "The scene has other animation, so it keeps its {fps:.5g} fps and frame range.",
    "rest_pose_skipped": "A preview range from frame {start} skips the rest pose.",
    "true_speed": "The clip plays at its true speed on frames {start} to {end}.",
    "no_stretch": f"No stretch was used, since that needs {STRETCH_NEEDS}.",
    "plays_worse": "Left as it was: on this rig the cleanup slips {after_mm:.1f} mm, "
    "against {before_mm:.1f} mm before.",
    "repeat_ends": "What was changed is keyed on frames {first:g} to {last:g}, and stops there.",
    "foot_off_goal": _foot_off_goal,
    "rig_misses": "In {clip}, the rig keeps {joint} up to {mm:.0f} mm from where it should be, "
    "on frame {frame:.0f}.",
    "detached": "The new action keys the bones themselves, and turns off the constraints that "
    "follow {targets}.",
    "limit_constraint": "look at its constraints, such as {constraint} on {bone}",
    "several_splines": "Only the first of {curve}'s splines is followed.",
    "curve_modifiers": "{curve} is followed without its modifiers.",
    "new_rest_pose": "The result is on a new armature, {name}, which has another rest pose.",
    "baked_copy": "The result is on a new armature, {name}, which only its own keys move, "
    "because {cause}",
    "other_curves_kept": "The action's curves that do not move the body keep their old timing.",
    "past_scene_end": "It plays to frame {frame:.0f}, past the scene's end; see Fit Range.",
    # The cycle that a crowd or an impostor plays
    "poor_cycle": "The part played does not repeat: its best loop is bent by {mm:.0f} mm.",
    "turning_cycle": "The best loop turns by {degrees:.0f}°, and is played without that.",
}
