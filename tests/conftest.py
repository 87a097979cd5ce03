"""Settings for the whole test run."""

import gc


def pytest_collection_finish():
    """Tracing makes many small objects, and each full collection would walk all the libraries."""
    gc.freeze()
    gc.set_threshold(50_000)
