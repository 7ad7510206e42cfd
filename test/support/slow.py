import pytest


def some_quick(cases, count):
    """As a test's parameters. The rest run with the slow tests."""
    return [*cases[:count], *(pytest.param(case, marks=pytest.mark.slow) for case in cases[count:])]
