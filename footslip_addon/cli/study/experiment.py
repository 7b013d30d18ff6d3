"""`study serve`, `study export` and `study import`"""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ...errors import FootslipError
from ...experiment.csv_export import participants_path, write_tables
from ...experiment.jatos.archive import write_archive
from ...experiment.jatos.results import import_results
from ...experiment.server.http import Server, ServeSettings
from ...experiment.sets import open_set
from ...experiment.store import RESULTS, database_of
from ...files import check_output
from ...words import counted
from .. import console

FILES = {"csv": "trials.csv", "jatos": "study.jzip", "archive": "archive.zip"}


def serve(args: Namespace) -> int:
    rendered = open_set(args.folder)
    console.notes(args.folder, rendered.notes_before_showing())
    with Server(rendered, ServeSettings.from_attributes(args), console.remark) as server:
        console.result(server.address)
        reach = "on this machine" if server.is_private else "on any machine that can reach this one"
        console.remark(
            f"Open that address in a browser {reach}. Ctrl-C stops the server.\n"
            f"Answers go to {database_of(args.folder)}.\n{server.counted_answer_note}".strip()
        )
        if server.secret:
            console.remark(
                "The address holds a secret, so give it only to participants. "
                "If one must go on in another browser, their code is shown here."
            )
        with suppress(KeyboardInterrupt):
            server.serve_forever()
    return 0


def export(args: Namespace) -> int:
    suffix = args.output.suffix.lower() if args.output else ""
    online = suffix in (".jzip", ".zip") or (args.completion_url and suffix != ".csv")
    kind = args.format or ("jatos" if online else "csv")
    usual = Path(f"simulated-{FILES[kind]}" if args.simulated else FILES[kind])
    path = args.output or args.folder / RESULTS / usual
    if path.suffix.lower() not in (usual.suffix, ".csv" if kind == "csv" else ".zip"):
        raise FootslipError(f"the output's name must end in {usual.suffix}", file=str(path))
    if args.simulated if kind == "jatos" else args.completion_url:
        raise FootslipError("--simulated is not for jatos, and --completion-url is only for it")
    for each in [path, participants_path(path)] if kind == "csv" else [path]:
        check_output(each, args.force or not args.output)
    if kind == "jatos":
        rendered = open_set(args.folder)
        console.notes(args.folder, rendered.notes_before_showing())
        write_archive(rendered, path, args.completion_url)
        console.result(f"{path}: {path.stat().st_size / 1e6:.1f} MB, for JATOS's Import Study")
    elif kind == "archive":
        from ...analysis.supplement.archive import write_supplement  # needs the extra

        sample = write_supplement(args.folder, path, args.simulated)
        console.notes(args.folder, sample.notes)
        who = counted(len(sample.participants), "participant")
        console.result(f"{path}: {path.stat().st_size / 1e6:.1f} MB, with {who} under pseudonyms")
    else:
        database = database_of(args.folder, args.simulated)
        people, trials = write_tables(database, args.simulated, path)
        console.result(f"{path}: {counted(trials, 'trial')}")
        console.result(f"{participants_path(path)}: {counted(people, 'participant')}")
    return 0


def import_jatos(args: Namespace) -> int:
    done = import_results(args.folder, args.files)
    for note in done.notes:
        console.remark(note)
    for fault in done.faults:
        console.complain(FootslipError(fault))
    added = f"{counted(done.trials, 'new trial')} of {counted(done.participants, 'participant')}"
    console.result(f"{database_of(args.folder)}: {added}")
    return console.BAD_INPUT if done.faults else 0
