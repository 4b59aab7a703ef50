import numpy as np
import pytest
from scipy import sparse

from svmopt.solvers.common import newton


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("softest", [1, 1e-7])
@pytest.mark.parametrize("count", [40, newton.TILE_ROWS + 40])
def test_a_direction_meets_its_three_equations(count, softest, form):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(count, 4)), rng.choice([-1.0, 1.0], count)
    system, A = newton.FeatureSystem(form(X), y), y[:, None] * X
    D, r, m = np.geomspace(softest, 10, count), rng.normal(size=count), rng.normal(size=4)
    for E in (y[:, None], np.empty((count, 0)), np.column_stack([y > 0, y < 0]) * 1.0):
        e = np.ones(E.shape[1])
        da, dw, dl = system.factorise(D, E)(r, m, e)
        rounding = 1e-12 * np.abs(da).sum()
        assert A @ dw + D * da + E @ dl == pytest.approx(r, abs=1e-10)
        assert dw - A.T @ da == pytest.approx(m, abs=rounding)
        assert da @ E == pytest.approx(e, abs=rounding)
