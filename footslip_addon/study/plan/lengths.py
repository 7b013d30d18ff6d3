"""How long each shot's motion or match lasts, and so how many frames its clip has."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FootslipError, errors_in
from ...motion.clip import sample_times
from ...stimuli.cloth.fabric import MAX_SECONDS
from ...stimuli.soccer.animation import count_frames, match_seconds
from ..spec.settings import GENERATED, GENERATORS, MatchSection
from ..spec.shots import CharacterSpec, MatchShot, Shot
from .motions import MotionCache

SHORTEST = 0.5  # seconds; a motion with less to show fails, and does not shorten all the others
MOST_FRAMES = 100_000  # in one clip


class Source(NamedTuple):
    """A character's motion or a match's tracks, or what is wrong with it."""

    seconds: float = 0.0
    file: str = ""
    digest: str = ""
    error: str = ""


def read_sources(shots: list[Shot], motions: MotionCache) -> list[list[Source]]:
    """Each shot's sources. They are read file by file, since `motions` keeps only a few."""
    wanted = [_readers(shot) for shot in shots]
    readers = {key: read for own in wanted for key, read in own}
    found = {}
    for key in sorted(readers, key=lambda key: key[0]):
        try:
            found[key] = readers[key](motions)
        except FootslipError as error:
            found[key] = Source(error=str(error))
    return [[found[key] for key, _ in own] for own in wanted]


def _readers(shot: Shot) -> list[tuple[tuple[Any, ...], Callable[[MotionCache], Source]]]:
    """How to read each source, after a key that begins with its file and identifies it."""
    seconds = shot.render.seconds
    if isinstance(shot, MatchShot):
        if shot.match.file == GENERATED:  # all are as long, and each takes long to simulate
            shot = replace(shot, match=MatchSection(file=GENERATED, start=shot.match.start))
        key = shot.match.file, shot.match, shot.render.fps, seconds
        return [(key, partial(_read_tracks, shot))]
    return [
        ((each.motion.file, each.source, seconds), partial(_read_motion, each, seconds))
        for each in shot.characters
    ]


def _read_motion(spec: CharacterSpec, seconds: float, motions: MotionCache) -> Source:
    (digest, lasts), file = motions.digest_and_length(spec, seconds), spec.motion.file
    if lasts < min(SHORTEST, seconds or SHORTEST) and file not in GENERATORS:
        raise FootslipError(f"only {lasts:.2f} s of motion are there to show", file=file)
    return Source(lasts, file, digest)


def _read_tracks(shot: MatchShot, motions: MotionCache) -> Source:
    with errors_in(shot.match.file):
        tracks, digest = motions.read_tracks(shot.match)
        count_frames(tracks, shot.match, shot.render.fps, shot.render.seconds)  # refuses too many
        return Source(match_seconds(tracks, shot.match), shot.match.file, digest)


def frame_counts(
    shots: dict[int, Shot], sources: list[list[Source]], own_lengths: bool
) -> tuple[dict[int, int], list[str]]:
    """Clips are as long as the shortest motion allows, unless length is a factor or their own."""
    shortest = {k: min(sources[k]) for k in shots}
    varied = len({shot.render.seconds for shot in shots.values()}) > 1
    common = min(shortest.values(), default=Source())
    uneven = any(source.seconds != common.seconds for source in shortest.values())
    counts: dict[int, int] = {}
    notes: dict[str, None] = {}
    for k, shot in shots.items():
        lasts, file, *_ = shortest[k] if varied or own_lengths else common
        fps, seconds = shot.render.fps, shot.render.seconds
        if min(lasts, seconds or lasts) * fps > MOST_FRAMES:
            cause = f"a clip may have at most {MOST_FRAMES:,} frames; see render.seconds"
            raise FootslipError(cause)
        frames = len(sample_times(min(lasts, seconds or lasts), fps, seconds))
        if frames < round(seconds * fps) and varied:
            raise FootslipError(f"render.seconds is {seconds:g}, but {file} lasts {lasts:.2f} s")
        is_cut = frames < round(seconds * fps) or (uneven and not seconds and not varied)
        if is_cut and not own_lengths:
            notes[f"Every clip is cut to {lasts:.2f} s, the length of {Path(file).name}."] = None
        bakes_every_frame = any(each.is_baked and not each.motion.loop for each in shot.characters)
        if bakes_every_frame and frames > MAX_SECONDS * fps + 1:
            raise FootslipError(
                f"cloth can be baked for at most {MAX_SECONDS} s; see render.seconds"
            )
        if 2 * shot.render.blank >= frames:
            raise FootslipError(f"render.blank leaves none of a clip's {frames} frames")
        counts[k] = frames
    return counts, list(notes)
