"""The viewer: the web app that shows secrets, records, sessions and tasks, and can drive an agent.

- The *guard* admits each request before any route sees it. Only `guard` and `viewing` are cheap to import.
- The *API* is `/api/v1`. It is public and only reads. Routes under `/page` are private to the *page*, in `static/`.
- A *comparison* is a record's two sides, with each hit marked. A *chat* is a live session that the page drives.
"""
