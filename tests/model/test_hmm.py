import pickle

import numpy as np
import pytest
import scipy.sparse

from viterbio.errors import ModelError, ViterbioWarning
from viterbio.model.hmm import HMM

ARRAYS = {
    "start": [0.6, 0.4],
    "transitions": [[0.7, 0.3], [0.4, 0.6]],
    "emissions": [[0.9, 0.1], [0.2, 0.8]],
    "alphabet": ["a", "b"],
    "states": ["H", "L"],
}


def make(**changes):
    return HMM.from_arrays(**ARRAYS | changes)


def test_a_model_cannot_be_changed():
    start = np.array([0.6, 0.4])
    model = make(start=start)
    start[0] = 0
    assert model.start.tolist() == [0.6, 0.4]
    for array in (model.start, model.transitions, model.emissions, model.end):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(AttributeError):
        model.name = "other"


def test_equal_models_are_equal_however_they_were_made():
    model = make()
    assert make(transitions=scipy.sparse.csr_array(ARRAYS["transitions"])) == model
    assert pickle.loads(pickle.dumps(model)) == model
    assert model.replace(start=[0.5, 0.5]) != model


def test_shorter_contexts_are_the_mean_of_longer_ones():
    model = make(emissions=[[[1, 0], [0.5, 0.5]], [[0, 1], [0, 1]]])
    assert model.order == 1
    assert model.emission_table[0].tolist() == [[0.75, 0.25], [1, 0], [0.5, 0.5]]


def test_a_silent_state_has_no_label_code_and_no_order():
    model = make(transitions=[[0, 1], [1, 0]], emissions=[[[1, 0], [0, 1]], [[0, 0], [0, 0]]])
    assert (model.label_names, model.label_codes.tolist()) == (("H",), [0, -1])
    assert model.replace(orders=[1, 1]).orders.tolist() == [1, 0]


def test_shared_labels_change_the_default_decoder():
    assert make().default_method == "viterbi"
    assert make(labels=["x", "x"]).default_method == "posterior-viterbi"
    assert make(labels=["x", "x"], method="posterior").default_method == "posterior"


def test_a_row_that_is_a_little_off_is_rescaled_and_named():
    with pytest.warns(ViterbioWarning, match=r"emissions of state 'L' summed to 0\.99"):
        model = make(emissions=[[0.9, 0.1], [0.33, 0.66]])
    assert model.emissions[1] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.filterwarnings("error")
def test_rounding_noise_is_rescaled_without_a_warning():
    assert make(start=np.float32([0.6, 0.4])).start.sum() == pytest.approx(1, abs=1e-15)


def test_rows_can_be_kept_as_written():
    assert make(start=[0.5, 0.2], normalize=False).start.tolist() == [0.5, 0.2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": [0.5, 0.2]}, "start probabilities must sum to 1, not 0.7"),
        ({"end": [0.5, 0]}, "transitions and end of state 'H' must sum to 1, not 1.5"),
        ({"start": [np.nan, 1]}, "not a probability"),
        ({"transitions": [[1.2, -0.2], [0, 1]]}, "not a probability"),
        ({"transitions": [[1]]}, "must have shape"),
        ({"emissions": [[1, 0], [1]]}, "array of numbers"),
        ({"emissions": [[0, 0], [0, 0]]}, "no state emits"),
        ({"emissions": [[1, 0], [0, 0]]}, "cycle, L -> L"),
        ({"emissions": np.full((2,) * 11, 0.5)}, "0 to 8 previous symbols"),
        ({"start": np.full(10_001, 1 / 10_001)}, "1 to 10,000 states"),
        ({"states": ["H", "H"]}, "two states are named 'H'"),
        ({"labels": ["a\tb", "c"]}, "cannot name a state or label"),
        ({"labels": ["?", "c"]}, "unknown label"),
        ({"method": "best"}, "unknown method"),
    ],
)
def test_bad_models_are_refused(changes, message):
    with pytest.raises(ModelError, match=message):
        make(**changes)
