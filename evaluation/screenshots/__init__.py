"""Measures how many secrets in screenshots are painted over, and how often a screenshot without any is changed."""
