"""Runs the examples in the docstrings and the manual, and holds the stubs to the extension."""

import doctest
import importlib
import pkgutil
import re

import matchlight as ml
import numpy as np
import pytest
from conftest import ROOT

pytestmark = [pytest.mark.filterwarnings("ignore::matchlight.Note"), pytest.mark.usefixtures("in_empty_folder")]
MODULES = ["matchlight"] + [module.name for module in pkgutil.iter_modules(ml.__path__, "matchlight.")]


def test_the_docstrings():
    results = [doctest.testmod(importlib.import_module(name), extraglobs={"ml": ml, "np": np}) for name in MODULES]
    assert sum(result.failed for result in results) == 0 and sum(result.attempted for result in results) > 30
    assert all(getattr(ml, name).__doc__ for name in ml.__all__)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual(page):
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, page, 0))
    assert result.failed == 0 < result.attempted
