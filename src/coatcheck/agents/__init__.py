"""One folder per agent. Nothing outside this package knows an agent's name, paths or formats."""
