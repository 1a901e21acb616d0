import numpy as np
import pytest
from scipy.special import softmax

from segue_training.metrics import best_sharpness, calibration_error, confusion


def test_calibration_error_of_a_worked_example():
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.0, 1.0]])
    # The top bin has two of three right at confidences summing to 2.9; the other, one of one at 0.65.
    assert calibration_error(probabilities, np.array([0, 1, 1, 1])) == pytest.approx((0.9 + 0.35) / 4)


def test_the_sharpness_that_made_the_targets_is_recovered():
    random = np.random.default_rng(0)
    logits = random.normal(size=(5000, 5))
    targets = random.multinomial(1, softmax(1.7 * logits, axis=1)).argmax(axis=1)
    assert best_sharpness(logits, targets) == pytest.approx(1.7, rel=0.05)


def test_confusion_has_a_row_for_each_true_label():
    assert confusion(np.array([1, 1, 0]), np.array([0, 1, 0]), 2).tolist() == [[1, 1], [0, 1]]
