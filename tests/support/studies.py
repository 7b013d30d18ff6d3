"""Small study files."""

from footslip_addon.study.plan.plan import make_plan, versions_with
from footslip_addon.study.spec.reader import read_study

TINY = """version = 2
walk.style = "stiff"
camera = "side"
[render]
size = "96x72"
fps = 10
seconds = 0.8
samples = 2
"""


def written(folder, text, name="study.toml"):
    path = folder / name
    path.write_text(text if "version" in text else f"version = 2\n{text}", encoding="utf-8")
    return path


def planned(folder, text, blender="4.3.2"):
    return make_plan(read_study(written(folder, text)), versions_with(blender))
