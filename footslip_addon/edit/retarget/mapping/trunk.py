"""Find the hips, chest, neck and head."""

from collections.abc import Mapping

from ....motion import rotations as rot
from ..roles import SIDES
from .figure import Figure

LONGEST_NECK_BONE = 0.16  # leg lengths; a last bone that is longer spans the skull


def find_hips(figure: Figure, legs: Mapping[str, int]) -> int:
    """The joint that the legs hang from. In 3ds Max they hang from the spine, just above it."""
    thighs = legs["left_thigh"], legs["right_thigh"]
    fork = figure.skeleton.fork(*thighs)
    parent = figure.skeleton.parents[fork]
    if parent < 0 or figure.labels[fork].part == "hips":
        return fork
    gaps = rot.norm(figure.positions[:, [fork, parent]] - figure.between(*thighs)[:, None])
    own, other = gaps.mean(axis=0) / figure.leg
    named = figure.labels[parent].part == "hips" and other < 0.25
    carries_spine = len(figure.skeleton.children[fork]) > 2
    return parent if carries_spine and (named or other < 0.3 * own - 0.005) else fork


def find_trunk(figure: Figure, joints: Mapping[str, int]) -> dict[str, int]:
    """Chest, neck and head, where there are any. `joints` has the limbs, and what a map gives."""
    skeleton, labels, hips = figure.skeleton, figure.labels, joints["hips"]
    thighs = [joints[f"{side}_thigh"] for side in SIDES]
    arms = [joints[role] for side in SIDES if (role := f"{side}_upper_arm") in joints]
    limbs = {j for top in thighs + arms for j in (top, *skeleton.descendants(top))}
    base = figure.between(*thighs)
    if len(arms) == 2 and skeleton.fork(*arms) >= 0:
        start, pair = skeleton.fork(*arms), arms
        limbs.update(j for arm in arms for j in skeleton.chain(start, arm)[1:])
        up = figure.between(*arms) - base
    else:
        start, pair = joints.get("chest", hips), thighs
        up = base - figure.between(joints["left_foot"], joints["right_foot"])
    heights = figure.along(base, up)
    across = figure.positions[:, pair[0]] - figure.positions[:, pair[1]]
    aside = figure.along(figure.between(*pair), across)

    def line_from(start: int) -> list[int]:
        if named := _named_line(figure, start, limbs, joints):
            return named
        return _to_the_head(figure, _rising_line(figure, start, limbs, heights, aside), heights)

    line = line_from(start)
    if not line and (parent := skeleton.parents[start]) >= 0:
        # The spine, or the neck, hangs beside this joint and not from it.
        limbs.update((start, *skeleton.descendants(start)))
        line = line_from(parent)
    if pair is thighs and "chest" not in joints:
        start, line = _without_arms(figure, start, line, arms)
    elif _is_neck(figure, start, line, hips, heights, pair):
        start, line = skeleton.parents[start], [start, *line]
    found = {"chest": start} if start != hips and not figure.hangs_from(hips, start) else {}
    if len(line) == 1 and labels[line[0]].part == "neck" and not labels[line[0]].marker:
        return found | {"neck": line[0]}
    necks = [joint for joint in line[:-1] if labels[joint].part == "neck"]
    necks = necks or [joint for joint in line[:-1] if labels[joint].part != "head"]
    return found | ({"neck": necks[0]} if necks else {}) | ({"head": line[-1]} if line else {})


def _named_line(
    figure: Figure, start: int, limbs: set[int], joints: Mapping[str, int]
) -> list[int]:
    """From above `start` to the head that a map or a name gives."""
    below = [joint for joint in figure.descendants(start) if joint not in limbs]
    heads = [j for j in below if figure.labels[j].part == "head" and not figure.labels[j].marker]
    if "neck" in joints:
        heads = [j for j in heads if figure.hangs_from(j, joints["neck"])]
    heads = [joints["head"]] if joints.get("head") in below else heads
    if not heads:
        return []

    def merit(joint: int) -> tuple[bool, int]:
        return not figure.labels[joint].helper, len(figure.skeleton.descendants(joint))

    return figure.skeleton.chain(start, max(heads, key=merit))[1:]


