"""Linear and logistic regression with cluster-robust errors that hold for few teams.

The usual cluster-robust errors are too small with few clusters. These are Bell and McCaffrey's
bias-reduced ones (CR2), as R's clubSandwich documents them; the tests compare with its output. With
the weighted design X = QR, team g's rows Q_g and its Pearson residuals e_g:

    A_g = (I - Q_g Q_g')^(-1/2)        s_g = R⁻¹ Q_g' A_g e_g        covariance = Σ s_g s_g'

Each contrast has its own Satterthwaite degrees of freedom. With one row per team, CR2 is HC2.

Several contrasts are tested together by clubSandwich's HTZ approximation to Hotelling's T². Where
teams share people, :mod:`entrain_core.stats.shared_people` widens the covariance.
"""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from entrain_core.measures.arrays import group_sums
from entrain_core.stats.inference import critical_t
from entrain_core.stats.options import SMALL_DF
from entrain_core.stats.shared_people import SharedPeople, at_least

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MAX_REFITS = 50
_FEWEST_TEAMS = 4
# A team that alone decides a coefficient has no residual there. This share of a contrast's
# variance must come from teams that do.
_LEAST_SEEN = 0.8
_SINGULAR = 1e-9
_TOO_FEW_DIFFER = "Too few teams differ in it for its error to be estimated."
_SEPARATED = "The predictors separate the outcome's two values, so the odds have no estimate."


class FitError(Exception):
    """The data allow no estimate. The message is the reason, for users."""


class Estimate(NamedTuple):
    """A test of contrasts. With several, only ``f``, ``df`` and ``p`` are defined."""

    effect: float
    se: float
    ci_half_width: float
    f: float
    df: float
    p: float


@dataclass(frozen=True)
class Fit:
    """A fitted model. Arrays over coefficients start with the intercept.

    Attributes:
        scores: s_g, a row per team.
        deleted: How far each coefficient would move without each team. Exact for a linear model,
            and one Newton step for a logistic one.
        cook: Cook's distance of each team.
    """

    coefficients: np.ndarray
    fitted: np.ndarray
    scores: np.ndarray
    deleted: np.ndarray
    cook: np.ndarray
    # Q_g' A_g Q_g and Q_g' A_g² Q_g of each team.
    _qaq: np.ndarray
    _qaaq: np.ndarray
    _r_inverse: np.ndarray
    _dispersion: float
    _people: SharedPeople | None

    def test(self, contrasts: np.ndarray, *, floored: bool = False) -> Estimate:
        """Test whether a combination of the coefficients is 0, or each row of several.

        With few degrees of freedom, a robust error is sometimes far too small by chance.
        ``floored`` then keeps it at half the classical one or more.
        """
        from scipy.special import fdtrc

        contrasts = np.atleast_2d(contrasts)
        count = len(contrasts)
        # In this basis, the contrasts are uncorrelated and of variance 1 under independent errors.
        basis, scale = np.linalg.qr((contrasts @ self._r_inverse).T)
        to_basis = contrasts.T @ np.linalg.inv(scale)
        effects, scores = self.coefficients @ to_basis, self.scores @ to_basis
        own, v = basis.T @ self._qaaq @ basis, self._qaq @ basis
        covariance, eta = scores.T @ scores, _wishart_df(own, v)
        if eta < count - 0.5 or np.linalg.eigvalsh(covariance)[0] <= 1e-18 * self._dispersion:
            raise FitError(_TOO_FEW_DIFFER)
        if self._people:
            eta = min(eta, self._people.df(np.einsum("gss->g", own)))
            covariance = self._people.covariance(scores, basis, own, v)
            if covariance is None or eta < count - 0.5:
                raise FitError("Too few people take part for its error to be estimated.")
        df = eta - count + 1
        if floored and df < SMALL_DF:
            covariance = at_least(covariance, np.eye(count) * self._dispersion / 4)
        f = float(effects @ np.linalg.solve(covariance, effects) * df / (eta * count))
        p = float(fdtrc(count, df, f))
        if count > 1:
            return Estimate(np.nan, np.nan, np.nan, f, df, p)
        se = float(np.sqrt(covariance.item()) * abs(scale.item()))
        effect = (contrasts @ self.coefficients).item()
        return Estimate(effect, se, float(critical_t(df) * se), f, df, p)

    def influence(self, contrasts: np.ndarray) -> np.ndarray:
        """How far leaving out each team would move the contrasts, in a common unit."""
        contrasts = np.atleast_2d(contrasts)
        scale = np.linalg.qr((contrasts @ self._r_inverse).T).R
        return np.linalg.norm(self.deleted @ contrasts.T @ np.linalg.inv(scale), axis=1)


