import numpy as np
import pytest
import scipy.linalg

from footslip_addon.slip.clean.solver import banded_solver


@pytest.mark.parametrize(("samples", "limbs", "stride"), [(1, 2, 1), (37, 2, 4), (90, 4, 1)])
def test_the_banded_solver_agrees_with_a_dense_one(samples, limbs, stride):
    rng = np.random.default_rng(samples)
    shared = banded_solver.CurveSet(rng.normal(size=(samples, limbs, 3)), 9.5)
    own, wanted = (
        banded_solver.CurveSet(rng.normal(size=(samples, limbs)), 4),
        rng.normal(size=(samples, limbs)),
    )
    lags = np.subtract.outer(*[np.arange(samples)] * 2)
    dense = np.einsum(
        "slc,st,tmc->sltm", shared.effect, banded_solver.covariance(lags / 9.5), shared.effect
    )
    dense += np.einsum(
        "sl,st,tm,lm->sltm",
        own.effect,
        banded_solver.covariance(lags / 4),
        own.effect,
        np.eye(limbs),
    )
    dense = dense.reshape(wanted.size, -1) + 0.01 * np.eye(wanted.size)
    pull = banded_solver.multipliers([shared, own], wanted, 0.1)
    np.testing.assert_allclose(pull.ravel(), scipy.linalg.solve(dense, wanted.ravel()), atol=1e-7)
    body, limb = (
        banded_solver.spread(c.loads(pull), c.reach, stride)[::stride] for c in (shared, own)
    )
    met = np.einsum("slc,sc->sl", shared.effect, body) + own.effect * limb
    np.testing.assert_allclose(met + 0.01 * pull, wanted, atol=1e-7)
