"""Hypothesis profiles. `pytest --hypothesis-profile=long` searches much further."""

from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=2000, derandomize=False, print_blob=True
)


def pytest_configure(config):
    settings.load_profile(config.getoption("--hypothesis-profile") or "quick")