def _wishart_df(own: np.ndarray, v: np.ndarray) -> float:
    """The degrees of freedom η of the Wishart distribution that matches the CR2 covariance.

    Under independent errors, the scores of contrasts s and t in teams g and h have the covariance
    Γ_st[g, h] = [g = h] own_gst - v_gs · v_ht. With the contrasts scaled so that tr Γ_st = [s = t],
    η = q (q + 1) / Σ_st (tr(Γ_st Γ_st) + tr(Γ_ss Γ_tt)). For q = 1 this is Satterthwaite's.
    """
    values, vectors = np.linalg.eigh(own.sum(axis=0) - np.tensordot(v, v, ((0, 1), (0, 1))))
    if values[0] < _LEAST_SEEN:
        return 0
    unit = vectors / np.sqrt(values) @ vectors.T
    own, v = unit @ own @ unit, v @ unit
    trace, squares = np.einsum("gss->g", own), v.swapaxes(1, 2) @ v
    cross = np.tensordot(v, v, (0, 0))
    variance = np.vdot(own, own - 2 * squares) + trace @ (trace - 2 * np.einsum("gss->g", squares))
    variance += np.einsum("isjt,jsit->", cross, cross) + np.vdot(cross, cross)
    return float(len(unit) * (len(unit) + 1) / variance)


def independent_columns(design: np.ndarray) -> list[int]:
    """The columns that earlier ones don't determine."""
    basis, kept = design[:, :0], []
    for index, column in enumerate(design.T):
        residual = column - basis @ (column @ basis)
        if (length := np.linalg.norm(residual)) > 1e-6 * np.linalg.norm(column):
            basis = np.column_stack([basis, residual / length])
            kept.append(index)
    return kept


def teams_needed(design: np.ndarray, teams: np.ndarray) -> int:
    """Two more than the columns' dimensions that don't vary within teams, and at least four."""
    means = group_sums(teams, design, teams.max() + 1) / np.bincount(teams)[:, None]
    within = np.linalg.matrix_rank(design - means[teams], tol=1e-6)
    needed = max(design.shape[1] - int(within) + 2, _FEWEST_TEAMS)
    return max(needed, len(means) + design.shape[1] + 2 - len(design))


