"""Trials of participants and motions who differ, also in the effects. No effect is fixed here.

`python -m tests.analysis.stats.crossed` prints the data set on which lme4/fit.R is run.
"""

import random

import numpy as np

from footslip_addon.analysis.stats.mixed import Observations


def trials(seed, participants=12, motions=6, levels=2, repeats=3, slopes=(0.6, 0.6), odd=False):
    """The columns participant, motion, condition and level, the log odds, and two kinds of noise.

    `slopes` are the deviations of the conditions' effects among participants and among motions.
    If `odd`, only the last condition's effect differs, which breaks sphericity.
    """
    draw = random.Random(seed).random  # which is promised to be the same in every Python

    def uniform(*shape):
        return np.array([draw() for _ in range(np.prod(shape))]).reshape(shape)

    def normal(*shape):
        return np.sqrt(-2 * np.log(1 - uniform(*shape))) * np.cos(2 * np.pi * uniform(*shape))

    who, motion, condition, level = np.indices((participants, motions, levels, repeats)).reshape(
        4, -1
    )
    differs = np.arange(levels) >= (levels - 1) * odd
    odds = 0.7 * normal(participants)[who] + 0.6 * normal(motions)[motion]
    for members, slope in zip((who, motion), slopes, strict=True):
        odds += (slope * differs * normal(members.max() + 1, levels))[members, condition]
    return (who, motion, condition, level), odds, uniform(len(who)), normal(len(who))


def observed(columns, response, logistic, graded=False):
    who, motion, condition, level = columns
    groups, covariates = {"participant": who, "motion": motion}, {"level": 10.0 * level}
    return Observations(response, logistic, groups, {"c": condition}, covariates if graded else {})


def answers(odds, uniform):
    return (uniform < 1 / (1 + np.exp(-odds))).astype(float)


def fixed_data():
    """The columns, answers that rise with the level, and ratings from 1 to 7."""
    columns, odds, uniform, normal = trials(3, participants=14, motions=7, repeats=5)
    who, motion, condition, level = columns
    steepness = 0.8 + 0.4 * np.sin(2.0 * who) + 0.3 * np.cos(2.0 * motion)
    odds += 0.7 * condition
    ratings = np.clip((3.6 + 0.7 * odds + normal).round(), 1, 7)
    return columns, answers(odds + steepness * (level - 2), uniform), ratings


if __name__ == "__main__":
    columns, *responses = fixed_data()
    print("participant,motion,c,level,answer,rating")
    for row in zip(*columns[:3], 10 * columns[3], *responses, strict=True):
        print(",".join(f"{value:g}" for value in row))
