"""`study analyze` and `study simulate`. What needs the extra is imported when they run."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...analysis.settings import Selection, Simulation
from ...experiment.sets import RESULTS
from ...files import atomic, check_output, write_json
from .. import console
from ..flags import add_flags


def add_analyze_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="The set's folder")
    about = "Analyse the simulated observers, and not the real ones"
    parser.add_argument("--simulated", action="store_true", help=about)
    about = "Participants to leave out, beside those in analysis.exclude"
    parser.add_argument(
        "--exclude", nargs="+", action="extend", default=[], metavar="ID", help=about
    )
    about = "Also count participants who stopped early"
    parser.add_argument("--unfinished", action="store_true", help=about)
    about = "Of a study that was edited between participants (default: the latest one's)"
    parser.add_argument("--edition", default="", metavar="NAME", help=about)
    about = f"Where to write (default: DIR/{RESULTS}, where the last report is replaced)"
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help=about)
    parser.add_argument("--force", action="store_true", help="Replace existing outputs")


def add_simulate_arguments(parser: ArgumentParser) -> None:
    what = "The study file, or a set's folder, which remembers its study"
    parser.add_argument("study", type=Path, metavar="STUDY.toml|DIR", help=what)
    about = "The set's folder (default: the study's name without .toml)"
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help=about)
    add_flags(parser, Simulation)


def analyze(args: Namespace) -> int:
    from ...analysis.report.page import page_of
    from ...analysis.report.summary import summary_lines
    from ...analysis.results import results_of
    from ...analysis.serialize import as_json
    from ...analysis.sources import open_sample

    folder, prefix = args.output or args.folder / RESULTS, "simulated-" if args.simulated else ""
    report, data = folder / f"{prefix}report.html", folder / f"{prefix}results.json"
    for file in (report, data):
        check_output(file, args.force or not args.output)
    selection = Selection(args.simulated, tuple(args.exclude), args.unfinished, args.edition)
    sample = open_sample(args.folder, selection)
    results = results_of(sample)
    console.notes(args.folder, results.notes)
    page = page_of(results, sample)
    write_json(data, as_json(results), indent=1)
    with atomic(report) as draft:
        draft.write_text(page, encoding="utf-8")
    console.result("\n".join([*summary_lines(results), str(report), str(data)]))
    return 0


def simulate(args: Namespace) -> int:
    from ...analysis.simulate.forecast import forecast
    from ...analysis.simulate.simulation import Simulator
    from ...analysis.sources import open_setup

    settings = Simulation.from_attributes(args)
    setup = open_setup(args.study, args.output)
    simulator = Simulator(setup, settings)
    console.notes(args.study, setup.notes + simulator.population.warnings)
    database = simulator.store()
    command = shlex.join(["footslip", "study", "analyze", str(setup.folder), "--simulated"])
    console.result("\n".join([*forecast(simulator), str(database), f"For a report: {command}"]))
    return 0
