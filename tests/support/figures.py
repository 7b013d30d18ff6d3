"""Sampled characters and a bake cache, for tests in Blender."""

import tempfile
from pathlib import Path

from footslip_addon.jobs.bake_cache import BakeCache
from footslip_addon.motion.generate.hop import HopSettings, generate_hop
from footslip_addon.scene.character.vertex_animation import POSE_RATE, pose_times, sample_mannequin
from footslip_addon.slip.contacts.cycles import find_cycle, points_of_gait
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.ground import find_ground
from footslip_addon.slip.contacts.legs import LegSettings, find_legs
from footslip_addon.stimuli.cloth.fabric import GarmentSettings
from footslip_addon.stimuli.settings import CharacterSettings

_SHARED = tempfile.TemporaryDirectory()


def bakes(folder=None):
    folder = Path(folder or _SHARED.name)
    return BakeCache(folder, (folder, lambda *_: None))


def hopper(seconds=0.0, garment="short-skirt"):
    """So many seconds of the hop, or with 0 its loop."""
    clip = generate_hop(HopSettings())
    gait = detect_gait(clip, find_legs(clip, LegSettings()))
    cycle = None if seconds else find_cycle(points_of_gait(gait))
    times = cycle.times(POSE_RATE) if cycle else pose_times(0, seconds)
    settings = CharacterSettings(), GarmentSettings(garment)
    character = sample_mannequin((gait, find_ground(gait)), clip, times, *settings)
    return character.looped(cycle) if cycle else character
