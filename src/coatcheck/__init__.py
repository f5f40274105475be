"""A local gateway for coding agents: the model sees placeholders, the tools get the real secrets."""
