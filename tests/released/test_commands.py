"""The commands and their options, and what `inspect --json` prints."""

from . import readings
from .recorded import assert_kept, inspections, public_names, recorded


def test_every_command_keeps_its_options_and_their_defaults(release):
    assert_kept(public_names(release, "commands"), readings.commands())


def test_no_command_has_gained_a_required_argument(release):
    today = readings.commands()
    for command, arguments in recorded(release, "commands").items():
        required = {name for name, about in today[command].items() if about["required"]}
        assert required <= set(arguments), command


def test_inspect_keeps_its_json(release):
    assert_kept(inspections(release, "inspect"), readings.inspected(release), tolerance=0.011)
