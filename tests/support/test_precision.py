"""Proofs that overlap in threads each keep their own precision, and change no setting."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from flint import ctx

import svmopt as so

X, Y = [[0], [2], [3], [5], [9]], [-1, 1, -1, 1, 1]
PROBLEM = so.SoftMargin(X, Y, kernel=so.RBF(0.1))
DEADLOCK = 120  # seconds


def test_a_callback_may_wait_for_a_proof_in_another_thread():
    alone, stages = so.prove(PROBLEM, width=1e-60), set()

    def callback(stage, done, total):
        if stage not in stages:
            stages.add(stage)
            other = threading.Thread(target=so.prove, args=[PROBLEM], daemon=True)
            other.start()
            other.join(DEADLOCK)
            assert not other.is_alive()

    assert so.prove(PROBLEM, width=1e-60, callback=callback) == alone
    assert {"Computing the kernel", "Checking rows"} <= stages
    stages.clear()
    assert so.verify(alone, PROBLEM, callback=callback)


def test_a_callback_may_prove_and_has_the_callers_settings():
    coarse, before = so.prove(PROBLEM), (ctx.prec, list(warnings.filters))

    def callback(stage, done, total):
        assert (ctx.prec, warnings.filters) == before
        assert so.verify(coarse, PROBLEM)

    assert so.verify(so.prove(PROBLEM, width=1e-60, callback=callback), PROBLEM, callback=callback)
    assert (ctx.prec, warnings.filters) == before


def test_a_callback_that_raises_leaves_the_turn_free():
    proof, before = so.prove(PROBLEM), ctx.prec
    with pytest.raises(ZeroDivisionError):
        so.verify(proof, PROBLEM, callback=lambda *_: 1 / 0)
    assert ctx.prec == before
    assert ThreadPoolExecutor(1).submit(so.verify, proof, PROBLEM).result(DEADLOCK)


def test_threads_that_switch_all_the_time_get_what_each_would_alone():
    imitation = so.NormConstrained(X, Y, so.solve(PROBLEM).model)
    works = [partial(so.prove, PROBLEM, width=10.0**-digits) for digits in (12, 50, 200)]
    works.append(lambda: so.sparsest(imitation).model.coef.tolist())
    alone, before, interval = [work() for work in works], ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda work: work(), works * 3)) == alone * 3
    finally:
        sys.setswitchinterval(interval)
    assert ctx.prec == before
