"""Starting agents behind a gateway, and owning what they start.

An agent runs in the `foreground`, where a person or an editor talks to it, or is `driven`, where coatcheck does. Either
way it can get one of the `profiles`. `always_on` makes an agent's own name start it in the foreground.

- A *session* is one conversation. It can be opened many times.
- A *launch* is one run of an agent behind its own gateway. Its *private folder* holds the gateway's token, and is
  locked for as long as the launch lives.
- A *generation* is one live opening of a session that is driven or has a profile. Its folder, processes and
  credentials end with it, even after a crash.
"""
