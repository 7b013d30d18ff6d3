"""A study's sentences: those of its language, with its own in place of any."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ...errors import OptionError
from ...words import counted, nearest, short_list

ENGLISH = "en"
# All but English are model-translated.
SHIPPED = {
    ENGLISH: "English",
    "de": "German",
    "es": "Spanish",
    "fr": "French",
    "ja": "Japanese",
    "zh": "Simplified Chinese",
}
_TAG = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-([a-z]{2}|\d{3}))?", re.IGNORECASE | re.ASCII)
_TRADITIONAL = re.compile(r"zh-(hant|tw|hk|mo)\b", re.IGNORECASE)


def _file_of(language: str) -> Path:
    return Path(__file__).with_name(f"{language}.toml")


@cache
def shipped_sentences(language: str) -> Mapping[str, str]:
    return tomllib.loads(_file_of(language).read_text(encoding="utf-8"))


def shipped_for(tag: str) -> str | None:
    """The shipped language that serves a tag, as de does de-CH."""
    language = tag.partition("-")[0].lower()
    return language if language in SHIPPED and not _TRADITIONAL.match(tag) else None


def sentences_of(tag: str, own: Mapping[str, str]) -> dict[str, str]:
    """English fills in only for a stored edition whose own language lacks a later sentence."""
    return {**shipped_sentences(shipped_for(tag) or ENGLISH), **own}


def placeholders(sentence: str) -> set[str]:
    return set(re.findall(r"\{\w+\}", sentence))


def check_language(tag: str, own: Mapping[str, str]) -> None:
    english, shipped = shipped_sentences(ENGLISH), ", ".join(SHIPPED)
    if not _TAG.fullmatch(tag):
        raise OptionError("language", f"must be a code such as {shipped} or pt-BR, not {tag}")
    for key, sentence in own.items():
        if key not in english:
            raise OptionError("text", f"has no {key}; the nearest is {nearest(key, english)}")
        if not sentence:
            raise OptionError(f"text.{key}", "is empty")
        if placeholders(sentence) != (wanted := placeholders(english[key])):
            needed = f"just {' and '.join(sorted(wanted))}" if wanted else "nothing"
            raise OptionError(f"text.{key}", f"must have {needed} in braces")
    if not shipped_for(tag) and (missing := [key for key in english if key not in own]):
        raise OptionError(
            "language",
            f"{tag} is not one of {shipped}, so [experiment.text] must have every sentence of "
            f"{_file_of(ENGLISH)}. It lacks {counted(len(missing), 'sentence')}: "
            f"{short_list(missing)}",
        )
