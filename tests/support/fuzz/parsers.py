"""Each parser, with sound input and a way to damage it.

`PARSERS[name](folder)` gives a function of a `random.Random`, which damages one input and uses it
as a command would. That must return, or raise a FootslipError. Given None, it does no damage.
"""

import gzip
import io
import json
import pickle
import shutil
import tomllib
import zipfile
from itertools import count
from pathlib import Path

import numpy as np

from footslip_addon import api
from footslip_addon.edit.retarget.bone_map import read_map
from footslip_addon.errors import FootslipError
from footslip_addon.experiment.jatos.results import import_results
from footslip_addon.experiment.server.api import RefusedError
from footslip_addon.experiment.session.session import Session
from footslip_addon.experiment.sets import open_set
from footslip_addon.formats.arrays.storage import load_arrays
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.formats.bvh.reader import read_bvh
from footslip_addon.formats.load import generated_capture
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk
from footslip_addon.render.settings import RenderSettings
from footslip_addon.render.video import boxes, mp4
from footslip_addon.slip.measure.user_thresholds import read_contexts
from footslip_addon.stimuli.soccer.load import load_match
from footslip_addon.stimuli.soccer.settings import MatchSettings
from footslip_addon.study.plan.given_contacts import with_contacts
from footslip_addon.study.spec.reader import read_study
from footslip_addon.study.spec.shots import shot_of
from footslip_addon.study.spec.writer import presets

from ...formats.arrays import smpl_files
from ...formats.gltf import files as gltf_files
from .. import contexts, experiments, fbx, samples, tracks
from ..edits import edited
from ..samples import foreign_bvh
from . import mutations as damage

RELEASE = Path(__file__).parents[2] / "released/0.1.0"
PARSERS = {}


def parser(name):
    return lambda function: PARSERS.setdefault(name, function)


def _text_file(folder, texts, use):
    """`texts` are by their files' names."""

    def case(chance):
        name = chance.choice(list(texts)) if chance else next(iter(texts))
        data = damage.damaged_text(texts[name], chance) if chance else texts[name].encode()
        if name.endswith(".gz"):
            data = gzip.compress(texts[name].encode(), mtime=0)
            data = damage.damaged_bytes(data, chance)
        (folder / name).write_bytes(data)
        use(folder / name)

    return case


def _animate(path, **options):
    match = load_match(str(path), MatchSettings(detail="none", **options), 10, 0.2)
    assert all(np.isfinite(each.places).all() for each in match.players)
    assert np.isfinite(match.ball).all()


def _few(game):
    """The match with one player a side."""
    kept = {name: getattr(game, name)[:, 4:6] for name in ("places", "facing", "kicks")}
    return type(game)(**vars(game) | kept | {"players": game.players[4:6]})


@parser("tracking tables")
def _tables(folder):
    game = _few(tracks.game())
    (folder / "away.csv").write_text(tracks.metrica_text(game, "attackers", "Away", 4))
    rows = [[f"2019-09-22T16:45:0{r[0]}.5Z", *r] for r in tracks.table_rows(game, 4)]
    texts = {
        "long.csv": tracks.table_text(tracks.table_rows(game, 4)),
        "stamps.csv": tracks.table_text(rows, f"time,{tracks.HEADER}"),
        "times.csv": tracks.table_text(tracks.table_rows(game, 4)).replace("cycle", "time"),
        "home.csv": tracks.metrica_text(game, "defenders", "Home", 4),
        "kloppy.csv": tracks.kloppy_text(game, cycles=4),
        "rcg2.csv": tracks.rcg2csv_text(game, 4),
    }
    return _text_file(folder, texts, _animate)


@parser("RoboCup logs")
def _logs(folder):
    text = tracks.log_text(_few(tracks.game()), 4)
    return _text_file(folder, dict.fromkeys(["a.rcg", "b.rcg", "a.rcg.gz"], text), _animate)


def _use_motion(path, **options):
    """Read, measure and write back its first clip."""
    motion = api.load_all(path, **options)[0]
    assert np.isfinite(motion.joints()).all()
    if len(motion) < 2000:
        api.inspect(motion)
        motion.save(path.with_stem("out"), force=True)


