"""Moving the pseudo-inputs of a sparse GP to where they stand best for a large training set."""

import numpy as np
import torch

from active_tactile.inference.arrays import Array

_STEPS = 120
_BATCH_ROWS = 1500
_JUDGED_OUTPUTS = 8
_LEARNING_RATE = 0.02  # in length scales
_JITTER = 1e-8


def optimise_pseudo_inputs(
    start: Array,
    points: Array,
    targets: Array,
    length_scales: Array,
    signal_variance: Array,
    noise_variance: Array,
    steps: int = _STEPS,
) -> Array:
    """Pseudo-inputs (r, d), shared by all outputs, for points (n, d) and centred targets (n, m).

    Adam climbs the lower bound on the marginal likelihood of Titsias (2009). A step sees one output
    and one batch of rows, so the cost depends on neither n nor m. The start is returned if the
    result is no better on a batch drawn afresh.
    """
    rng = np.random.default_rng(0)
    centre, unit = points.mean(axis=0), np.minimum(length_scales.min(axis=0), np.ptp(points, 0))
    rows = torch.from_numpy((points - centre) / unit)
    scaled = torch.from_numpy(targets / np.sqrt(signal_variance))
    stretch = torch.from_numpy(unit / length_scales)

    def bound(inputs: torch.Tensor, output: int, batch: torch.Tensor) -> torch.Tensor:
        noise = float(noise_variance[output] / signal_variance[output])
        pseudo, seen = inputs * stretch[output], rows[batch] * stretch[output]
        return _lower_bound(pseudo, seen, scaled[batch, output], noise)

    def draw_batch() -> torch.Tensor:
        return torch.from_numpy(rng.choice(len(rows), min(len(rows), _BATCH_ROWS), replace=False))

    first = torch.from_numpy((start - centre) / unit)
    moved = first.clone().requires_grad_()
    optimiser = torch.optim.Adam([moved], lr=_LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    outputs = rng.permutation(len(length_scales))
    for output in np.resize(outputs, steps).tolist():
        optimiser.zero_grad()
        (-bound(moved, output, draw_batch())).backward()
        optimiser.step()
        schedule.step()

    with torch.no_grad():
        batch, judged = draw_batch(), outputs[:_JUDGED_OUTPUTS]
        gain = sum(bound(moved, output, batch) - bound(first, output, batch) for output in judged)
    return moved.detach().numpy() * unit + centre if gain > 0 else start


def _lower_bound(
    pseudo: torch.Tensor, points: torch.Tensor, targets: torch.Tensor, noise: float
) -> torch.Tensor:
    """log N(t; 0, Q + σ²I) − tr(K − Q) / 2σ² up to a constant, for a kernel with unit scales.

    Q = AᵀA σ² is the kernel as the pseudo-inputs reproduce it.
    """
    identity = torch.eye(len(pseudo), dtype=pseudo.dtype)
    factor = torch.linalg.cholesky(_correlation(pseudo, pseudo) + _JITTER * identity)
    crossed = _correlation(pseudo, points)
    a = torch.linalg.solve_triangular(factor, crossed, upper=False) / noise**0.5
    inner = torch.linalg.cholesky(a @ a.T + identity)
    fitted = torch.linalg.solve_triangular(inner, a @ targets[:, None], upper=False)
    return (fitted.square().sum() / noise + a.square().sum()) / 2 - inner.diagonal().log().sum()


def _correlation(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    exponent = left @ right.T - (left.square().sum(1)[:, None] + right.square().sum(1)) / 2
    return exponent.clamp(min=-60).exp()
