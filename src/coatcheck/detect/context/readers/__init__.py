"""Each reader knows some places where a secret may stand, and proposes what stands there, with its exact span.

A reader does not decide whether that is a secret. What it has seen goes into the candidate, for the scorer to weigh.
"""
