import json
import shutil

import pytest

from footslip_addon.analysis.published import published_by_condition
from footslip_addon.cli.main import main
from footslip_addon.errors import FootslipError
from footslip_addon.experiment.protocol import edition_of
from footslip_addon.experiment.server.validation import checked_questionnaire
from footslip_addon.experiment.sets import open_set, planned_protocol
from footslip_addon.study.spec.experiment import TASKS, settings_in

from ..support.experiments import asking, preset, protocol_of, unrendered_set
from ..support.studies import TINY, planned, written

LEVELS = "inject.front = [0, 10, 20]\n"


def outline(protocol):
    return [
        (each["factors"], each["direction"], each["unit"], [x["level"] for x in each["levels"]])
        for each in protocol["conditions"]
    ]


def test_a_study_with_no_experiment_asks_yes_or_no_along_its_slip(tmp_path):
    protocol = protocol_of(tmp_path, f"{LEVELS}distractors = [0, 4]\nseed = [1, 2]")
    assert outline(protocol) == [
        ({"distractors.count": count}, "gliding", "mm", [0, 10, 20]) for count in (0, 4)
    ]
    assert (protocol["rules"]["answers"], protocol["rules"]["pool"]) == (["Yes", "No"], ["seed"])


def test_opposite_directions_are_never_one_curve(tmp_path):
    assert outline(protocol_of(tmp_path, "inject.speed = [0.9, 0.95, 1, 1.1]")) == [
        ({"direction": "gliding"}, "gliding", "%", [0, 10]),
        ({"direction": "moonwalking"}, "moonwalking", "%", [0, 5, 10]),
    ]


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("answers = ['No', 'Yes']", 1),
        ("answers = ['Ja', 'Nein']\nseen = 'ja'", 0),
        ("seen = 'no'", 1),
    ],
)
def test_the_counted_answer_can_be_on_either_side(typed, seen, tmp_path):
    assert protocol_of(tmp_path, f"{LEVELS}[experiment]\n{typed}")["rules"]["seen"] == seen


def test_case_and_separators_do_not_matter(tmp_path):
    factors = f"{LEVELS}stage = ['grid', 'plain']\n"
    clean = "[experiment]\ntask = 'same-different'\nblocks = ['stage']\nbreak_every = 9"
    typed = "[Experiment]\r\nTask = 'Same Different'\r\nblocks = 'Stage.Stage'\r\nbreak-every = '9'"
    assert protocol_of(tmp_path, factors + typed) == protocol_of(tmp_path, factors + clean)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("repeat = 3", "line 4: unknown key experiment.repeat; the nearest is experiment.repeats"),
        ("task = 'yesno'", 'line 4: experiment.task cannot be "yesno"; the nearest is "yes-no"'),
        ("break_every = -1", "line 4: experiment.break_every must be from 0 to 10000"),
        ("repeats = [1, 2]", "experiment.repeats must be a whole number"),
        ("gap = nan", "experiment.gap takes text in quotes or numbers"),
        ("questions = [{ name = 'a' }]", "experiment.questions.text is needed"),
        ("questions = ['Age?']", "experiment.questions must be a table"),
        ("answers = ['A', 'A']", "experiment.answers must all have different names"),
        ("answers = ['Smooth', 'Jerky']", "seen must name the answer that means it was seen"),
        ("task = 'same-different'\nanswers = ['Yes', 'No']", 'seen must name .* "Yes" or "No"'),
        ("task = 'choice'\nseen = 'A'", '"reference" or "clip"'),
        ("task = 'sorting'\nlevel = 'seed'\n[factors]\nseed = [1, 2]", "needs experiment.ends"),
        ("answers = ['A', 'B', 'C']", "this task takes 2 answers"),
        ("level = 'inject.fornt'", "not a factor here; the nearest is inject.front"),
        ("blocks = 'inject.front'\nlevel = 'inject.front'", "varies within a condition"),
        ("level = 'none'\nprocedure = 'limits'", "needs several levels"),
        ("level = 'none'\ntask = 'same-different'", "needs two levels or experiment.references"),
        ("task = 'match'\nreferences.inject.front = 5", "inject.front has no level 5"),
        ("task = 'match'\nreferences.inject.front = 0", "gives 1 .* takes 2 to 9"),
        ("task = 'rating'\nprocedure = 'staircase'", "can only have the procedure constant"),
        ("task = 'choice'\nprocedure = 'limits'", "a guess would end a run"),
        ("task = 'choice'\nsides = 'inject.front'", "needs two levels of inject.front"),
        ("repeats = 1000\n[factors]\nseed = { from = 1, to = 9, step = 1 }", "27,000 trials"),
        ("questions = [{ text = 'Age?', lowest = 5 }]", "lowest is only for a question with"),
        ("questions = [{ text = 'A', number = true, lowest = 5, highest = 1 }]", "must be above"),
        ("[analysis]\nanova = [{ factors = [] }]", "analysis.anova.factors must name one"),
    ],
)
def test_a_mistake_is_named(typed, cause, tmp_path):
    with pytest.raises(FootslipError, match=cause):
        protocol_of(tmp_path, f"{LEVELS}[experiment]\n{typed}")


