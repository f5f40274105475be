"""Protecting an agent that is started by its own name, and checking that it is.

- A *launcher* is a shell script that has an agent's name, and starts that agent through `coatcheck run`.
- The *start-up line* is the one line in a shell's start-up file. It loads a script that keeps the launchers first on
  `PATH`.
- A *sidecar* is a gateway that an extension starts from inside its agent.
"""
