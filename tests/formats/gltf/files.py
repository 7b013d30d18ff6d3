"""glTF files for the tests, built and taken apart with no code of Footslip's."""

import base64
import json
import struct
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from footslip_addon.formats.gltf.file import open_file
from footslip_addon.formats.motion_file import Change, NewClip
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.formats.space import Space
from footslip_addon.motion import rotations as rot

CODES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
BODY = [("Hips", None, (0, 0.95, 0)), ("Spine", "Hips", (0, 0.3, 0))]
for side, x in (("Left", 0.1), ("Right", -0.1)):
    BODY += [
        (f"{side}UpLeg", "Hips", (x, 0, 0)),
        (f"{side}Leg", f"{side}UpLeg", (0, -0.45, 0.01)),
        (f"{side}Foot", f"{side}Leg", (0, -0.42, -0.01)),
        (f"{side}Toe", f"{side}Foot", (0, -0.06, 0.14)),
    ]
NAMES = [name for name, _, _ in BODY]


class Builder:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.binary = bytearray()

    def add(self, kind, **properties):
        self.json.setdefault(kind, []).append(properties)
        return len(self.json[kind]) - 1

    def node(self, name, parent=None, **properties):
        index = self.add("nodes", name=name, **properties)
        if parent is None:
            self.json["scenes"][0]["nodes"].append(index)
        else:
            self.json["nodes"][parent].setdefault("children", []).append(index)
        return index

    def view(self, data, **properties):
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add(
            "bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **properties
        )

    def accessor(self, values, code="f4", form="plain"):
        values = np.asarray(values, float).reshape(len(values), -1)
        own = {"componentType": CODES[code], "count": len(values), "type": TYPES[values.shape[1]]}
        if form == "normalized":
            values, own["normalized"] = np.round(values * np.iinfo(code).max), True
        values = values.astype(code)
        if form == "bounded":
            own |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        if form == "strided":
            wide = np.pad(values, ((0, 0), (1, 2)), constant_values=99)
            own |= {"bufferView": self.view(wide.tobytes(), byteStride=wide[0].nbytes)}
            return self.add("accessors", byteOffset=4, **own)
        if form == "sparse":
            rows = np.arange(0, len(values), 2, dtype="u2")
            indices = {"bufferView": self.view(rows.tobytes()), "componentType": CODES["u2"]}
            own["sparse"] = {"count": len(rows), "indices": indices}
            own["sparse"]["values"] = {"bufferView": self.view(values[rows].tobytes())}
            values[rows] = 0
        return self.add("accessors", bufferView=self.view(values.tobytes()), **own)

    def mesh(self, skinned=False):
        attributes = {"POSITION": self.accessor(np.eye(3), form="bounded")}
        if skinned:
            attributes["JOINTS_0"] = self.accessor(np.zeros((3, 4)), "u1")
            attributes["WEIGHTS_0"] = self.accessor([[1, 0, 0, 0]] * 3)
        return self.add("meshes", primitives=[{"attributes": attributes}])

    def body(self, parent=None, skin=True):
        """Returns its nodes by name."""
        nodes = {None: parent}
        for name, above, offset in BODY:
            nodes[name] = self.node(name, nodes[above], translation=list(offset))
        del nodes[None]
        if skin:
            skin = self.add("skins", joints=list(nodes.values()))
            self.node("Body", mesh=self.mesh(skinned=True), skin=skin)
        return nodes

    def clip(self, name=None):
        self.add("animations", channels=[], samplers=[], **({"name": name} if name else {}))
        return self.json["animations"][-1]

    def channel(self, node, path, times, values, interpolation="LINEAR", **form):
        """In the latest clip."""
        clip, source = self.json["animations"][-1], self.accessor(times, form="bounded")
        output = self.accessor(values, **form)
        target = {"node": node, "path": path}
        clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
        clip["samplers"].append({"input": source, "output": output, "interpolation": interpolation})
        return clip["channels"][-1]

    def swing(self, nodes, times, seed=0):
        """Turn each of the nodes on these times, and move the first."""
        rng = np.random.default_rng(seed)
        for node in nodes.values():
            self.channel(node, "rotation", times, turns(rng, len(times)))
        self.channel(nodes["Hips"], "translation", times, rng.normal(1, 0.1, (len(times), 3)))

    def save(self, path, uri=None):
        """A .gltf has its buffer inside it, unless `uri` names a file for that."""
        tree, binary = dict(self.json), bytes(self.binary)
        path.parent.mkdir(parents=True, exist_ok=True)
        if binary:
            tree["buffers"] = [{"byteLength": len(binary)}, *tree.get("buffers", ())]
        if path.suffix != ".gltf":
            text = json.dumps(tree).encode()
            text += b" " * (-len(text) % 4)
            chunks = struct.pack("<I4s", len(text), b"JSON") + text
            chunks += struct.pack("<I4s", len(binary), b"BIN\0") + binary
            path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
            return path
        inside = "data:application/gltf-buffer;base64," + base64.b64encode(binary).decode()
        tree["buffers"][0]["uri"] = uri or inside
        if uri:
            (path.parent / unquote(uri)).write_bytes(binary)
        path.write_text(json.dumps(tree))
        return path


