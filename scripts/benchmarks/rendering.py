"""`study render` of a clip from each of Strawn's cameras, against a plain script's frames.

Arguments choose some of the rows, as in: rendering.py cycles strawn-tracking
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import seconds, table

from footslip_addon.jobs.find_blender import rendering_version
from footslip_addon.study.spec.writer import presets

FRAMES = (10, 38, 66)
SHARED = presets()["strawn"].read_text(encoding="utf-8").partition("[[factors.view]]")[0]


def pictures(file: Path) -> np.ndarray:
    exact = ["-sws_flags", "accurate_rnd+full_chroma_int", "-f", "rawvideo", "-pix_fmt", "rgb24"]
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", file, *exact, "-"])
    return np.frombuffer(raw, np.uint8).reshape(-1, 480, 640, 3)


def psnr(a: np.ndarray, b: np.ndarray) -> float:
    return float(10 * np.log10(255**2 / np.mean((a.astype(float) - b) ** 2)))


def compare(engine: str, camera: str, folder: Path) -> tuple[object, ...]:
    study, quiet = folder / "study.toml", {"check": True, "capture_output": True}
    factors = f'[factors]\ncamera = "{camera}"\ninject.speed = 0.8\n'
    study.write_text(SHARED.replace('"cycles"', f'"{engine}"') + factors, encoding="utf-8")
    ours = [sys.executable, "-m", "footslip_addon.cli", "study", "render", study, "-o", folder]
    whole = seconds(lambda: subprocess.run(ours, **quiet))
    (clip,) = json.loads((folder / "manifest.json").read_text())["clips"]
    each = whole / (clip["frames"] - 2 * clip["settings"]["render.blank"])
    if engine == "workbench":
        return engine.title(), camera, "", each, "", ""

    plain = [os.environ["FOOTSLIP_BLENDER"], "-b", "--factory-startup", "--python-exit-code", "1"]
    script = Path(__file__).with_name("plain_render.py")
    subprocess.run([*plain, "--python", script, "--", study, *map(str, FRAMES)], **quiet)
    baseline, video = float((folder / "seconds.txt").read_text()), pictures(folder / clip["file"])
    worst = min(psnr(video[frame - 1], pictures(folder / f"{frame}.png")[0]) for frame in FRAMES)
    return engine.title(), camera, baseline, each, baseline / each, worst


def chosen(*names: str) -> list[str]:
    return [name for name in names if name in sys.argv] or list(names)


rows = []
for engine in chosen("cycles", "eevee", "workbench"):
    for camera in chosen("strawn-still", "strawn-tracking"):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(compare(engine, camera, Path(scratch)))
header = ["Engine", "Camera", "Plain script, s a frame", "Footslip", "Times as fast", "PSNR, dB"]
print(table(f"Rendering in Blender {rendering_version()}", header, rows))
