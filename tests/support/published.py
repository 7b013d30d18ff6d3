"""The papers' measures as plain loops. Joints are (frames, joints, 3) in metres, with Y up."""

import math

import numpy as np

from .samples import walk


def level(a, b):
    return math.hypot(a[0] - b[0], a[2] - b[2])


def at_rate(joints, fps, rate):
    times = np.arange(len(joints)) / fps
    wanted = np.arange(math.floor(times[-1] * rate + 1e-6) + 1) / rate
    return np.apply_along_axis(lambda path: np.interp(wanted, times, path), 0, joints)


def skating_ratio(toes):
    pairs, skated = len(toes) - 1, set()
    for foot in range(len(toes[0])):
        speeds = [20 * level(toes[t][foot], toes[t + 1][foot]) for t in range(pairs)]
        for t in range(pairs):
            mean = sum(speeds[u] for u in range(t - 2, t + 3) if 0 <= u < pairs) / 5
            low = toes[t][foot][1] < 0.05 and toes[t + 1][foot][1] < 0.05
            if low and speeds[t] > 0.5 and mean > 0.5:
                skated.add(t)
    return len(skated) / pairs


def weighted_skate_cm(toes):
    slides = []
    for t in range(len(toes) - 1):
        for a, b in zip(toes[t], toes[t + 1], strict=True):
            height = max(a[1], b[1], 0)
            slides.append(level(a, b) * (2 - 2 ** (height / 0.03)) if height < 0.03 else 0)
    return 100 * sum(slides) / len(slides)


def penetration_and_float_mm(joints):
    under = over = 0
    for frame in joints:
        lowest = min(1000 * y for _, y, _ in frame)
        if lowest < -5:
            under += -5 - lowest
        elif lowest > 5:
            over += lowest - 5
    return under / len(joints), over / len(joints)


def closd_skate_mm(joints):
    total = 0
    for t in range(len(joints) - 1):
        a, b = min(zip(joints[t], joints[t + 1], strict=True), key=lambda pair: pair[0][1])
        if a[1] <= 0.005 and b[1] <= 0.005:
            total += 1000 * level(a, b)
    return total / (len(joints) - 1)


def pfc(joints, ankles, toes):
    sizes, moves = [], []
    for t in range(1, len(joints) - 1):
        x, y, z = 900 * (joints[t + 1][0] - 2 * joints[t][0] + joints[t - 1][0])
        sizes.append(math.hypot(x, max(y, 0), z))
        feet = zip(ankles, toes, strict=True)
        moves.append(math.prod(min(level(*joints[t : t + 2, j]) for j in foot) for foot in feet))
    return 1e4 * np.dot(sizes, moves) / max(sizes) / len(sizes)


def jitter(joints, fps):
    jerks = [
        math.hypot(*(d - 3 * c + 3 * b - a)) * fps**3
        for t in range(len(joints) - 3)
        for a, b, c, d in zip(*joints[t : t + 4], strict=True)
    ]
    return sum(jerks) / len(jerks) / 10


def kimodo(toes, fps):
    begun, stayed = [], []
    for t in range(len(toes) - 1):
        for a, b in zip(toes[t], toes[t + 1], strict=True):
            if a[1] < 0.05:
                begun.append(math.dist(a, b) * fps)
                if b[1] < 0.05:
                    stayed.append(begun[-1] > 0.2)
    return sum(begun) / (len(begun) + 1e-6), sum(stayed) / (len(stayed) + 1e-6)


def measures(joints, fps, ankles=(7, 8), toes=(10, 11)):
    """By the keys of `score`. PFC and jitter are left out at rates where they need a cubic."""
    joints = np.asarray(joints, float)
    slow, quick = at_rate(joints, fps, 20), at_rate(joints, fps, 30)
    found = {
        "skating_ratio": skating_ratio(slow[:, toes]),
        "weighted_skate_cm": weighted_skate_cm(quick[:, toes]),
        "closd_skate_mm": closd_skate_mm(slow),
    }
    found["penetration_mm"], found["float_mm"] = penetration_and_float_mm(joints)
    found["kimodo_skate_m_s"], found["kimodo_skate_ratio"] = kimodo(joints[:, toes], fps)
    if fps % 30 == 0:
        found |= {"pfc": pfc(quick, ankles, toes), "jitter": jitter(quick, 30)}
    elif fps < 30:
        found["jitter"] = jitter(joints, fps)
    return found


def smpl_walks(clips, frames):
    """(clips, frames, 22, 3) float32 as in HumanML3D: the generated walk, with noise and drift."""
    sided = "LeftUpLeg RightUpLeg Spine LeftLeg RightLeg Chest LeftFoot RightFoot Chest"
    sided += " LeftToeBase RightToeBase Neck LeftShoulder RightShoulder Head LeftArm RightArm"
    names = f"Hips {sided} LeftForeArm RightForeArm LeftHand RightHand".split()
    gait, random = walk(fps=20, seconds=frames / 20), np.random.default_rng(5)
    joints = gait.pose.positions(map(gait.clip.skeleton.names.index, names))[:frames]
    joints[:, 9, 2] += 0.06
    drift = random.normal(0, [0.015, 0.015, 0], (clips, frames, 1, 3)).cumsum(axis=1)
    noise = random.normal([0, 0, -0.018], 0.003, (clips, *joints.shape))
    return ((joints + drift + noise)[..., [0, 2, 1]] * [1, 1, -1]).astype(np.float32)
