"""Text in images and PDFs, and painting over it.

A *reading* is all the text of one file. Each of its pages has *lines*, recognised in pixels and often misread, and a
PDF's page also has a *text layer*, which is exact. *Hidden text* is in the file but on no page: metadata, attachments,
earlier revisions. A *sighting* is a secret in the lines of a page, and a *cover* is what gets painted over one.

Files are parsed and painted only in `worker`, a process of its own that `process` starts. Nothing else imports the
imaging libraries. The search for secrets runs in the caller's process, so the worker never holds the known values.
"""
