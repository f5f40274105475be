"""What is kept of each session. All of it is masked, by `project.storage`, before it is written.

- A *session* is one conversation. An *entry* is one of its messages, made of *parts*; a *turn* runs from a prompt to
  its answer; an *event* is a fact such as an approval or a tool's start. A body over 16 KiB is a *payload*.
- A *record* shows what one masking or restoring step did. Records are trimmed; history stays until it is deleted.
- A *transcript* is an agent's own file of a session, and a *binding* ties a session to the agent's id for it.
- To *scrub* is to mask stored text again, with what has been learned since.
- The *spool* holds history on this machine until a team's server has it.

`recording` writes what the gateway sees, `native` imports transcripts, and `opening.Archive` reads and deletes.
"""
