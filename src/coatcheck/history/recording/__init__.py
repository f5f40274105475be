"""From the gateway's exchanges to history and records.

    gateway ─▶ sinks ─▶ worker ─┬─▶ Recorder ─▶ the local store
                                └─▶ Spooler ─▶ spool ─▶ Courier ─▶ Recorder ─▶ a team's server

- An *exchange* is one request and its reply, from the masked side. An *annotation* is what an agent's driver adds.
- The *backlog* is what waits in memory for the worker's thread. The *spool* is what waits on disk, as *items*.
- The *journal* adds an exchange to its session. *Alignment* finds which of a request's messages are new.
- *Upkeep* is the work done when idle: scrubbing, trimming and indexing.

`sinks` and `worker` import nothing heavy, so that start-up stays quick.
"""
