"""`study analyze` and `study simulate`. What needs the extra is imported when they run."""

import shlex
from argparse import Namespace

from ...analysis.settings import Selection, Simulation
from ...experiment.store import RESULTS
from ...files import atomic, check_output, write_json
from .. import console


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
