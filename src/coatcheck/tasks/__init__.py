"""Tasks: one job shared by two agents, with a log of every step.

- A task has two *slots*, by default a planner-reviewer and an implementer. A *link* is one session's hold on a slot.
- A *round* begins when an instruction is sent. A *receipt* is a report on that round, and alone changes its *status*.
- An *event* logs one change of status. The *revision* counts every change to the task.
- A *duty* is what the status asks of a slot. *Health* says whether a person should look.
- A task may have a git *worktree* of its own. Its *changes* are what its folder holds that it did not at the start.

`writer` and `reader` are the log, `tools` is what agents call, and `driving` prompts both agents in turn.
"""
