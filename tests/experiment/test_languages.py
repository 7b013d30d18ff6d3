import json
import re

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.experiment.player_files import PLAYER, index_page
from footslip_addon.experiment.protocol import edition_of, for_player
from footslip_addon.experiment.scoring import SeenError
from footslip_addon.experiment.sets import open_set
from footslip_addon.study.language import sentences
from footslip_addon.study.language.sentences import SHIPPED, placeholders, shipped_sentences

from ..support.experiments import preset, protocol_of, unrendered_set

ENGLISH = shipped_sentences("en")
STUDY = "version = 2\ninject.front = [0, 10, 20]\n[experiment]\n"
TRANSLATED = sorted(set(SHIPPED) - {"en"})


def rules(folder, lines):
    return protocol_of(folder, STUDY + lines)["rules"]


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_language_has_every_sentence_and_placeholder_and_says_who_made_it(language):
    own = shipped_sentences(language)
    assert {key: placeholders(own[key]) for key in own} == {
        key: placeholders(ENGLISH[key]) for key in ENGLISH
    }
    assert [key for key in own if own[key].count("\n\n") != ENGLISH[key].count("\n\n")] == []
    untranslated = [key for key in own if own[key] == ENGLISH[key] and len(own[key]) > 16]
    assert untranslated == []
    assert "model-translated" in sentences._file_of(language).read_text("utf-8").splitlines()[0]


def test_the_player_says_only_sentences_that_exist_and_each_is_used():
    scripts = "".join(file.read_text("utf-8") for file in PLAYER.glob("*.js"))
    assert set(re.findall(r'\bsay\("(\w+)"', scripts)) <= set(ENGLISH)
    python = "".join(file.read_text("utf-8") for file in PLAYER.parent.rglob("*.py"))
    named = set(re.findall(r'["$](\w+)', scripts + python + (PLAYER / "index.html").read_text()))
    made = {f"shows{name}" for name in named} | {f"{name}Title" for name in named}
    assert set(ENGLISH) - named - made == set()


@pytest.mark.parametrize("language", TRANSLATED)
@pytest.mark.parametrize(
    "task", ["yes-no", "same-different", "choice", "match", "rating", "sorting"]
)
def test_a_stock_task_is_translated_and_counts_the_same_answer(task, language, tmp_path):
    english = rules(tmp_path, f'task = "{task}"')
    protocol = protocol_of(tmp_path, f'{STUDY}task = "{task}"\nlanguage = "{language}"')
    own = protocol["rules"]
    assert own["seen"] == english["seen"] and for_player(protocol)["stock_question"]
    for key in ("question", "consent", "thanks", "scales", "answers", "ends"):
        assert own[key] != english[key] or english[key] in ([], ["A", "B"]), key


def test_the_counted_answer_goes_by_its_meaning(tmp_path):
    german = 'language = "de-CH"\n'
    assert rules(tmp_path, german + 'answers = ["Nein", "Ja"]')["seen"] == 1
    assert rules(tmp_path, german + 'question = "Sind die Füße gerutscht?"')["seen"] == 0
    assert rules(tmp_path, german + 'text.yes = "Jawohl"')["answers"] == ["Jawohl", "Nein"]
    for key in ("question", "text.questionYesNo"):
        with pytest.raises(SeenError, match='seen = "Ja" or "Nein"'):
            rules(tmp_path, f'{german}{key} = "Sah der Gang natürlich aus?"')


def test_a_study_that_uses_none_of_it_keeps_its_edition(tmp_path):
    plain = protocol_of(tmp_path, STUDY)
    assert not {"language", "text", "fullscreen", "calibrate", "degrees"} & set(plain["rules"])
    spelled = protocol_of(tmp_path, STUDY + 'language = "en"\ndegrees = 0\nfullscreen = false')
    assert edition_of(spelled) == edition_of(plain)


def test_a_study_gives_a_whole_other_language(tmp_path):
    lines = [f"{key} = {json.dumps(f'nl {ENGLISH[key]}')}" for key in ENGLISH]
    head = 'language = "nl"\n[experiment.text]\n'
    own = rules(tmp_path, head + "\n".join(lines))
    assert (own["answers"], own["seen"]) == (["nl Yes", "nl No"], 0)
    assert '<html lang="nl">' in index_page(own) and "<h1>nl Loading" in index_page(own)
    with pytest.raises(FootslipError, match=r"en\.toml\. It lacks 2 sentences: consent, thanks"):
        rules(tmp_path, head + "\n".join(lines[2:]))


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ('language = "German"', "must be a code such as en, de"),
        ('language = "zh-TW"', "must have every sentence"),
        ('text.agre = "Yes"', "has no agre; the nearest is agree"),
        ('text.agree = " "', "text.agree is empty"),
        ('text.rightAnswer = "It was {antwort}"', "must have just {answer} in braces"),
        ('text = "Hallo"', "must give sentences by key"),
    ],
)
def test_a_mistake_is_named(lines, complaint, tmp_path):
    with pytest.raises(FootslipError, match=re.escape(complaint)):
        rules(tmp_path, lines)


def test_a_sentence_cannot_become_markup(tmp_path):
    page = index_page(rules(tmp_path, 'text.loadingTitle = "</script><b>$loading"'))
    assert "<b>" not in page and "<h1>&lt;/script&gt;&lt;b&gt;$loading</h1>" in page


def test_a_presets_english_in_another_language_gets_a_note(tmp_path):
    def notes(language, *edits):
        text = preset(
            "quick", ("\n[experiment]\n", f'\n[experiment]\nlanguage = "{language}"\n'), *edits
        )
        return open_set(unrendered_set(tmp_path, text)).notes_before_showing()

    assert notes("en-GB") == []
    (note,) = notes("es")
    assert "English in experiment.instructions, experiment.questions." in note
    spanish = [("You will see", "Verá"), ("How old are you", "Edad"), ("Have you ever", "¿Ha")]
    assert "English in experiment.questions." in notes("es", *spanish)[0]
    assert notes("es", *spanish, ("As a hobby", "Por afición")) == []  # No is Spanish too
