"""Protecting an agent that is started by its own name, and checking that it is.

A *sidecar* is a gateway that an extension starts from inside the agent.
"""
