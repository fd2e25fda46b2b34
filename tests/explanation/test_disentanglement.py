import numpy as np
import pytest

from acci_train.explanation.disentanglement import Disentanglement, measure_disentanglement
from acci_train.explanation.samples import Samples

A, B, NOISE, MORE_NOISE = np.random.default_rng(0).uniform(-1, 1, (4, 1000))


def scores(*latents):
    return measure_disentanglement(Samples(np.column_stack(latents), {"a": A, "b": B})).scores


def test_a_slot_a_factor_scores_high_in_any_order_and_scale():
    found = scores(NOISE, 1000 * B, np.zeros_like(A), np.exp(5 * A))
    assert min(found.values()) > 0.95


def test_mixed_slots_are_informative_but_entangled():
    found = scores(A + B, A - B)
    assert found.pop("informativeness") > 0.95 and max(found.values()) < 0.1


def test_a_copied_slot_costs_the_gap_and_completeness_only():
    found = scores(A, A, B, B)
    assert found["mig"] == 0 and found["completeness"] == pytest.approx(0.5, abs=0.1)
    assert found["disentanglement"] > 0.95


@pytest.mark.parametrize("latents", [(NOISE, MORE_NOISE), (0 * A, 0 * A)], ids=["noise", "dead"])
def test_slots_that_hold_nothing_score_nothing(latents):
    assert all(0 <= score < 0.05 for score in scores(*latents).values())


def test_the_scores_of_a_case_worked_by_hand():
    information = np.array([[0.9, 0.1], [0.3, 0.5], [0.0, 0.4]])
    importance = np.array([[0.5, 0.0], [0.5, 0.5], [0.0, 0.5]])
    assert Disentanglement(information, importance, np.array([0.8, -0.2])).scores == pytest.approx(
        {
            "mig": (0.6 + 0.1) / 2,
            "disentanglement": 0.25 * 1 + 0.5 * 0 + 0.25 * 1,
            "completeness": 1 - np.log(2) / np.log(3),
            "informativeness": 0.4,
        }
    )
