"""Benchmarks. `python -m bench [NAME...]` runs them; docs/performance.md has the method and the figures."""
