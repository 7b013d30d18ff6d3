"""Motions of many skeletons on many characters, scored on the skin of the written files."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from common import table

from tests.support import bipeds
from tests.support.bipeds import (
    RIGIFY,
    SOURCES,
    TARGETS,
    Character,
    Figure,
    GltfCharacter,
    leg_length,
)
from tests.support.retargeting import (
    BONES,
    LEG,
    copied,
    depths_mm,
    footslip,
    moved_on_own_skeleton_mm,
    retarget,
    retargeted,
    score,
)

Scores = dict[tuple[str, str], dict]  # by pair
SOURCE, TARGET = range(2)  # the parts of a pair
CHARACTERS = (*TARGETS, "rigify")

# Each column's measure, how it is taken of one pair, and how of several pairs.
FEET = {
    "Ball slip, mm": ("ball slip", "mean", np.mean),
    "Worst step, mm": ("ball slip", "worst", np.max),
    "Skin slip, mm": ("skin slip", "mean", np.mean),
    "Vertex slip, mm": ("vertex slip", "mean", np.mean),
    "Under, mm": ("under", "worst", np.max),
    "Above, mm": ("above", "mean", np.mean),
    "Above at worst, mm": ("above", "worst", np.max),
}
LIMBS = {f"{bone.capitalize()}, °": (bone, "mean", np.mean) for bone in BONES} | {
    "Knee snap": ("knee snap", "worst", np.mean),
    "Worst snap": ("knee snap", "worst", np.max),
}
LIMITS = {"ball slip": 2, "skin slip": 2, "under": 5, "above": 5, "knee snap": 1.25}
LIMITS |= dict.fromkeys(BONES, 8)
AT_WORST = ("under", "above", "knee snap")  # the other limits are on a mean


def rigify(job: str, path: Path) -> tuple[Figure, list]:
    """What Blender evaluates, and the shoes' weights."""
    script, out = Path(__file__).with_name("rigify_human.py"), path.with_suffix(".npz")
    command = [os.environ["FOOTSLIP_BLENDER"], "--background", "--factory-startup"]
    command += ["--python-exit-code", "1", "--python", script, "--", job, path, out]
    done = subprocess.run([*command, json.dumps(RIGIFY)], capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr
    with np.load(out) as read:
        return Figure(read["joints"], list(read["feet"])), list(read["weights"])


def played(
    target: str, sources: list[str], folder: Path
) -> Iterator[tuple[str, Character, Figure]]:
    """Each source, the character, and what it plays in the file that the command writes."""
    if target == "rigify":
        character = Character(*rigify("make", rig := folder / "rigify.blend"))
        for source in sources:
            retarget(SOURCES[source], rig, out := folder / f"{source}_rigify.blend")
            yield source, character, rigify("play", out)[0]
    else:
        for source in sources:
            figure = retargeted(SOURCES[source], TARGETS[target], folder / f"{source}_{target}.glb")
            yield source, bipeds.target(target), figure


def figures(scores: list[dict], columns: dict) -> list[float]:
    """A motion with no labelled contact has no slip."""
    found = []
    for name, taken, over in columns.values():
        values = [getattr(each[name], taken) for each in scores if len(each[name].values)]
        found.append(float(over(values)) if values else np.nan)
    return found


def summary(title: str, columns: dict, ours: Scores, plain: Scores, by: tuple[int, ...]) -> str:
    """Over all pairs, and over those that share each of these parts of a pair."""
    groups = {"All": list(ours)}
    for part in by:
        groups |= {p[part]: [q for q in ours if q[part] == p[part]] for p in ours}
    rows = []
    for name, pairs in groups.items():
        both = (figures([scores[pair] for pair in pairs], columns) for scores in (ours, plain))
        digits = [2 if "snap" in column else 1 for column in columns]
        cells = [f"{a:.{n}f} ({b:.{n}f})" for n, a, b in zip(digits, *both, strict=True)]
        rows.append([name, *("" if "nan" in cell else cell for cell in cells)])
    return table(f"{title}, with plain copying in brackets", ["Pairs", *columns], rows)


def pair_row(source: str, target: str, scores: dict) -> str:
    """Each measure's mean and worst, with the worst's side and its frame in the source file."""
    cells = []
    for name, samples in scores.items():
        if not len(samples.values):
            continue
        worst = samples.values.argmax()
        place = f"{'LR'[samples.sides[worst]]}{samples.frames[worst] + SOURCES[source].skip}"
        judged = samples.worst if name in AT_WORST else samples.mean
        mark = "!" if judged > LIMITS.get(name, np.inf) else ""
        if name == "knee snap":
            cells.append(f"{mark}snap {samples.worst:.2f} {place}")
        elif name in BONES:
            cells.append(f"{mark}{name} {samples.mean:.1f}")
        else:
            cells.append(f"{mark}{name.split()[0]} {samples.mean:.1f}/{samples.worst:.1f} {place}")
    return f"{source} > {target}: {', '.join(cells)}"


def own_skeletons(sources: list[str], folder: Path) -> str:
    """Of the motions that have a skeleton, as an array has not."""
    moves = [moved_on_own_skeleton_mm(SOURCES[n], folder) for n in sources if not SOURCES[n].fps]
    rows = [[len(moves), f"{max(moves):.3f}"]] if moves else []
    return table("Onto its own skeleton, with --no-clean", ["Motions", "Farthest move, mm"], rows)


def cleaned_knight(folder: Path) -> str:
    knight, out = TARGETS["knight"], folder / "knight.glb"
    footslip("clean", knight.path, "-o", out, "--force")
    rows = []
    for label, path in (("As given", knight.path), ("Cleaned", out)):
        knight_file = GltfCharacter(knight, path)
        scale = LEG / leg_length(knight_file.character.rest.joints)
        depths = {
            name: depths_mm(knight_file.playing(k), scale).max(axis=1)
            for k, name in enumerate(knight_file.file.clips)
        }
        gaits = [name for name in depths if name.startswith(("Walking", "Running"))]
        for group, names in (("walks and runs", gaits), ("clips", list(depths))):
            frames = np.concatenate([depths[name] for name in names])
            shares = (100 * float(np.mean(frames > limit)) for limit in (5, 30))
            worst = max(names, key=lambda name: depths[name].max())
            rows.append([f"{len(names)} {group}", label, float(frames.max()), worst, *shares])
    header = ["Clips", "File", "Under, mm", "In", "Frames over 5 mm, %", "Over 30 mm, %"]
    return table("Clean on the knight's own clips", header, sorted(rows, key=lambda row: row[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", default="*", help=f"patterns of: {', '.join(SOURCES)}")
    parser.add_argument("--targets", default="*", help=f"patterns of: {', '.join(CHARACTERS)}")
    parser.add_argument("--rows", action="store_true", help="print each pair, and no tables")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the written files")
    parser.add_argument("--only", choices=("pairs", "own", "clean"), help="one of the three parts")
    given = parser.parse_args()
    sources, targets = (
        [name for name in names if any(fnmatchcase(name, f"*{p}*") for p in patterns.split(","))]
        for names, patterns in ((SOURCES, given.sources), (CHARACTERS, given.targets))
    )
    parts = [given.only] if given.only else ["pairs"] if given.rows else ["pairs", "own", "clean"]
    with tempfile.TemporaryDirectory() as temporary:
        (folder := given.keep or Path(temporary)).mkdir(parents=True, exist_ok=True)
        ours, plain = {}, {}
        for target in targets if "pairs" in parts else ():
            for source, character, figure in played(target, sources, folder):
                motion = bipeds.source(source)
                ours[source, target] = score(motion, character, figure)
                if given.rows:
                    print(pair_row(source, target, ours[source, target]), flush=True)
                else:
                    plain[source, target] = score(motion, character, copied(motion, character))
        if plain:
            print(summary("Retargeted feet", FEET, ours, plain, by=(TARGET, SOURCE)))
            print(summary("Retargeted limbs", LIMBS, ours, plain, by=(TARGET,)), flush=True)
        if "own" in parts:
            print(own_skeletons(sources, folder), flush=True)
        if "clean" in parts:
            print(cleaned_knight(folder))


if __name__ == "__main__":
    main()
