"""The report's section on the mixed model."""

from ...markup import Content
from ...words import counted
from ..mixed_model import FEW_MOTIONS, MixedModel
from ..stats.mixed import NOT_CONVERGED, RESIDUAL, SINGULAR, FixedEffect, RandomEffect
from ..wording import amount, fixed, listed, with_unit
from .html import EstimateCell, collapsible, notes, p_value, remark, table


def mixed_model(found: MixedModel) -> Content:
    if not (fit := found.fit):
        return notes([f"There is no mixed model: {found.why_not}."])
    if fit.status == NOT_CONVERGED:
        words = (
            "The mixed model did not converge, so it gives no figures. That happens when the "
            "answers can be predicted almost without error, or are too few for the model."
        )
        return notes([words])
    scale = "log odds" if found.family == "logistic" else "rating"
    effects = [_fixed_row(found, each) for each in fit.effects]
    random = [
        {"Random effect": _random_name(found, each), "Standard deviation": amount(each.deviation)}
        for each in fit.random
    ]
    sizes = listed([counted(count, name) for name, count in found.groups.items()])
    omitted = listed([*map(found.name_of, found.omitted)])
    facts = remark(
        f"A {found.family} model of {found.trials:,} trials, with {sizes} as random effects. ",
        f"It was fitted by {fit.library} ({fit.method}). ",
        f"It leaves out {omitted}; see analysis.mixed_factors. " if omitted else "",
        "The tests are Wald's, with the degrees of freedom that the smaller sample gives. Where ε "
        "is given, p has the Greenhouse-Geisser correction.",
    )
    return (
        notes(_cautions(found)),
        table(effects, titles={"Estimate": f"Estimate, {scale}"}),
        facts,
        collapsible("Random effects", table(random)),
    )


def _cautions(found: MixedModel) -> list[str]:
    assert found.fit
    cautions = []
    if found.fit.status == SINGULAR:
        zeros = [_random_name(found, each) for each in found.fit.random if not each.deviation]
        cautions.append(
            f"The fit is singular: it finds no variance for {listed(zeros)}. The answers are too "
            "few to measure that, so say so if you report these tests."
        )
    if not (name := found.sampled):
        cautions.append("No motions are pooled, so these tests say nothing of other motions.")
    elif (count := found.groups[name]) < FEW_MOTIONS:
        cautions.append(
            f"With only {counted(count, name)}, these tests can miss even a large effect."
        )
    return cautions


def _fixed_row(found: MixedModel, effect: FixedEffect) -> dict[str, Content]:
    name = " × ".join(map(found.name_of, effect.factors))
    if not effect.factors:
        name = f"Mean, against {amount(found.chance)}%" if found.chance else "Mean"
    elif effect.factors[0] not in found.factors:
        name += f", per {with_unit('1', found.unit)}"
    elif len(effect.factors) == 1 and len(levels := found.factors[effect.factors[0]]) == 2:
        name += ": " + " − ".join(found.terms.level(effect.factors[0], x) for x in levels[::-1])
    interval = "" if effect.low is None else f"{amount(effect.low)} to {amount(effect.high)}"
    tested = bool(effect.factors or found.chance)
    return {
        "Effect": name,
        "Estimate": EstimateCell(amount(effect.estimate), interval),
        "F": fixed(effect.F if tested else None),
        "df": "{}, {}".format(*effect.df) if tested else "",
        "ε": fixed(effect.epsilon),
        "p": p_value(effect.p),
    }


def _random_name(found: MixedModel, effect: RandomEffect) -> str:
    if effect.group == RESIDUAL:
        return RESIDUAL
    return " × ".join([effect.group, *map(found.name_of, effect.factors)])
