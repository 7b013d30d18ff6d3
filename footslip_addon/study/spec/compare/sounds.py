"""The file that each prompt's sound is in, such as the speech or the music that it was made for."""

from pathlib import Path

from ....words import short_list
from ..settings import Values
from .listing import VIDEO_SUFFIXES, folded, visible_files
from .section import CompareSection

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".m4a", ".mp3")
_RETIMING = ("motion.start", "motion.skip_standing", "motion.loop", "loop.", "retime.", "warp.")


def sound_files(prompts: list[str], section: CompareSection) -> tuple[dict[str, Path], list[str]]:
    """By prompt, as far as they are found, and a fault if `compare.sound` lacks any."""
    if section.sound is False:
        return {}, []
    named = section.sound if isinstance(section.sound, Path) else None
    folders = [named] if named else [method.folder for method in section.methods]
    suffixes = AUDIO_SUFFIXES + (VIDEO_SUFFIXES if named else ())
    found: dict[str, Path] = {}
    for folder in folders:
        files = [file for file in visible_files(folder) if file.suffix.lower() in suffixes]
        for file in sorted(files, key=lambda file: suffixes.index(file.suffix.lower())):
            name = file.relative_to(folder).with_suffix("").as_posix()
            found.setdefault(folded(name), file)
    files_by_prompt = {name: found[folded(name)] for name in prompts if folded(name) in found}
    lacking = [name for name in prompts if name not in files_by_prompt]
    return files_by_prompt, [
        f"{named} has no sound for {short_list(lacking)}"
    ] if named and lacking else []


def notes_on_timing(values: Values) -> list[str]:
    """For motions that are shown with sound."""
    keys = [key for key, value in values.items() if value and key.startswith(_RETIMING)]
    note = f"{short_list(keys)} changes the motion's timing, and not the sound's."
    return [note] if keys else []
