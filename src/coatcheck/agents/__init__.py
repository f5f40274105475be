"""The coding agents that coatcheck knows. Nothing outside this package knows an agent's name, paths or formats.

- An *adapter* is the code for one agent: one folder here, whose `__init__.py` fills in an `Adapter`, and one entry in
  `registry.py`.
- An *invocation* is the agent as the user would have started it. From that its adapter prepares a *launch*: the
  arguments, variables and private files that send the agent's model requests to the gateway.
- An *upstream* is the provider that would otherwise have got them. It is never guessed: if its address is not known,
  the launch is refused.
- A request's *identity* is the agent's own id for its session, and what the request is for.
- *Resources* are what a profile gives an agent: a model, skills, context files and MCP servers.
- A *driver* talks to an agent over its standard input and output, in place of a person.
- A *transcript* is the agent's own file of a session. A *reader* turns one into entries of history.
"""
