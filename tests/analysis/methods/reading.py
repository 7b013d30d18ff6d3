"""What a reviewer would object to in any draft."""

import re

# A study file's key, a flag, a choice's own name, or a value that Python printed.
INTERNAL = re.compile(
    r"[a-z]{2}[._][a-z]{2}|--[a-z]|[a-z]=|[\[\]{}]|\b(None|nan|inf|True|False|true(?! value)|false"
    r"(?![- ]alarm)|deg|fps|auto|edition|manifest|protocol|kovar|lengthen|strawn-\w+|\dv\d)\b"
)


def paragraphs(methods):
    return dict(each.split(". ", 1) for each in methods.split("\n\n"))


def check_prose(methods, simulated):
    parts = paragraphs(methods)
    first, last = ("Simulated observers", "Simulated results")
    if not simulated:
        first, last = "Participants", "Results"
    assert [*parts] == [first, "Stimuli", "Procedure", "Analysis", last]
    assert all(text.endswith((".", "”")) for text in parts.values())
    ours = re.sub(r"The (planned )?study departed from .*", "", methods)  # the study file's words
    assert not INTERNAL.search(ours), INTERNAL.search(ours)
    assert not re.search(r"\.\.|,,| [,.;]|\( |\(\)|\b(\w+) \1\b", ours)
    if simulated:
        assert not re.search(r"(?i)participant|(?<!simulated )observer", ours)
    else:
        assert "simulated observer" not in ours