@parser("BVH")
def _bvh(folder):
    sound = foreign_bvh(generate_walk(WalkSettings(seconds=0.2, fps=30)))
    text, path = sound.decode("latin-1"), folder / "a.bvh"

    def case(chance):
        if chance and chance.random() < 0.6:
            path.write_bytes(damage.damaged_text(text, chance))
        else:
            path.write_bytes(damage.damaged_bytes(sound, chance) if chance else sound)
        write_bvh(file := read_bvh(path), folder / "b.bvh")
        again = read_bvh(folder / "b.bvh")
        assert (again.joints, again.fps) == (file.joints, file.fps)
        assert np.allclose(again.values, file.values, rtol=0, atol=1e-6, equal_nan=True)
        _use_motion(path)

    return case


@parser("edits' keys and paths")
def _notation(_):
    gait = samples.walk(fps=15, seconds=2.5)
    typed = [
        ("warp", "keys", "1=1.3, 30f=34f"),
        ("offset", "keys", "1.2: Hips up=-0.1 yaw=20; 2f: Head pitch=9"),
        ("blend", "keys", "1=0, 1.5=1"),
        ("follow", "path", "0,0; 2,1,0.1; 3,-1"),
        ("follow", "speed", "0=0.5, 2=1.6"),
    ]

    def case(chance):
        name, option, text = chance.choice(typed) if chance else typed[0]
        options = {"path": "0,0; 3,0"} if name == "follow" else {}
        options[option] = damage.damaged_text(text, chance).decode() if chance else text
        result = edited(name, *[gait] * (1 + (name == "blend")), clean=False, **options)
        assert np.isfinite(result.clip.rotations).all()

    return case


def _gltf(kind):
    built = gltf_files.awkward(0) if kind == "awkward" else gltf_files.walker(4)[0]
    built.json["skins"][0]["inverseBindMatrices"] = built.accessor(
        np.tile(np.eye(4).ravel(), (len(built.json["skins"][0]["joints"]), 1))
    )
    built.add("images", bufferView=built.view(gltf_files.PNG), mimeType="image/png")
    bones = {"hips": 1, "leftUpperLeg": 3, "leftLowerLeg": 4, "leftFoot": 5}
    if kind == "VRM":
        listed = [{"bone": bone, "node": node} for bone, node in bones.items()]
        built.json["extensions"] = {kind: {"humanoid": {"humanBones": listed}}}
    elif kind == "VRMC_vrm":
        named = {bone: {"node": node} for bone, node in bones.items()}
        built.json["extensions"] = {kind: {"humanoid": {"humanBones": named}}}
    return built


@parser("glTF and VRM JSON")
def _gltf_json(folder):
    kinds = {"a.gltf": "plain", "b.glb": "awkward", "c.vrm": "VRM", "d.vrm": "VRMC_vrm"}
    sound = {name: _gltf(kind) for name, kind in kinds.items()}
    trees = {name: built.json for name, built in sound.items()}

    def case(chance):
        name = chance.choice(list(kinds)) if chance else "c.vrm"
        built, tree = sound[name], trees[name]
        built.json = damage.damaged_tree(tree, chance) if chance else tree
        _use_motion(built.save(folder / name))

    return case


@parser("GLB bytes")
def _glb(folder):
    built = _gltf("plain")
    data, size = built.save(path := folder / "a.glb").read_bytes(), len(built.binary) + 8

    def case(chance):
        parts = [data[:20], data[20:-size], data[-size:]]
        if chance:
            part = chance.choice([0, 1, 2, 2, 2, 2])
            parts[part] = damage.damaged_bytes(parts[part], chance)
        path.write_bytes(b"".join(parts))
        _use_motion(path)

    return case


def _fbx():
    built, models = fbx.Builder(), {None: 0}
    _, layer = built.take("Walk", 0, 0.1)
    for name, parent, offset in gltf_files.BODY:
        own = {"Lcl Translation": tuple(100.0 * v for v in offset), "PreRotation": (0.0, 5.0, 0.0)}
        models[name] = built.model(name, models[parent], own | {"RotationActive": 1})
    for name, flags in (("Hips", fbx.LINEAR), (gltf_files.BODY[2][0], 0x108)):
        turns = np.arange(12.0).reshape(4, 3)
        built.animate(layer, models[name], "Lcl Rotation", np.arange(4) / 30, turns, flags)
    built.skin({models[gltf_files.BODY[-1][0]]: np.eye(4)})
    return built.records()


