"""A study as an archive that JATOS imports: one folder of assets, and a .jas that describes it."""

import json
import re
import uuid
import zipfile
from pathlib import Path

from ...errors import FootslipError
from ...files import Json, atomic
from ..player_files import index_page, player_files
from ..protocol import edition_of, for_player
from ..schema import Protocol
from ..session import session
from ..sets import RenderedSet
from ..store import database_of, writing

VERSION = 1  # of the lines of result data

# MicroPython lacks these two modules, and skips the annotations that they are for.
_STUB_MODULES = {"/typing.py": "TYPE_CHECKING = False", "/__future__.py": "annotations = 0"}


def write_archive(rendered: RenderedSet, path: Path, completion_url: str) -> None:
    if completion_url and not re.fullmatch(r"https?://[^\s<>\"]+", completion_url):
        raise FootslipError("completion-url must be an address that begins with https://")
    protocol, files = rendered.protocol(), player_files()
    with writing(database_of(rendered.folder.path)) as store:
        store.add_protocol(protocol)  # so that its results can be read whatever is edited later
    rendered.save_tables()
    name = f"footslip_{uuid.uuid4().hex[:12]}"
    page = index_page(protocol["rules"]).replace('src="local.js"', 'src="online.js"')
    page = page.replace("<script ", '<script defer src="jatos.js"></script>\n<script ', 1)
    prolific = bool(re.match(r"https?://([\w-]+\.)*prolific\.com?/", completion_url))
    del files["local.js"], files["index.html"]
    clips = {clip["file"]: rendered.folder.find(dict(clip)) for clip in protocol["clips"]}
    with atomic(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        about = _properties(protocol["title"], name, completion_url)
        archive.writestr(f"{name}.jas", json.dumps(about, indent=1))
        archive.writestr(f"{name}/index.html", page)
        exported = for_page(protocol, name) | {"prolific": prolific}
        archive.writestr(f"{name}/study.json", json.dumps(exported))
        for inner, file in (files | clips).items():
            assert file
            archive.writestr(f"{name}/{inner}", file.read_bytes())


def for_page(protocol: Protocol, name: str) -> Json:
    """The content of study.json. Participants can read it, so it has no title and no factors."""
    named = ("level", "pool", "references", "blocks", "between", "truth")
    rules = {**protocol["rules"], **dict.fromkeys(named), "sides": bool(protocol["rules"]["sides"])}
    needed = ("levels", "step", "present", "absent", "visits")
    texts = [{k: v for k, v in clip.items() if k == "prompt_text"} for clip in protocol["clips"]]
    blind = {
        "rules": rules,
        "clips": [session.video_of(c) | t for c, t in zip(protocol["clips"], texts, strict=True)],
        "conditions": [{k: v for k, v in c.items() if k in needed} for c in protocol["conditions"]],
        "groups": protocol["groups"],
    }
    folder = Path(session.__file__).parent
    sources = {
        f"/experiment/{m}.py": (folder / f"{m}.py").read_text("utf-8") for m in session.PORTABLE
    }
    return {
        "version": VERSION,
        "name": name,
        "edition": edition_of(protocol),
        "study": for_player(protocol),
        "protocol": blind,
        "sources": sources | _STUB_MODULES,
    }


def _properties(title: str, name: str, completion_url: str) -> Json:
    """New UUIDs each time, so that importing never replaces a study that people are taking."""
    workers = ["Jatos", "PersonalSingle", "PersonalMultiple", "GeneralSingle", "GeneralMultiple"]
    component = {"title": "Trials", "htmlFilePath": "index.html", "reloadable": True}
    batch = {"title": "Default", "allowedWorkerTypes": workers}
    return {
        "version": "3",
        "data": {
            "uuid": str(uuid.uuid4()),
            "title": re.sub(r"[<>]", "", title).strip()[:200] or name,  # JATOS refuses markup
            "description": "Exported by Footslip",
            "dirName": name,
            "groupStudy": False,
            "endRedirectUrl": completion_url,
            "componentList": [{"uuid": str(uuid.uuid4()), "active": True, **component}],
            "batchList": [{"uuid": str(uuid.uuid4()), "active": True, **batch}],
        },
    }
