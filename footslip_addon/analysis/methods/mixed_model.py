"""How the mixed model was fitted, and what it showed."""

from collections.abc import Iterator

from ...words import counted
from ..mixed_model import MixedModel
from ..sample import Sample
from ..stats.comparisons import SIGNIFICANT
from ..stats.mixed import NOT_CONVERGED, SINGULAR, FixedEffect
from ..wording import MINUS, amount, fixed, listed
from .prose import observer, p_value, were


def model_method(sample: Sample, found: MixedModel | None) -> Iterator[str]:
    if not found or not found.fit:
        return
    names = [*map(found.name_of, found.factors)]
    names += ["their interactions" if names[2:] else "their interaction"] if names[1:] else []
    names += [f"{found.level} as a linear term"] if found.level else []
    fixed_part = f"fixed effects of {listed(names)}" if names else "no fixed effect but the mean"
    groups = [f"{observer(sample)}s"]
    groups += [counted(found.groups[found.sampled], found.sampled)] if found.sampled else []
    slopes = any(each.factors for each in found.fit.random)
    yield (
        f"Single trials were analysed with a {found.family} mixed model ({found.fit.library}, "
        f"{found.fit.method}), with {fixed_part}. "
        f"It had {'crossed ' * bool(found.sampled)}random intercepts for "
        f"{listed(groups)}{', and random slopes for the effects that varied within them' * slopes}."
    )
    if any(each.p is not None for each in found.fit.effects):
        scaled = " and a small-sample correction of the variance" * (found.family == "logistic")
        yield f"Its effects were tested by Wald's F, with containment degrees of freedom{scaled}."


def model_results(found: MixedModel | None) -> Iterator[str]:
    if not found or not found.fit:
        return
    if found.fit.status == NOT_CONVERGED:
        yield "The mixed model did not converge, and is not reported."
        return
    if told := [_effect(found, each) for each in found.fit.effects if each.p is not None]:
        whole = "; ".join([*told[:-1], f"and {told[-1]}"]) if told[1:] else told[0]
        yield f"The mixed model showed {whole}."
    if found.fit.status == SINGULAR:
        zeros = sum(not each.deviation for each in found.fit.random)
        yield (
            f"The mixed model's fit was singular: {zeros} of its variances {were(zeros)} "
            "estimated as zero."
        )


def _effect(found: MixedModel, effect: FixedEffect) -> str:
    assert effect.p is not None
    names = listed([*map(found.name_of, effect.factors)])
    what = f"interaction of {names}" if effect.factors[1:] else f"effect of {names}"
    figures = []
    if effect.low is not None:
        interval = f"95% CI {amount(effect.low)} to {amount(effect.high)}"
        figures.append(f"b = {amount(effect.estimate)} ({interval})".replace("-", MINUS))
    figures.append("F({}, {}) = ".format(*effect.df) + fixed(effect.F))
    figures += [f"ε = {fixed(effect.epsilon)}"] if effect.epsilon else []
    verdict = "a significant" if effect.p < SIGNIFICANT else "no significant"
    what = what if effect.factors else "difference from chance"
    return f"{verdict} {what}, {', '.join([*figures, p_value(effect.p)])}"
