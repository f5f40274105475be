"""Sessions in which coatcheck sends the prompts: `ask`, the viewer's chat, and tasks.

`start_session` takes an *opening*, which says what to start, and gives a *live session*, which takes one turn at a
time. The session's *binding* freezes its setup and the agent's own id for it, so that it is continued as it began.
"""