def test_an_experiment_that_does_not_fit_is_told_of_before_rendering(tmp_path, capsys):
    study = written(tmp_path, f"{TINY}[experiment]\nblocks = 'stage'")
    assert main(["study", "render", str(study), "-o", str(tmp_path / "set"), "--dry-run"]) == 0
    assert "not yet shown to observers: experiment.blocks names stage" in capsys.readouterr().err


def test_new_wording_needs_no_render_and_a_set_can_travel_alone(tmp_path):
    folder = unrendered_set(tmp_path, preset("quick", ("# exclude", "exclude")))
    first = open_set(folder).protocol()
    assert "pilot" not in (folder / "manifest.json").read_text()
    written(tmp_path, preset("quick", asking("Any slip?")))
    assert (open_set(folder).protocol()["rules"]["question"], open_set(folder).notes) == (
        "Any slip?",
        [],
    )
    written(tmp_path, preset("quick", ('stage = "grid"', 'stage = "plain"')))
    assert "edited since they were rendered" in open_set(folder).notes[0]
    moved = open_set(shutil.move(folder, tmp_path / "lab/set"))
    assert edition_of(moved.protocol()) == edition_of(first)
    assert "manifest's copy" in moved.notes[0]


def test_a_moved_set_keeps_the_tables_that_it_was_last_used_with(tmp_path):
    folder = unrendered_set(tmp_path, preset("quick"))
    written(tmp_path, preset("quick", ("# exclude", "exclude"), asking("Used?")))
    open_set(folder).save_tables()
    for question in ("Used?", "Rendered?"):
        moved = open_set(shutil.copytree(folder, tmp_path / "lab" / question[:-1]))
        experiment, analysis = settings_in(moved.tables)
        assert (experiment.question, analysis.exclude) == (question, (("pilot", ("a trial run",)),))
        unrendered_set(tmp_path, preset("quick", asking("Rendered?")))


def test_a_set_that_is_not_whole_is_not_shown(tmp_path):
    folder = unrendered_set(tmp_path, LEVELS)
    (folder / json.loads((folder / "manifest.json").read_text())["clips"][1]["file"]).write_text(
        "x"
    )
    with pytest.raises(FootslipError, match="lacks 1 clip"):
        open_set(folder).protocol()
    with pytest.raises(FootslipError, match="not a set's folder"):
        open_set(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "figures"),
    [
        ('# stage = ["grid", "plain"]', 'stage = ["grid", "plain"]', [21, None]),
        ('stage = "grid"  #', 'stage = "plain"  #', [None]),
        ("inject.front = [", "inject.side = [", [None]),
        ("inject.front = [0, 10, 20, 30, 40, 60, 80]", "inject.speed = [1, 1.1]", [None]),
    ],
)
def test_a_published_figure_stays_with_the_condition_that_it_is_of(old, new, figures, tmp_path):
    plan = planned(tmp_path, preset("quick", (old, new)))
    found = published_by_condition(settings_in(plan.study.tables)[1], planned_protocol(plan))
    assert [figure and figure.value for figure in found] == figures


@pytest.mark.parametrize("task", sorted(TASKS.keys() - {"paired"}))
def test_the_starter_file_asks_what_its_task_does(task, tmp_path):
    edits = [('task = "yes-no"', f'task = "{task}"')]
    if task == "sorting":
        edits.append(("catch = 12", "catch = 0"))
    starter = protocol_of(tmp_path, preset("quick", *edits))["rules"]
    bare = protocol_of(tmp_path, f"{LEVELS}[experiment]\ntask = '{task}'")["rules"]
    assert starter["question"] == bare["question"]
    assert (starter["question"] == "Did the feet slide?") == (task == "yes-no")


@pytest.mark.parametrize("name", ["quick", "strawn"])
def test_an_age_is_checked_before_it_is_stored(name, tmp_path):
    age = protocol_of(tmp_path, preset(name))["rules"]["questions"][:1]
    for given in (5, 120, None):
        assert checked_questionnaire([given], age) == {"age": given}
    for given in (-3, 4.9, 121):
        with pytest.raises(ValueError, match="a number from 5 to 120: How old"):
            checked_questionnaire([given], age)
