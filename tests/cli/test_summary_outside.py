import re
import shutil
import subprocess

import pytest

from footslip_addon.cli.summary import COLUMNS, Row
from footslip_addon.cli.summary_tables import write_table

TWO_COLUMNS_PT = 496  # the text's width in a paper for CVPR


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize(
    ("name", "most"), [("ours", TWO_COLUMNS_PT), ("[a]_&%#$\\input{x}~^<b>--|\"`'é\n", 999)]
)
def test_latex_sets_the_table(name, most, tmp_path):
    row = Row(name, clips=2, values={measure: [1.0, 1.1] for measure in COLUMNS})
    write_table(tmp_path / "a.tex", [row, row])
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    paper += r"\setbox0\hbox{\input{a}}\typeout{width \the\wd0}\box0\stop"
    command = ["pdflatex", "-halt-on-error", paper]
    log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert 300 < float(re.search(r"width ([\d.]+)pt", log)[1]) < most
