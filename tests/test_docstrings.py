"""Every public function and class documents its parameters and its result, and has an example.

pytest runs the examples themselves, as doctests.
"""

import doctest
import inspect
from enum import EnumType
from importlib import import_module

import pytest
from numpydoc.docscrape import get_doc_object
from numpydoc.validate import Validator

MODULES = ["svmopt", "svmopt.losses", "svmopt.plot", "svmopt.testing", "svmopt.theory"]


def public_names(module):
    """Its `__all__`, or without one, what it defines itself."""
    own = inspect.getmembers(module, lambda thing: inspect.getmodule(thing) is module)
    return getattr(module, "__all__", [name for name, _ in own if not name.startswith("_")])


PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in map(import_module, MODULES)
    for name in public_names(module)
}
FUNCTIONS = [name for name, thing in PUBLIC.items() if not inspect.isclass(thing)]
CALLED = [name for name, thing in PUBLIC.items() if not isinstance(thing, EnumType)]


@pytest.mark.parametrize("name", CALLED)
def test_the_documented_parameters_are_those_of_the_signature(name):
    docstring = Validator(get_doc_object(PUBLIC[name]))
    public = {word for word in docstring.signature_parameters if not word.startswith("_")}
    assert set(docstring.doc_parameters) == public


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_what_it_returns(name):
    returns_nothing = inspect.signature(PUBLIC[name]).return_annotation in (None, "None")
    assert get_doc_object(PUBLIC[name])["Returns"] or returns_nothing


@pytest.mark.parametrize("name", PUBLIC)
def test_there_is_an_example(name):
    assert doctest.DocTestParser().get_examples(PUBLIC[name].__doc__ or "")
