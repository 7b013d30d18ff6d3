"""Sweeps of the generated hop and of a real one, judged by measures that did not make them."""

import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
from common import DATA, seconds, table

from footslip_addon.cli.main import main
from tests.support.cloth import most_inside, shadow, sweep_in


def run(*arguments: object) -> None:
    with redirect_stdout(StringIO()):
        assert main([str(each) for each in arguments]) == 0


def measured(name: str, file: Path, folder: Path) -> list[tuple[object, ...]]:
    draft = ["cloth", file, "--engine", "workbench", "--size", "64x48", "--fps", "1"]
    taken = seconds(lambda: run(*draft, "-o", folder / "first"))
    reused = seconds(lambda: run(*draft, "-o", folder / "first", "--force"))
    sweep, bakes = sweep_in(folder / "first")
    levels = sweep["levels"]
    some = [f"--{k}={levels[0][k]},{levels[4][k]}" for k in ("bending", "stretch", "shear")]
    run(*draft, *some, "-o", folder / "second")
    same = all(map(np.array_equal, bakes[::4], sweep_in(folder / "second")[1]))
    steps = np.array([level["distance_mm"] for level in levels[1:]])
    summary.append(
        (
            f"{name}, {sweep['seconds']:.1f} s",
            f"{np.abs(steps / steps.mean() - 1).max():.0%}",
            f"{max(most_inside(bake, file, sweep['seconds']) for bake in bakes):.2%}",
            "yes" if same else "no",
            len(list((folder / "first/footslip-bakes").glob("*.npz"))),
            round(taken),
            reused / taken,
        )
    )
    return [
        (f"{name}: bending", *(f"{level['bending']:.3g}" for level in levels)),
        (f"{name}: distance, mm", "", *(f"{step:.0f}" for step in steps)),
        (f"{name}: shadow, m²", *(float(shadow(bake)) for bake in bakes)),
    ]


summary: list[tuple[object, ...]] = []
with tempfile.TemporaryDirectory() as scratch:
    run("hop", "-o", hop := Path(scratch, "hop.bvh"))
    rows = measured("Generated", hop, Path(scratch, "generated"))
    rows += measured("CMU 49_03", DATA / "cmu/49_03.bvh", Path(scratch, "real"))
print(table("Cloth levels", ["Level", *map(str, range(1, 9))], rows))
header = ["Hop", "Worst step off the mean", "Inside the body", "Same again", "Bakes", "Seconds"]
print(table("Cloth sweeps", [*header, "From its bakes, ratio"], summary))