def _damaged_records(records, chance):
    """A copy in which one record is lost, doubled or emptied, or has another value."""

    def every(own):
        return [found for each in own for found in [(own, each), *every(each[2])]]

    def copied(own):
        return [(name, list(values), copied(children)) for name, values, children in own]

    records = copied(records)
    listed = every(records)
    owner, chosen = chance.choice(listed)
    way, values = chance.randrange(10), chosen[1]
    at = next(k for k, each in enumerate(owner) if each is chosen)
    if way < 2 or not values:
        owner[at : at + 1] = [chosen] * (2 * chance.randrange(2))
    elif way == 2:
        del values[chance.randrange(len(values)) :]
    else:
        k = max(chance.randrange(len(values)), chance.randrange(len(values)))
        others = [value for _, each in listed for value in each[1]]
        if isinstance(own := values[k], np.ndarray) and way > 3:
            new = np.ravel(damage.damaged_array(own, chance))
            values[k] = new if new.dtype == own.dtype else own[:-1]
        elif isinstance(own, float) and way > 3:
            values[k] = float(chance.choice(damage.ODD_NUMBERS))
        else:
            numbers = [-1, 0, 7, 2**31 - 1, np.int64(2**62), np.int64(-(2**63))]
            alike = [value for value in others if type(value) is type(own)]
            values[k] = chance.choice([others, alike, alike, numbers][chance.randrange(4)])
    return records


def _fbx_file(folder, write, damage_file):
    records = _fbx()

    def case(chance):
        if chance and chance.random() < 0.4:
            data = damage_file(write(records), chance)
        else:
            data = write(_damaged_records(records, chance) if chance else records)
        (folder / "a.fbx").write_bytes(data)
        _use_motion(folder / "a.fbx")

    return case


@parser("binary FBX")
def _fbx_binary(folder):
    return _fbx_file(folder, lambda records: fbx.to_binary(records, 7400), damage.damaged_bytes)


@parser("ASCII FBX")
def _fbx_text(folder):
    return _fbx_file(
        folder,
        lambda records: fbx.to_text(records).encode(),
        lambda data, chance: damage.damaged_text(data.decode(), chance),
    )


def _smpl_take():
    offsets, poses = smpl_files.mean_offsets(), np.random.default_rng(0).normal(0, 0.05, (6, 24, 3))
    return smpl_files.Take(offsets, poses, np.arange(6)[:, None] * [0, 0, 0.03] + [0, 1.15, 0])


def _array_file(folder, values, use=_use_motion):
    """`values` are by their files' names."""

    def case(chance):
        name = chance.choice(list(values)) if chance else next(iter(values))
        value, in_bytes = values[name], chance and chance.random() < 0.3
        if chance and not in_bytes:
            is_plain = isinstance(value, np.ndarray)
            value = (damage.damaged_array if is_plain else damage.damaged_tree)(value, chance)
        path = smpl_files.saved(folder / name, value)
        if in_bytes:
            data, cut = path.read_bytes(), chance.choice([128, 400, None])
            head = data[:cut]
            path.write_bytes(damage.damaged_bytes(head, chance) + data[len(head) :])
        use(path)

    return case


@parser("pickles, .npy and .npz")
def _containers(folder):
    grid = np.arange(6.0).reshape(2, 3)
    value = {"a": grid, "b": [grid.T, np.float32(2), "text", (1, 2**70, None)], "c": {b"d": {1}}}
    sound = [pickle.dumps(value, protocol) for protocol in (5, 0, 2)]
    for name, own in (("a.npy", grid), ("a.npy", value), ("a.npz", {"a": grid, "b": {"c": grid}})):
        sound.append(smpl_files.saved(folder / name, own).read_bytes())

    def case(chance):
        data = damage.damaged_bytes(chance.choice(sound), chance) if chance else sound[0]
        (folder / "a.npy").write_bytes(data)
        load_arrays(folder / "a.npy", stand_ins=len(data) % 2 == 0)

    return case


@parser("joint arrays")
def _joints(folder):
    joints = _smpl_take().joints()[:, :22].astype("f4")
    batch = {"motion": np.stack([joints.transpose(1, 2, 0)] * 2), "text": ["walks", "runs"]}
    batch |= {"lengths": np.array([6, 5]), "num_samples": 2, "num_repetitions": 1}
    named = {"joints": joints, "fps": 20, "parents": np.array(smpl_files.PARENTS[24][:22])}
    named |= {"joint_names": np.array([f"joint{k}" for k in range(22)])}
    features = np.zeros((6, 263), "f4")
    features[:, 3], features[:, 4:67] = (
        joints[:, 0, 1],
        (joints[:, 1:] - joints[:, :1] * [1, 0, 1]).reshape(6, -1),
    )
    values = {"a.npy": joints, "results.npy": batch, "b.npz": named, "c.pkl": batch}
    return _array_file(folder, values | {"features.npy": features})