def turns(rng, count, size=0.3):
    """(count, 4) in glTF's order."""
    q = np.append(rng.normal(0, size, (count, 3)), np.ones((count, 1)), axis=1)
    return q / np.linalg.norm(q, axis=1, keepdims=True)


def walker(frames=12, fps=30, clips=("Walk",)):
    built = Builder()
    nodes = built.body(built.node("Armature"))
    for seed, name in enumerate(clips):
        built.clip(name)
        built.swing(nodes, np.arange(frames) / fps, seed)
    return built, nodes


def awkward(seed):
    """Every kind of channel, each on its own times, under nodes with matrices and scales."""
    rng, built = np.random.default_rng(seed), Builder()
    z_up = [0.01, 0, 0, 0, 0, 0, -0.01, 0, 0, 0.01, 0, 0, 1, 2, 3, 1]
    inner = built.node("Armature", built.node("Scene", matrix=z_up), scale=[100, 100, 100])
    nodes = built.body(inner)
    spine = built.json["nodes"][nodes["Spine"]]
    del spine["translation"]
    spine["matrix"] = [0, -2, 0, 0, -1, 0, 0, 0, 0, 0, 1.5, 0, 0, 0.3, 0, 1]  # mirrored
    built.node("Head", nodes["Spine"], translation=[0.1, 0.2, 0.3])
    built.clip("Mixed")
    forms = [{}, {"form": "sparse"}, {"form": "normalized", "code": "i2"}]
    for number, node in enumerate(node for name, node in nodes.items() if name != "Spine"):
        for path in ("rotation", "translation", "scale"):
            frames = np.sort(rng.choice(np.arange(15, 45), rng.integers(1, 20), replace=False))
            kind = ("LINEAR", "STEP", "CUBICSPLINE")[rng.integers(3 if len(frames) > 1 else 2)]
            count = len(frames) * (3 if kind == "CUBICSPLINE" else 1)
            if path == "rotation":
                values, form = turns(rng, count), forms[number % 3]
                values *= rng.choice([-1, 1], (count, 1)) if kind == "LINEAR" else 1
            else:
                values, form = rng.normal(1 if path == "scale" else 0.2, 0.05, (count, 3)), {}
            built.channel(node, path, frames / 30, values, kind, **form)
    return built


def opened(path, **settings):
    return open_file(path, ImportSettings(**settings))


def edited(clip):
    """With its root moved and its first joint named for a thigh turned, more on each frame."""
    clip, names = clip.copy(), [name.lower() for name in clip.skeleton.names]
    thigh = next((j for j, name in enumerate(names) if "leg" in name or "thigh" in name), 1)
    turn = rot.about_axis(np.array([0.6, 0.8, 0]), np.linspace(0.2, 0.5, len(clip)))
    clip.rotations[:, thigh] = rot.multiply(turn, clip.rotations[:, thigh])
    clip.translations[:, 0] += np.linspace(0.1, 0.3, len(clip))[:, None]
    return clip


def retimed(clip, frames, fps):
    return replace(clip[np.arange(frames) % len(clip)], fps=fps)


def write(file, clips, path, only=False):
    """`clips` are by their numbers, in the file's own units and axes."""
    return file.write([Change(index, clip, Space()) for index, clip in clips.items()], path, only)


def add(file, clips, path, only=False):
    """The same for new clips, by their names."""
    changes = [Change(0, clip, Space(), new=NewClip(name)) for name, clip in clips.items()]
    return file.write(changes, path, only)


class Contents:
    """A file's JSON, and the bytes behind its views and accessors."""

    def __init__(self, path):
        data, self.buffers = path.read_bytes(), []
        if data.startswith(b"glTF"):
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            data, self.buffers = data[20:end], [data[end + 8 :]]
        self.json = json.loads(data)
        for uri in (buffer.get("uri") for buffer in self.json.get("buffers", ())):
            if uri and uri.startswith("data:"):
                self.buffers.append(base64.b64decode(uri.split(",")[1]))
            elif uri:
                self.buffers.append((path.parent / unquote(uri)).read_bytes())

    def span(self, view):
        start = view.get("byteOffset", 0)
        return self.buffers[view["buffer"]][start : start + view["byteLength"]]

    def view(self, index):
        return self.span(self.json["bufferViews"][index])

    def accessor(self, index):
        own = self.json["accessors"][index]
        return own, self.view(own["bufferView"]) if "bufferView" in own else None

    def channels(self, clip):
        """By their targets as text, with all that they refer to."""
        animation, found = self.json["animations"][clip], {}
        for channel in animation["channels"]:
            sampler = animation["samplers"][channel["sampler"]]
            data = [self.accessor(sampler[key]) for key in ("input", "output")]
            found[" ".join(map(str, channel["target"].values()))] = channel, sampler, data
        return found

    def all_but_animation(self):
        apart = ("animations", "accessors", "bufferViews", "buffers")
        parts = [part for mesh in self.json.get("meshes", ()) for part in mesh["primitives"]]
        used = [index for part in parts for index in part["attributes"].values()]
        used += [part["indices"] for part in parts if "indices" in part]
        used += [s["inverseBindMatrices"] for s in self.json["skins"] if "inverseBindMatrices" in s]
        images = [each["bufferView"] for each in self.json.get("images", ()) if "uri" not in each]
        tree = {key: value for key, value in self.json.items() if key not in apart}
        return tree, list(map(self.accessor, used)), list(map(self.view, images))
