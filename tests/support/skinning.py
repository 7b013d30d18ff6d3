"""A glTF player that shares no code with Footslip: 4×4 matrices and linear blend skinning.

All that it gives is in the file's units, with Z up as Blender has it.
"""

import base64
import json
import struct
from functools import cached_property
from urllib.parse import unquote

import numpy as np

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_UNMOVED = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


class Gltf:
    def __init__(self, path):
        data, chunk = path.read_bytes(), b""
        if data.startswith(b"glTF"):
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            data, chunk = data[20:end], data[end + 8 :]
        self.json = json.loads(data)
        self._buffers = [_bytes(path, each.get("uri"), chunk) for each in self.json["buffers"]]
        self._nodes = self.json["nodes"]
        self.names = [node.get("name", f"Node_{k}") for k, node in enumerate(self._nodes)]
        self.parents = {
            c: k for k, node in enumerate(self._nodes) for c in node.get("children", ())
        }
        self.clips = [clip.get("name", "") for clip in self.json.get("animations", ())]

    def below(self, node):
        """The node and all that hang from it."""
        children = self._nodes[node].get("children", ())
        return [node, *(each for child in children for each in self.below(child))]

    def times(self, clip):
        """Of the keys of the clip's densest channel. `clip` is its number."""
        inputs = {sampler["input"] for sampler in self.json["animations"][clip]["samplers"]}
        return max((self._values(each)[:, 0] for each in inputs), key=len)

    def matrices(self, clip=None, times=(0.0,)):
        """(frames, nodes, 4, 4), in the world. With no clip, it is the rest pose."""
        times, keyed = np.asarray(times, float), {}
        if clip is not None:
            animation = self.json["animations"][clip]
            for channel in animation["channels"]:
                node, path = channel["target"]["node"], channel["target"]["path"]
                if path in _UNMOVED:
                    keyed[node, path] = self._sampled(
                        animation["samplers"][channel["sampler"]], times
                    )
        world = np.empty((len(times), len(self._nodes), 4, 4))
        roots = [k for k in range(len(self._nodes)) if k not in self.parents]
        for k in (each for root in roots for each in self.below(root)):
            node = self._nodes[k]
            if "matrix" in node:
                local = np.reshape(node["matrix"], (4, 4)).T
            else:
                parts = (keyed.get((k, p), [node.get(p, same)]) for p, same in _UNMOVED.items())
                local = _composed(*(np.asarray(part, float) for part in parts))
            world[:, k] = (world[:, self.parents[k]] if k in self.parents else _Z_UP) @ local
        return world

    def skin(self, matrices, vertices=slice(None)):
        """(frames, vertices, 3): where these matrices put the meshes' vertices."""
        points, weights, nodes, binds, _ = self._mesh
        points, weights = points[vertices], weights[vertices]
        used = np.flatnonzero(weights.any(axis=0))
        moves = (matrices[:, nodes[used]] @ binds[used])[:, :, :3].swapaxes(2, 3)
        shares = (weights[:, used, None] * points[:, None]).reshape(len(points), -1)
        return shares @ moves.reshape(len(matrices), -1, 3)

    def weights(self, nodes):
        """(vertices,): the share of each vertex that these nodes move."""
        _, weights, owners, _, _ = self._mesh
        return weights[:, np.isin(owners, nodes)].sum(axis=1)

    @property
    def triangles(self):
        return self._mesh[4]

    @cached_property
    def _mesh(self):
        """Points, their weight for each bind, each bind's node and matrix, and the triangles."""
        nodes, binds, firsts = [], [], []
        for skin in self.json.get("skins", ()):
            firsts.append(len(nodes))
            nodes += skin["joints"]
            binds += list(
                self._values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
            )
        points, influences, triangles, count = [], [], [], 0
        for k, node in enumerate(self._nodes):
            for part in self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
                attributes = {name: self._values(at) for name, at in part["attributes"].items()}
                rows = count + np.arange(len(attributes["POSITION"]))
                points.append(np.c_[attributes["POSITION"], np.ones(len(rows))])
                corners = self._values(part["indices"]).astype(int) if "indices" in part else ...
                triangles.append(rows[corners].reshape(-1, 3))
                count += len(rows)
                if "skin" not in node:
                    influences.append((rows, len(nodes), 1))
                    nodes.append(k)
                    binds.append(np.eye(4))
                    continue
                for name in (name for name in attributes if name.startswith("JOINTS_")):
                    columns = firsts[node["skin"]] + attributes[name].astype(int)
                    influences.append((rows[:, None], columns, attributes[f"WEIGHTS_{name[7:]}"]))
        weights = np.zeros((count, len(nodes)))
        for rows, columns, shares in influences:
            np.add.at(weights, (rows, columns), shares)
        weights /= weights.sum(axis=1, keepdims=True)
        return np.vstack(points), weights, np.array(nodes), np.array(binds), np.vstack(triangles)

    def _values(self, index):
        accessor = self.json["accessors"][index]
        assert "sparse" not in accessor
        view = self.json["bufferViews"][accessor["bufferView"]]
        kind, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        values = np.ndarray(
            (accessor["count"], width),
            kind,
            self._buffers[view["buffer"]],
            view.get("byteOffset", 0) + accessor.get("byteOffset", 0),
            (view.get("byteStride", width * kind.itemsize), kind.itemsize),
        ).astype(float)
        return values / np.iinfo(kind).max if accessor.get("normalized") else values

    def _sampled(self, sampler, times):
        keys, values = self._values(sampler["input"])[:, 0], self._values(sampler["output"])
        assert len(keys) == len(values), "cubic splines are not played"
        place = np.interp(times, keys, np.arange(len(keys)))
        early = place.astype(int)
        a, b = values[early], values[np.minimum(early + 1, len(keys) - 1)]
        share = 0 if sampler.get("interpolation") == "STEP" else (place - early)[:, None]
        if values.shape[1] == 3:
            return a + share * (b - a)
        cosine = (a * b).sum(axis=1, keepdims=True)
        angle = np.arccos(np.minimum(np.abs(cosine), 1 - 1e-12))
        return np.sin((1 - share) * angle) * a + np.sin(share * angle) * np.where(cosine < 0, -b, b)


def _bytes(path, uri, chunk):
    if uri and uri.startswith("data:"):
        return base64.b64decode(uri.split(",")[1])
    return (path.parent / unquote(uri)).read_bytes() if uri else chunk


def _composed(translation, rotation, scale):
    """(frames, 4, 4). Each part has that many frames, or one. A rotation may have any length."""
    x, y, z, w = (rotation / np.linalg.norm(rotation, axis=1, keepdims=True)).T
    turn = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrix = np.tile(np.eye(4), (max(map(len, (translation, rotation, scale))), 1, 1))
    matrix[:, :3, :3] = np.moveaxis(turn, 2, 0) * scale[:, None]
    matrix[:, :3, 3] = translation
    return matrix
