"""Who is who in a table: each player's team and number, and which is the ball."""

import re

import numpy as np

from ....errors import FootslipError
from ....motion.rotations import Array
from ....words import short_list
from ..assemble import BALL, check_size
from ..tracks import Player
from .cells import Labels, plain_label
from .header import HOME, Header

NOBODY = -2  # in place of a player's index: an official, or a row that says nothing
_OFFICIALS = {"referee", "referees", "ref", "official", "officials"}
_SIDES = {"l": "left", "r": "right"}  # as in a RoboCup log
_USUAL_TEAMS = {"home", "away", "left", "right"}


def players_of_rows(
    columns: list[Labels], placed: Array, has_ball: bool, lines: Array
) -> tuple[list[Player], Array, list[str]]:
    """The players, each row's index among them or BALL or NOBODY, and notes.

    `columns` are the team's, the player's and perhaps another of the player's. `placed` says
    which (rows,) have a position, and `has_ball` whether other columns give the ball's.
    """
    teams = columns[0]
    is_side = [label.casefold() not in {"", "ball", *_OFFICIALS} for label in teams.labels]
    on_pitch = placed & np.array(is_side)[teams.values()]
    usable = (c for c in columns[1:] if len(c.labels) < c.MOST and c.values()[on_pitch].all())
    numbers = next(usable, columns[1])  # shirt numbers may be known for only some
    pairs = teams.values().astype(np.int32) * Labels.MOST + numbers.values()
    found = {
        int(pair): (
            teams.labels[pair // Labels.MOST],
            numbers.labels[pair % Labels.MOST].casefold(),
        )
        for pair in np.flatnonzero(np.bincount(pairs))
    }
    found = {pair: who for pair, who in found.items() if who[0].casefold() not in _OFFICIALS}
    sizes, notes = np.bincount(pairs[placed], minlength=pairs.max(initial=0) + 1), list[str]()
    balls = [pair for pair, who in found.items() if "ball" in map(str.casefold, who)]
    if not (balls or has_ball):
        balls, notes = _unnamed_ball(
            {pair: who for pair, who in found.items() if sizes[pair]}, sizes
        )
    players = {pair: who for pair, who in found.items() if all(who) and pair not in balls}
    check_size(0, len(players))
    for pair in (pair for pair in found if sizes[pair] and pair not in (*players, *balls)):
        line = int(lines[placed & (pairs == pair)][0])
        raise FootslipError("the row has a position, and no team or no player", line)
    indices = np.full(len(sizes), NOBODY, np.int16)
    indices[list(players)], indices[balls] = np.arange(len(players)), BALL
    return list(players.values()), indices[pairs], notes


def _unnamed_ball(found: dict[int, Player], sizes: Array) -> tuple[list[int], list[str]]:
    """Whoever has no team, or else is alone in a third one, if they are seen about as often."""
    often = [pair for pair in found if sizes[pair] > np.median(sizes[list(found)]) / 4]
    if teamless := [pair for pair in often if not found[pair][0]]:
        return [max(teamless, key=sizes.__getitem__)], []
    teams = [team for team, _ in found.values()]
    alone = [pair for pair in often if teams.count(found[pair][0]) == 1]
    if len(set(teams)) == 3 and len(alone) == 1:
        return alone, [f"The one member of team {found[alone[0]][0]} is taken to be the ball."]
    return [], []


def players_of_columns(header: Header) -> dict[str, Player]:
    """Who each of `header.players` is, going by names such as home_7, l7 or Red Team:7."""
    names = [name for name in header.players if re.split(r"[\W\d_]", name)[0] not in _OFFICIALS]
    if home := header.named.get(HOME, "").casefold().split():
        for unknown in (name for name in home if name not in names):
            cause = f"columns puts {unknown} in {HOME}, and the players are {short_list(names, 40)}"
            raise FootslipError(cause, header.line)
        return {name: (HOME if name in home else "away", name) for name in names}
    players = {name: _team_and_number(name) for name in names}
    teams = {team for team, _ in players.values()}
    is_plain = len(teams) == 2 or teams <= _USUAL_TEAMS or header.is_metrica
    if not is_plain or teams & {"", "player"} or len(set(players.values())) < len(players):
        raise FootslipError(
            f"the columns do not say which team each player is in: {short_list(names, 40)}. "
            f'List one team in columns, as in "{HOME}={" ".join(names[:3])}"',
            header.line,
        )
    return players


def _team_and_number(name: str) -> Player:
    forms = r"(home|away)[\W_]*(.+)", r"(.*):(.+)", r"(.+)[\W_](\d+)", r"(\D*)(\d+)", r"()(.*)"
    team, number = next(filter(None, (re.fullmatch(form, name, re.S) for form in forms))).groups()
    return _SIDES.get(team, team), plain_label(number)
