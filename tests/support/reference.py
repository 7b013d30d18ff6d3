"""A BVH reader that shares no code or method with Footslip's: tokens and 3×3 matrices."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Reading:
    names: list
    parents: list
    offsets: np.ndarray
    channels: list
    frame_time: float
    rows: np.ndarray
    heads: np.ndarray  # (frames, joints, 3), in the file's units and axes
    ends: dict  # joint name -> (frames, 3)

    def at(self, name):
        return self.heads[:, self.names.index(name)]


def _turn(axis, degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    a, b = (axis + 1) % 3, (axis + 2) % 3
    m = np.tile(np.eye(3), (len(degrees), 1, 1))
    m[:, a, a], m[:, a, b], m[:, b, a], m[:, b, b] = c, -s, s, c
    return m


def read(path):
    header, motion = path.read_text().split("MOTION")
    tokens = iter(header.split())
    names, parents, offsets, channels, sites, stack = [], [], [], [], {}, [-1]
    for token in tokens:
        if token in ("ROOT", "JOINT"):
            names.append(next(tokens))
            parents.append(stack[-1])
            stack.append(len(names) - 1)
        elif token == "End":
            stack.append(None)
        elif token == "}":
            stack.pop()
        elif token == "OFFSET":
            offset = [float(next(tokens)) for _ in range(3)]
            if stack[-1] is None:
                sites[stack[-2]] = offset
            else:
                offsets.append(offset)
        elif token == "CHANNELS":
            channels.append([next(tokens) for _ in range(int(next(tokens)))])
    frame_time, *numbers = map(float, motion.split("Time:")[1].split())
    rows = np.reshape(numbers, (-1, sum(map(len, channels))))

    columns = iter(rows.T)
    heads, turns = {-1: 0.0}, {-1: np.eye(3)}
    for joint, parent in enumerate(parents):
        place, turn = np.tile(offsets[joint], (len(rows), 1)), turns[parent]
        for channel in channels[joint]:
            if channel.endswith("position"):
                place[:, "XYZ".index(channel[0])] = next(columns)
            else:
                turn = turn @ _turn("XYZ".index(channel[0]), next(columns))
        heads[joint] = heads[parent] + (turns[parent] @ place[..., None])[..., 0]
        turns[joint] = turn
    ends = {names[joint]: heads[joint] + turns[joint] @ site for joint, site in sites.items()}
    stacked = np.stack([heads[joint] for joint in range(len(names))], axis=1)
    return Reading(names, parents, np.array(offsets), channels, frame_time, rows, stacked, ends)


def z_up(points, up):
    return points if up == "Z" else points[..., [0, 2, 1]] * [1, -1, 1]
