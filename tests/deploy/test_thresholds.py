import numpy as np

from acci_deploy.manifest import Factor, Slot
from acci_train.export.held_out import HeldOut
from acci_train.export.thresholds import FACTOR_FALSE_ALARMS, SCENE_FALSE_ALARMS, scene_limits, set_meters

RANGES = {"camera.roll": (-7, 7), "sensor.noise": (0, 14), "sensor.blur": (0, 1)}
SLOTS = [Slot(name="camera.roll", unit="deg", factor="camera.roll")]


def scenes(count, seed):
    """Readings with heavy-tailed errors, and a blur gauge that reads twice the blur plus one."""
    rng = np.random.default_rng(seed)
    truth = {name: rng.uniform(*span, (count, 1)) for name, span in RANGES.items()}
    roll, noise, blur = (
        values + 0.05 * RANGES[n][1] * rng.standard_t(3, (count, 1)) for n, values in truth.items()
    )
    gauges = np.hstack([noise, 2 * blur + 1, rng.normal(150, 30, (count, 1))])
    trials = np.hstack([truth["sensor.blur"], gauges[:, 1:2]])
    return HeldOut(truth, roll, truth["camera.roll"], rng.lognormal(1, 0.7, count), gauges, trials)


def test_the_stated_rates_hold_on_other_scenes():
    fitted, fresh, everything = scenes(4000, 0), scenes(20_000, 1), np.ones(4000, bool)
    factors = {n: Factor(name=n, unit="", nominal=[0], low=[lo], high=[hi]) for n, (lo, hi) in RANGES.items()}
    meters = set_meters(fitted, SLOTS, factors, {"camera.roll": (-np.inf, np.inf)}, everything)
    signals = fresh.latent[:, 0], *fresh.gauges.T[[2, 0, 1]]
    alarmed = np.zeros(20_000, bool)
    for meter, signal in zip(meters, signals, strict=True):
        value, (low, high) = meter.line[0] * signal + meter.line[1], meter.outside
        alarmed |= (value < (low or -np.inf)) | (value > (high or np.inf))
    assert 0.7 * FACTOR_FALSE_ALARMS < alarmed.mean() < 1.2 * FACTOR_FALSE_ALARMS
    assert np.allclose(meters[-1].line, (0.5, -0.5), atol=0.05)

    limits = scene_limits(fitted, SLOTS, everything)
    unfamiliar = np.log2(fresh.misfit / limits.misfit_median) > limits.doubt_limit
    assert abs(unfamiliar.mean() - SCENE_FALSE_ALARMS) < 0.01