@parser("SMPL parameters")
def _smpl(folder):
    take = _smpl_take().turned(smpl_files.Y_TO_Z)
    values = {"a.npz": smpl_files.amass(take), "b.npz": smpl_files.stageii(take)}
    return _array_file(folder, values | {"c.pkl": smpl_files.edge(take)})


@parser("SMPL body models")
def _body_models(folder):
    take = _smpl_take().turned(smpl_files.Y_TO_Z)
    motion = smpl_files.saved(folder / "a.npz", smpl_files.amass(take))
    values = dict.fromkeys(["model.npz", "model.pkl"], smpl_files.model(take.rest(52)))
    return _array_file(folder, values, lambda path: _use_motion(motion, body_model=str(path)))


def _toml_file(folder, texts, use):
    trees = [tomllib.loads(text) for text in texts]

    def case(chance):
        k = chance.randrange(len(texts)) if chance else 0
        data = damage.damaged_toml(texts[k], trees[k], chance) if chance else texts[k].encode()
        (folder / "a.toml").write_bytes(data)
        use(folder / "a.toml")

    return case


@parser("bone maps")
def _maps(folder):
    text = 'version = 1\n[source]\nhips = "Hips"\nleftFoot = ""\n[target]\nleft_thigh = "a.L"\n'
    return _toml_file(folder, [text], read_map)


def _use_study(path):
    """Up to its first trial."""
    study = read_study(path)
    for cell in study.cells[:2]:
        shot_of(cell.values)
    if len(study.cells) < 100:
        Session(experiments.planned_without_motion(study), 1, 0, []).view()


@parser("study files")
def _studies(folder):
    shutil.copytree(RELEASE / "motions", folder / "motions")
    (folder / "keys").mkdir()
    files = [path for name, path in presets().items() if name != "compare"]
    files += [path for path in (RELEASE / "keys").iterdir() if path.stat().st_size < 5000]
    texts = [path.read_text(encoding="utf-8") for path in sorted(files, key=lambda p: p.name)]
    return _toml_file(folder / "keys", texts, _use_study)


