"""From the gateway's exchanges to history and records. `worker` imports nothing heavy, so that start-up stays quick."""
