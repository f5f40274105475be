"""One project's images and PDFs: `coatcheck.media` joined with the known values, the detector and the vault.

`files` reads each file once and remembers it, `search` finds its secrets, `attachments` edits a request, and `sent`
keeps account of what the providers have received.
"""