def _two_methods(folder):
    for name in ("ours/a1", "ours/b2", "theirs/a1", "theirs/b2"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.mp4").write_bytes(name.encode())


@parser("comparisons")
def _comparisons(folder):
    _two_methods(folder)
    (folder / "texts.txt").write_text("a1: walks")
    text = "version = 2\n[compare]\nmethods = ['ours', 'theirs']\nprompts = 'texts.txt'\n"
    text += "[experiment]\ntrials = 2\ntie = true\n[experiment.text]\ncontinue = 'On'\n"
    return _toml_file(folder, [text], _use_study)


@parser("prompt texts")
def _prompts(folder):
    _two_methods(folder)
    texts = {
        "p.csv": 'id,text,seconds\na1,"walks, then stops",2\nb2.mp4,runs,3\n',
        "p.txt": "a1: walks#walk/VERB#0.0#0.0\nb2 runs\n",
        "p.tsv": "a1\twalks\nb2\truns\n",
        "p.json": json.dumps([{"id": "a1", "text": ["walks"]}, {"id": 2, "text": "x"}], indent=1),
    }

    def use(path):
        study = folder / "study.toml"
        study.write_text(f"[compare]\nmethods = ['ours', 'theirs']\nprompts = '{path.name}'")
        read_study(study)

    return _text_file(folder, texts, use)


@parser("contacts")
def _contacts(folder):
    capture = generated_capture(generate_walk(WalkSettings(seconds=1.5)), "walk")
    texts = {"contacts": "left 0-18, right 16-33, left 32-44"}
    return _text_file(folder, texts, lambda path: with_contacts(capture, path.read_text()).gait)


@parser("options that are text")
def _options(folder):
    walk, table = folder / "a.npy", folder / "a.csv"
    np.save(walk, _smpl_take().joints()[:, :22])
    table.write_text(tracks.kloppy_text(_few(tracks.game()), ["P1", "P2"], 4))
    uses = {
        "640x480": lambda text: RenderSettings(size=text).pixels(),
        "time=timestamp, home=P1": lambda text: _animate(table, columns=text),
        "0,0; 1,1": lambda text: _animate(table, columns="home=P1", pitch=text),
        "0.01": lambda text: api.load(walk, floor=text),
        "m": lambda text: api.load(walk, units=text),
        "0; *": lambda text: api.load(walk, clip=text),
        "smpl": lambda text: api.load(walk, skeleton=text),
        "left_hip,left_knee,left_ankle": lambda text: api.load(walk, left_leg=text),
    }

    def case(chance):
        text = chance.choice(list(uses)) if chance else "0,0; 1,1"
        uses[text](damage.damaged_text(text, chance).decode() if chance else text)

    return case


def _json_file(path, use):
    tree = json.loads(path.read_bytes())

    def case(chance):
        path.write_bytes(damage.damaged_json(tree, chance) if chance else json.dumps(tree).encode())
        use()

    return case


@parser("viewing contexts")
def _contexts(folder):
    own = contexts.context("near", gliding=contexts.threshold(20, 5))
    path = contexts.write_results(folder / "results.json", own, own | {"name": "far"})
    return _json_file(path, lambda: read_contexts(path))


def _released_set(folder):
    shutil.copy(RELEASE / "sets/gliding.toml", folder)
    return shutil.copytree(RELEASE / "sets/gliding", folder / "gliding")


@parser("manifests")
def _manifests(folder):
    place = _released_set(folder)
    return _json_file(place / "manifest.json", lambda: open_set(place).protocol())


@parser("a set's other JSON files")
def _records(folder):
    place = _released_set(folder)
    open_set(place).save_tables()
    (folder / "gliding.toml").unlink()
    record = place / "records" / f"{min((place / 'clips').iterdir()).stem}.json"
    files = [place / "results/tables.json", place / "records/set.json", record]
    cases = [_json_file(file, lambda: open_set(place).protocol()) for file in files]

    def case(chance):
        chosen = chance.choice(cases) if chance else cases[0]
        try:
            chosen(chance)
        finally:
            chosen(None)  # which puts the file back

    return case


@parser("JATOS results")
def _jatos(folder):
    place, text = _released_set(folder), (RELEASE / "jatos.txt").read_text(encoding="utf-8")
    lines = list(map(json.loads, text.splitlines()))
    lines = list({line["kind"]: line for line in reversed(lines)}.values())[::-1]

    def case(chance):
        """Each is a new visitor, with one line of each kind."""
        name, way = (f"p{chance.random()}", chance.randrange(8)) if chance else ("p", None)
        own = [line | {"visit": name, "participant": name} for line in lines]
        if way is not None and way > 1:
            k = chance.randrange(len(own))
            own[k] = damage.damaged_tree(own[k], chance)
        data = "\n".join(map(json.dumps, own)).encode()
        if way == 0:
            data = damage.damaged_text(data.decode(), chance)
        elif way == 1:
            with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(
                    zipfile.ZipInfo("result/data.txt"), data[:200], zipfile.ZIP_DEFLATED
                )
            data = damage.damaged_bytes(packed.getvalue(), chance)
        (folder / "jatos.txt").write_bytes(data)
        import_results(place, [folder / "jatos.txt"])

    return case


@parser("the player's requests")
def _requests(folder):
    study, visitors = experiments.api_of(_released_set(folder)), count()

    def case(chance):
        """In process. The server answers a ValueError or a refusal with status 400."""
        name = f"p{next(visitors)}"
        begin = {"participant": name, "consent": True, "details": {"browser": "x"}}
        begun = study.respond("begin", begin)
        answer = experiments.answer_to(begun["view"], begun["token"], 0)
        fault = {"token": begun["token"], "name": "clip", "number": 0, "error": "lost"}
        requests = {"answer": answer, "look": begin, "begin": begin | {"participant": f"{name}b"}}
        requests |= {"fault": fault, "questionnaire": {"token": begun["token"], "answers": {}}}
        kind = chance.choice([*requests, "answer", "answer"]) if chance else "answer"
        request = damage.damaged_tree(requests[kind], chance) if chance else answer
        try:
            study.respond(kind, request)
        except (ValueError, RefusedError) as error:
            raise FootslipError(str(error)) from error

    return case


@parser("MP4 headers")
def _videos(folder):
    clip = json.loads((RELEASE / "sets/gliding/manifest.json").read_bytes())["clips"][0]
    data = (RELEASE / "sets/gliding" / clip["file"]).read_bytes()
    head = data[: data.index(b"mdat") + 4]

    def case(chance):
        start = damage.damaged_bytes(head, chance) if chance else head
        (folder / "a.mp4").write_bytes(start + data[len(head) :])
        assert boxes.display_of(folder / "a.mp4")[0] in range(4)
        mp4.finish(folder / "a.mp4", folder / "b.mp4", clip["frames"], clip["fps"])

    return case
