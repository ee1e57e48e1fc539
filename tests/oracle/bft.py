"""Precision tracking: the variance P [T, D] that travels beside the hidden state."""

import torch

from layers import gelu, linear

NOISE_FLOOR = 1e-4


def initial_variance(w, settings, items, table, counts):
    """`table` is the item embedding; `counts` has a training count for each of its rows."""
    w = w.under("bft")
    if settings.bft_prior == "item":
        # Spread so widely that some variances start outside the clamp.
        tau = w.get("tau", len(table), 1, spread=2.5)[items]
    elif settings.bft_prior == "frequency":
        tau = linear(w, "prior", torch.log(1 + counts[items].double())[:, None], 1)
    else:
        tau = linear(w, "prior", gelu(linear(w, "hidden", table[items], 16)), 1)
    return torch.exp(-tau).expand(-1, settings.dim)


def precision(p):
    """One number for each token."""
    return (1 / p).mean(-1)


def prior_variance(settings, n):
    """The prior's share of the variance of a mean over n observations."""
    return settings.bft_nu * settings.bft_s0 / (n * (settings.bft_nu + n - 1))


def update(settings, p, r):
    """Returns the gain K, and the variance after an observation with variance r."""
    if not settings.bft_gain:
        return 1.0, p
    gain = p / (p + r)
    if not settings.bft_gain_gradient:
        gain = gain.detach()
    return gain, gain * r


def predict(w, settings, p, jacobian):
    """Carries the variance to the next block."""
    if settings.bft_jacobian:
        p = (1 + jacobian) ** 2 * p
    if settings.bft_process_noise:
        # One channel reaches the upper clamp, and two leave room to reach the lower.
        mean = [150.0, -9.0, -9.0] + [-2.0] * (settings.dim - 3)
        noise = w.get("noise", settings.dim, mean=mean, spread=1.5)
        p = p + torch.log1p(torch.exp(noise))
    return p.clamp(0.01, 100)
