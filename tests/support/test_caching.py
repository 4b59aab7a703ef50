"""What is worked out on first use stays out of pickles, whichever object holds it."""

import inspect
import io
import pickle
from contextlib import suppress
from functools import cached_property

import pytest

import svmopt as so
from tests.released.test_released import OBJECTS, unpickled


def caches_within(thing):
    """Each object in the pickle of `thing`, with the name of each of its cached properties."""
    found = []

    class Searcher(pickle.Pickler):
        def reducer_override(self, part):
            members = inspect.getmembers_static(type(part))
            found.extend((part, name) for name, m in members if isinstance(m, cached_property))
            return NotImplemented

    Searcher(io.BytesIO()).dump(thing)
    return found


def filled_within(thing):
    return [(type(part), name) for part, name in caches_within(thing) if name in vars(part)]


@pytest.mark.parametrize("name", OBJECTS)
def test_using_an_object_adds_nothing_to_its_pickle(name):
    thing = pickle.loads(pickle.dumps(unpickled()[name]))
    before = pickle.dumps(thing)
    for part, cache in caches_within(thing):
        with suppress(AttributeError, so.InvalidProblem):  # not every model has w, or a norm
            getattr(part, cache)
    assert pickle.dumps(thing) == before


def test_the_caches_in_a_released_pickle_are_dropped():
    released = unpickled.__wrapped__()  # a fresh copy, which no other test has used
    assert not filled_within(released)
    released["svc"].predict([[0, 0, 0]])
    assert (so.Classifier, "_expansion") in filled_within(released)
