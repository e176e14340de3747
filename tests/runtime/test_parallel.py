import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import viterbio as vb
from viterbio.engine import batching as batches_of
from viterbio.runtime import parallel


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_keep_their_order_and_few_tasks_wait(threads):
    taken = []

    def tasks():
        for number in range(60):
            taken.append(number)
            yield number

    def work(number):
        time.sleep(number % 3 / 1000)
        return number

    for done, result in enumerate(parallel.spread(work, tasks(), threads)):
        assert result == done
        assert len(taken) <= done + 2 * threads + 1
    assert len(taken) == 60


def test_work_spread_from_within_shares_the_same_threads():
    seen = set()

    def inner(number):
        seen.add(threading.get_ident())
        time.sleep(0.0005)
        return number

    def outer(count):
        return sum(parallel.spread(inner, range(count), 3))

    assert list(parallel.spread(outer, range(20), 3)) == [sum(range(count)) for count in range(20)]
    assert len(seen) <= 3


@pytest.mark.parametrize("busy", [0, 1])
def test_the_caller_is_one_of_the_threads_and_helps_with_the_tasks_of_another(busy):
    both = threading.Barrier(2, timeout=10)

    def meet(_):
        both.wait()
        return threading.get_ident()

    def outer(number):
        both.wait()
        return set(parallel.spread(meet, range(2), 2)) if number == busy else set()

    seen = set().union(*parallel.spread(outer, range(2), 2))
    assert len(seen) == 2
    assert threading.get_ident() in seen


def test_ctrl_c_in_a_task_taken_from_another_thread_leaves_no_thread_waiting():
    both, caller, ended = threading.Barrier(2, timeout=10), threading.get_ident(), []

    def inner(_):
        both.wait()
        if threading.get_ident() == caller:
            raise KeyboardInterrupt

    def outer(_):
        both.wait()
        if threading.get_ident() != caller:
            try:
                parallel.run_all(inner, range(2), 2)
            except KeyboardInterrupt:
                ended.append(True)

    with pytest.raises(KeyboardInterrupt):
        parallel.run_all(outer, range(2), 2)
    assert ended


def test_finished_work_is_freed_without_the_garbage_collector():
    table = np.zeros(10)
    held = weakref.ref(table)
    gc.disable()
    try:
        parallel.run_all(table.item, range(10), 2)
        del table
        assert held() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("threads", [1, 4])
def test_an_error_in_reading_comes_after_the_results_before_it(threads):
    def tasks():
        yield from range(3)
        raise vb.FormatError("cut short")

    results = parallel.spread(abs, tasks(), threads)
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(vb.FormatError, match="cut short"):
        next(results)


def test_a_task_that_stays_here_streams_in_the_calling_thread():
    def work(number):
        yield number, threading.get_ident()

    with ThreadPoolExecutor(2) as executor:
        found = [*map(list, parallel.spread(work, range(6), None, executor, lambda n: n == 3, streams=True))]
    assert [(n, ident == threading.get_ident()) for ((n, ident),) in found] == [(n, n == 3) for n in range(6)]


@pytest.mark.parametrize("wrong", [{"executor": "tcp://127.0.0.1:8786"}, {"threads": 1.5}, {"threads": 0}])
def test_what_cannot_do_work_is_refused(wrong):
    with pytest.raises(vb.ViterbioError, match=next(iter(wrong))):
        vb.viterbi(vb.load("gc-toy"), "GCAT", **wrong)


@pytest.fixture
def reads():
    rng = np.random.default_rng(0)
    return ["".join(rng.choice([*"ACGT"], length)) for length in rng.integers(0, 300, 40)]


def test_parcels_change_no_result_beyond_rounding(reads, monkeypatch):
    model = vb.load("gc-toy")
    labels = [read.translate(str.maketrans("ACGT", "L???")) for read in reads]

    def results():
        paths = vb.viterbi_many(model, reads, labels=labels)
        return [
            paths.joined(),
            [paths[index].log_prob for index in range(-len(reads), 0)],
            vb.log_likelihood_many(model, iter(reads)),
            vb.posteriors_many(model, reads).joined(),
            vb.segment_confidence_many(model, reads, paths).joined(),
            vb.beam_search_many(model, reads).joined(),
            vb.n_best_many(model, reads, 3).log_probs,
            vb.sample_paths_many(model, reads, 2, seed=1).joined(),
            [
                (index, first, block.sum())
                for index, first, block in vb.iter_posteriors(model, reads, bin_size=7)
            ],
            vb.baum_welch(model, reads, labels, 3).model.emissions,
            vb.expected_counts(model, reads, weights=range(len(reads))).moves,
        ]

    whole = results()
    monkeypatch.setattr(batches_of, "_MOST_SYMBOLS", 500)
    assert len(list(batches_of.batches_of(model, reads, None, 1))) > 8
    for found, expected in zip(results(), whole, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize("at_once", [1, 7, 100])
def test_a_list_and_an_iterator_are_cut_alike(reads, monkeypatch, at_once):
    monkeypatch.setattr(batches_of, "_WEIGHED_AT_ONCE", at_once)
    monkeypatch.setattr(batches_of, "_MOST_SYMBOLS", 500)
    model = vb.load("gc-toy")
    firsts = [
        [batch.first for batch in batches_of.batches_of(model, given, None, 1)]
        for given in (reads, iter(reads))
    ]
    assert firsts[0] == firsts[1]


@pytest.mark.parametrize(
    "call", [vb.viterbi_many, vb.expected_counts, lambda *a: list(vb.iter_posteriors(*a))]
)
@pytest.mark.parametrize("last", ["CTTE", "CCC"])
def test_an_error_in_a_later_parcel_has_its_number_in_the_call(call, last, monkeypatch):
    monkeypatch.setattr(batches_of, "_MOST_SYMBOLS", 200)
    with pytest.raises(vb.SequenceError, match=r"sequence 31, position [34]"):
        call(vb.load("donor-toy"), ["CTTCATGTGAAAGCAGACGTAAGTCA"] * 30 + [last])
