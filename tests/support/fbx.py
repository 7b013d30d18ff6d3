"""FBX files for tests, built and parsed without Footslip's code.

A record is a tuple of its name, its values and its children.
"""

import struct
import zlib

import numpy as np

SECOND = 46_186_158_000
FOOTER_END = bytes(120) + bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
ARRAYS = {"i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}
SCALARS = {"C": "<B", "Y": "<h", "I": "<i", "L": "<q", "F": "<f", "D": "<d"}
LINEAR = 0x104
ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX")  # by RotationOrder


def record(name, *values, children=()):
    return name, list(values), list(children)


def table(properties):
    rows = []
    for name, value in properties.items():
        if isinstance(value, np.int64):
            kind, values = ("KTime", "Time", ""), [value]
        elif isinstance(value, int):
            whole = "Axis" in name
            kind = ("bool", "", "") if name.endswith("Active") else ("enum", "", "")
            kind, values = ("int", "Integer", "") if whole else kind, [value]
        elif isinstance(value, float):
            kind, values = ("Number", "", "A") if "|" in name else ("double", "Number", ""), [value]
        else:
            kind = (name, "", "A") if name.startswith("Lcl") else ("Vector3D", "Vector", "")
            values = list(map(float, value))
        rows.append(record("P", name, *kind, *values))
    return record("Properties70", children=rows)


class Builder:
    def __init__(self, version=7400, second=SECOND, template=None, **settings):
        self.version, self.second, self.template = version, second, template or {}
        axes = {"UpAxis": 1, "UpAxisSign": 1, "FrontAxis": 2, "FrontAxisSign": 1}
        usual = {"CoordAxis": 0, "CoordAxisSign": 1, "UnitScaleFactor": 1.0, "TimeMode": 6}
        self.settings = axes | usual | settings
        self.objects, self.links, self.takes = [], [], []

    def ticks(self, seconds):
        return np.round(np.multiply(seconds, self.second)).astype(np.int64)

    def add(self, kind, name, subtype, *children):
        number = np.int64(1_000_000 + len(self.objects))
        label = {"AnimationCurveNode": "AnimCurveNode"}.get(kind, kind.replace("Animation", "Anim"))
        label = "SubDeformer" if subtype == "Cluster" else label
        self.objects.append(record(kind, number, f"{name}\0\1{label}", subtype, children=children))
        return number

    def link(self, child, parent, *name):
        self.links.append(record("C", "OP" if name else "OO", child, np.int64(parent), *name))
        return child

    def model(self, name, parent=0, properties=None, subtype="LimbNode"):
        model = self.add("Model", name, subtype, record("Version", 232), table(properties or {}))
        if subtype != "Mesh":
            flags = record("TypeFlags", "Null" if subtype == "Null" else "Skeleton")
            self.link(self.add("NodeAttribute", name, subtype, flags), model)
        return self.link(model, parent)

    def take(self, name, start, stop):
        """Returns the stack and its first layer."""
        start, stop = self.ticks([start, stop])
        stack = self.add(
            "AnimationStack", name, "", table({"LocalStart": start, "LocalStop": stop})
        )
        self.takes.append(record("Take", name, children=[record("LocalTime", start, stop)]))
        return stack, self.layer(stack)

    def layer(self, stack, name="Layer", **properties):
        return self.link(self.add("AnimationLayer", name, "", table(properties)), stack)

    def curve(self, seconds, values, flags=LINEAR, tangents=(0, 0, 0, 0), more=()):
        flags = np.atleast_1d(flags).astype("<i4")
        arrays = {
            "KeyTime": self.ticks(seconds),
            "KeyValueFloat": np.array(values, "<f4"),
            "KeyAttrFlags": flags,
            "KeyAttrDataFloat": np.array(tangents, "<f4").ravel(),
            "KeyAttrRefCount": np.full(len(flags), len(values) // len(flags), "<i4"),
        }
        head = record("Default", 0.0), record("KeyVer", 4008)
        return self.add(
            "AnimationCurve", "", "", *head, *map(record, arrays, arrays.values()), *more
        )

    def node(self, layer, model, channel, curves, defaults=None):
        """`curves` and `defaults` are by axis."""
        defaults = {f"d|{axis}": value for axis, value in (defaults or {}).items()}
        node = self.link(self.add("AnimationCurveNode", channel[4], "", table(defaults)), layer)
        for axis, curve in curves.items():
            self.link(curve, node, f"d|{axis}")
        return self.link(node, model, channel)

    def animate(self, layer, model, channel, seconds, values, flags=LINEAR):
        curves = {a: self.curve(seconds, v, flags) for a, v in zip("XYZ", values.T, strict=True)}
        return self.node(
            layer, model, channel, curves, dict(zip("XYZ", values[0].tolist(), strict=True))
        )

    def skin(self, matrices):
        """A triangle that is bound to models at these (4, 4) world matrices."""
        corners = record("Vertices", np.eye(3).ravel())
        faces = record("PolygonVertexIndex", np.array([0, 1, -3], "<i4"))
        geometry = self.add("Geometry", "Body", "Mesh", corners, faces)
        self.link(geometry, self.model("Body", subtype="Mesh"))
        skin = self.link(self.add("Deformer", "Skin", "Skin", record("Version", 101)), geometry)
        for model, matrix in matrices.items():
            parts = {"Indexes": np.arange(3, dtype="<i4"), "Weights": np.ones(3)}
            parts |= {
                "Transform": np.linalg.inv(matrix).T.ravel(),
                "TransformLink": matrix.T.ravel(),
            }
            cluster = self.add("Deformer", "", "Cluster", *map(record, parts, parts.values()))
            self.link(model, self.link(cluster, skin))

    def records(self):
        flags = record("TCDefinition", 127 if self.second == SECOND else 0)
        header = [record("FBXHeaderVersion", 1004), record("FBXVersion", self.version)]
        kinds = [name for name, _, _ in self.objects]
        types = {
            k: record("ObjectType", k, children=[record("Count", kinds.count(k))]) for k in kinds
        }
        types["Model"][2].append(
            record("PropertyTemplate", "FbxNode", children=[table(self.template)])
        )
        current = [record("Current", take[1][0]) for take in self.takes[:1]]
        return [
            record(
                "FBXHeaderExtension", children=[*header, record("OtherFlags", children=[flags])]
            ),
            record("GlobalSettings", children=[table(self.settings)]),
            record("Definitions", children=[record("Count", len(kinds)), *types.values()]),
            record("Objects", children=self.objects),
            record("Connections", children=self.links),
            record("Takes", children=current + self.takes),
        ]

    def save(self, path, text=False):
        records = self.records()
        path.write_bytes(to_text(records).encode() if text else to_binary(records, self.version))
        return path


def _packed(value):
    if isinstance(value, bytes):  # already packed
        return value
    if isinstance(value, np.ndarray):
        code = next(code for code, kind in ARRAYS.items() if value.dtype == kind)
        data = zlib.compress(value.tobytes()) if len(value) > 8 else value.tobytes()
        return code.encode() + struct.pack("<III", len(value), len(value) > 8, len(data)) + data
    if isinstance(value, str):
        return b"S" + struct.pack("<I", len(value.encode())) + value.encode()
    code = "L" if isinstance(value, np.int64) else "I" if isinstance(value, int) else "D"
    return code.encode() + struct.pack(SCALARS[code], value)


def _header(version):
    return struct.Struct("<QQQB" if version >= 7500 else "<IIIB")


def to_binary(records, version):
    head = _header(version)

    def listed(records, at):
        parts = []
        for name, values, children in records:
            data = b"".join(map(_packed, values))
            at += head.size + len(name) + len(data)
            inner = listed(children, at) if children or not values else b""
            at += len(inner)
            parts += [head.pack(at, len(values), len(data), len(name)), name.encode(), data, inner]
        return b"".join(parts) + bytes(head.size)

    data = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version)
    data += listed(records, len(data)) + bytes(range(1, 17))
    return data + bytes(16 - len(data) % 16 + 4) + struct.pack("<I", version) + FOOTER_END


def to_text(records, indent=""):
    lines = [] if indent else ["; FBX 7.4.0 project file\n"]
    for name, values, children in records:
        if values and isinstance(array := values[0], np.ndarray):
            items = (array.view("<i4") if name == "KeyAttrDataFloat" else array).tolist()
            body = f"*{len(items)} {{\n{indent}\ta: {','.join(map(str, items))}\n{indent}}} "
        else:
            words = [
                '"' + "::".join(v.split("\0\1")[::-1]) + '"' if isinstance(v, str) else str(v)
                for v in values
            ]
            body = ", ".join(words)
            if children or not values:
                body += " {\n" + to_text(children, indent + "\t") + indent + "}"
        lines.append(f"{indent}{name}: {body}\n")
    return "".join(lines)


def parse(data):
    """A binary file's top records, by name. Arrays are tuples. It asserts that all is sound."""
    version = struct.unpack_from("<I", data, 23)[0]
    head = _header(version)

    def value(at):
        code = chr(data[at])
        if code in SCALARS:
            return struct.unpack_from(SCALARS[code], data, at + 1)[0], at + 1 + struct.calcsize(
                SCALARS[code]
            )
        if code in "SR":
            end = at + 5 + struct.unpack_from("<I", data, at + 1)[0]
            return data[at + 5 : end].decode("latin-1"), end
        count, packed, size = struct.unpack_from("<III", data, at + 1)
        raw = data[at + 13 : at + 13 + size]
        items = np.frombuffer(zlib.decompress(raw) if packed else raw, ARRAYS[code])
        assert len(items) == count
        return tuple(items.tolist()), at + 13 + size

    def listed(at):
        records = []
        while any(fields := head.unpack_from(data, at)):
            end, count, size, letters = fields
            start = at = at + head.size + letters
            values = []
            for _ in range(count):
                item, at = value(at)
                values.append(item)
            assert at == start + size
            children, at = listed(at) if at < end else ([], at)
            assert at == end
            records.append((data[start - letters : start].decode(), values, children))
        return records, at + head.size

    records, end = listed(27)
    assert data.endswith(struct.pack("<I", version) + FOOTER_END)
    assert set(data[end + 16 : -140]) == {0} and 5 <= len(data[end + 16 : -140]) <= 20
    return {name: children or values for name, values, children in records}
