"""Driving an agent over its standard input and output. Each agent's own driver is in its folder."""
