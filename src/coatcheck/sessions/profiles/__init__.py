"""What an agent is given besides a gateway.

- An *instance* is a named configuration of an adapter: its command and its variables.
- A *profile* selects an instance, a model, skills, context files and MCP servers.
- A *setup* is a profile, its instance and a working folder: all that a session is opened with.
- To *equip* an agent is to write those into its generation's folder. To *provision* it is to serve its bridge too.
"""