def _rising_line(
    figure: Figure, start: int, limbs: set[int], heights: list[float], aside: list[float]
) -> list[int]:
    """The joints above `start` that lead highest while they keep to the middle of the body."""
    skeleton, labels = figure.skeleton, figure.labels
    lines = {start: (0.0, list[int]())}
    for joint in figure.descendants(start):
        parent, label = skeleton.parents[joint], labels[joint]
        if parent not in lines or joint in limbs or label.part not in ("", "spine", "neck", "head"):
            continue
        rise, length = heights[joint] - heights[parent], figure.distance(joint, parent)
        stray = abs(aside[joint] - aside[parent])
        if label.part or figure.coincide(joint, parent) or rise > max(0.35 * length, stray):
            score, line = lines[parent]
            gain = 2 * rise - length - 2 * stray + 0.02 + 0.3 * bool(label.part)
            lines[joint] = score + max(gain, 0.1 * rise), [*line, joint]
    return max(lines.values(), key=lambda each: each[0])[1]


def _to_the_head(figure: Figure, line: list[int], heights: list[float]) -> list[int]:
    """The line without what is on the head or marks its top: eyes, hair, a hat or an end."""

    def carried(joint: int) -> int:
        """How many of its children lie above it, as eyes and the roots of hair do."""
        return sum(heights[j] > heights[joint] + 0.01 for j in figure.skeleton.children[joint])

    hubs = [joint for joint in line if len(figure.skeleton.children[joint]) > 1]
    hubs = [joint for joint in hubs if figure.labels[joint].part != "spine" or joint == line[-1]]
    if hubs and carried(hub := max(reversed(hubs), key=carried)) > 1:
        line = line[: line.index(hub) + 1]
    elif len(line) > 1 and _marks_the_top(figure, line):
        line = line[:-1]
    while len(line) > 1 and figure.coincide(*line[-2:]):
        line = line[:-1]
    return line


def _marks_the_top(figure: Figure, line: list[int]) -> bool:
    label, skeleton = figure.labels[line[-1]], figure.skeleton
    if label.part or label.marker:
        return label.marker and len(line) > 2
    lower, last = (figure.distance(joint, skeleton.parents[joint]) for joint in line[-2:])
    long = last > LONGEST_NECK_BONE and last > 1.2 * lower
    # Where one chain ends in a marker, all do.
    marked = figure.toe_ends and not skeleton.children[line[-1]]
    return (marked or long) if len(line) > 2 else (marked and long)


def _is_neck(
    figure: Figure, fork: int, line: list[int], hips: int, heights: list[float], arms: list[int]
) -> bool:
    """Whether the joint that the arms hang from is the neck, as in 3ds Max."""
    parent, part = figure.skeleton.parents[fork], figure.labels[fork].part
    if parent in (-1, *figure.skeleton.lineage(hips)) or not line:
        return False
    if part or figure.labels[line[0]].part == "neck":
        return part == "neck"
    return len(line) == 1 and heights[fork] > (heights[arms[0]] + heights[arms[1]]) / 2 - 0.02


def _without_arms(
    figure: Figure, hips: int, line: list[int], arms: list[int]
) -> tuple[int, list[int]]:
    """Split a line from the hips to the top into the chest, and the joints above that."""
    parts = [figure.labels[joint].part for joint in line]
    above = next((k for k, part in enumerate(parts) if part in ("neck", "head")), None)
    if arms and (fork := figure.skeleton.fork(arms[0], line[-1] if line else hips)) in line:
        above = line.index(fork) + 1
    elif above is None and len(line) < 6 and set(parts) == {"spine"}:
        above = len(line)
    elif above is None:
        above = max(len(line) - (2 if len(line) > 3 else 1), 1)
    return [hips, *line][min(above, len(line))], line[above:]
