"""hmmlearn and dynamax, each set up to do a job as fast as it can."""

import logging
from functools import partial
from importlib.util import find_spec

import numpy as np
from common import best_time
from hmmlearn.hmm import CategoricalHMM

logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # It warns of too little data in the trial runs.


def has_dynamax(job):
    return job != "training" and find_spec("dynamax") is not None


def hmmlearn_model(model, implementation="scaling"):
    peer = CategoricalHMM(
        len(model.states),
        n_features=len(model.alphabet),
        implementation=implementation,
        init_params="",
        n_iter=1,
    )
    peer.startprob_, peer.transmat_, peer.emissionprob_ = model.start, model.transitions, model.emissions
    return peer


def hmmlearn_call(job, model, sequences):
    """In whichever of hmmlearn's modes is faster on the start of the input."""
    name = {"viterbi": "decode", "likelihood": "score", "posteriors": "predict_proba", "training": "fit"}[job]

    def call(mode, sequences):
        column, lengths = np.concatenate(sequences).astype(int)[:, None], list(map(len, sequences))
        return partial(getattr(hmmlearn_model(model, mode), name), column, lengths)

    trial = [sequence[: 20_000 // len(model.states)] for sequence in sequences[:5]]
    return call(min(["scaling", "log"], key=lambda mode: best_time(call(mode, trial), budget=0.1)), sequences)


def dynamax_call(job, model, sequences):
    """Compiled, in double precision. A batch gets equal lengths, which spares it all padding."""
    import jax
    from dynamax.hidden_markov_model import inference

    jax.config.update("jax_enable_x64", True)
    start, transitions, scores = map(
        jax.numpy.asarray, (model.start, model.transitions, np.log(model.emissions.T))
    )

    def run(codes):
        if job == "viterbi":
            return inference.hmm_posterior_mode(start, transitions, scores[codes])
        if job == "likelihood":
            return inference.hmm_filter(start, transitions, scores[codes]).marginal_loglik
        return inference.hmm_smoother(start, transitions, scores[codes]).smoothed_probs

    codes = np.concatenate(sequences).astype(np.int32)
    if len(sequences) > 1:
        run, codes = jax.vmap(run), np.resize(codes, (len(sequences), round(len(codes) / len(sequences))))
    compiled, codes = jax.jit(run), jax.numpy.asarray(codes)
    compiled(codes).block_until_ready()
    return lambda: compiled(codes).block_until_ready()