def fit(
    design: np.ndarray,
    outcome: np.ndarray,
    teams: np.ndarray,
    *,
    binary: bool = False,
    members: "csr_array | None" = None,
) -> Fit:
    """Fit a design of full rank.

    Args:
        teams: Each row's team, numbered from 0 with no gaps.
        members: 1 for each team and each of its people. None if no teams share any.
    """
    if (count := teams.max() + 1) < (needed := teams_needed(design, teams)):
        raise FitError(f"Too few teams: this model needs {needed}, and has {count}.")
    coefficients = _coefficients(design, outcome, binary)
    fitted = _inverse_link(design @ coefficients, binary)
    sqrt_w = np.sqrt(fitted * (1 - fitted)) if binary else np.ones(len(outcome))
    residuals = (outcome - fitted) / sqrt_w
    if np.abs(residuals).max() <= _SINGULAR * np.abs(outcome).max():
        raise FitError("The fit is perfect, so its error can't be estimated.")
    q, r = np.linalg.qr(design * sqrt_w[:, None])
    r_inverse = np.linalg.inv(r)

    # Q_g' f(Q_g Q_g') = f(Q_g' Q_g) Q_g', so A_g needs only the eigenvalues of the small matrix
    # Q_g' Q_g: the team's leverages.
    size = design.shape[1]
    raw_scores = group_sums(teams, q * residuals[:, None], count)
    grams = np.stack([group_sums(teams, q * q[:, [k]], count) for k in range(size)], axis=1)
    leverages, eigenvectors = np.linalg.eigh(grams)
    estimable = leverages < 1 - _SINGULAR
    inflation = np.where(estimable, 1 / np.maximum(1 - leverages, _SINGULAR), 0)

    def matrix(eigenvalues: np.ndarray) -> np.ndarray:
        return (eigenvectors * eigenvalues[:, None, :]) @ eigenvectors.transpose(0, 2, 1)

    corrected = np.einsum("gij,gj->gi", matrix(np.sqrt(inflation)), raw_scores)
    deletions = np.einsum("gij,gj->gi", matrix(inflation), raw_scores)
    dispersion = 1 if binary else residuals @ residuals / (len(outcome) - size)
    people = None
    if members is not None:
        sums = group_sums(teams, q, count)
        adjusted_sums = np.einsum("gij,gj->gi", matrix(np.sqrt(inflation)), sums)
        people = SharedPeople(members, teams, residuals, sums, adjusted_sums)
    return Fit(
        coefficients=coefficients,
        fitted=fitted,
        scores=corrected @ r_inverse.T,
        deleted=-deletions @ r_inverse.T,
        cook=np.square(deletions).sum(axis=1) / (size * dispersion),
        _qaq=matrix(leverages * np.sqrt(inflation)),
        _qaaq=matrix(leverages * inflation),
        _r_inverse=r_inverse,
        _dispersion=float(dispersion),
        _people=people,
    )


def fitted_values(design: np.ndarray, outcome: np.ndarray, *, binary: bool) -> np.ndarray:
    """What a model of these columns predicts for its own rows."""
    return _inverse_link(design @ _coefficients(design, outcome, binary), binary)


def r_squared(outcome: np.ndarray, predicted: np.ndarray) -> float:
    """The share of variance explained. For predicted probabilities, this is Efron's R²."""
    return float(1 - np.mean((outcome - predicted) ** 2) / outcome.var())


def cross_validated(
    fit_result: Fit,
    design: np.ndarray,
    outcome: np.ndarray,
    teams: np.ndarray,
    *,
    binary: bool,
    refit: bool = True,
) -> float:
    """Leave-one-team-out R².

    With ``refit``, a logistic model is refitted for each of up to 50 teams. Otherwise it takes one
    Newton step.
    """
    leave_out = fit_result.coefficients + fit_result.deleted
    if binary and refit and len(leave_out) <= _MAX_REFITS:
        folds = (teams != team for team in range(len(leave_out)))
        leave_out = np.array([_coefficients(design[at], outcome[at], binary) for at in folds])
    return r_squared(outcome, _inverse_link(np.sum(design * leave_out[teams], axis=1), binary))


def _inverse_link(linear: np.ndarray, binary: bool) -> np.ndarray:
    from scipy.special import expit

    return np.clip(expit(linear), 1e-12, 1 - 1e-12) if binary else linear


def _coefficients(design: np.ndarray, outcome: np.ndarray, binary: bool) -> np.ndarray:
    """Least squares, or maximum likelihood. Without one team, the design may lack full rank."""
    if not binary:
        return np.linalg.lstsq(design, outcome)[0]
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    # Under separation the deviance converges and the coefficients don't, so test the coefficients.
    model, zeros = GLM(outcome, design, Binomial()), np.zeros(design.shape[1])
    with warnings.catch_warnings(action="ignore"):
        result = model.fit(zeros, maxiter=25, tol_criterion="params", wls_method="pinv")
    if not result.converged:
        raise FitError(_SEPARATED)
    return result.params
