"""Placeholders, and the masking and restoring of text and tool calls. No I/O.

To *mask* is to put a placeholder in place of a secret, and to *restore* is to put the secret back. A *secret* is a
value to mask, and a *spelling* is one way of writing it; each spelling has its own *placeholder*. A placeholder is
*issued* to the session whose request held it, and only that session can restore it. A *literal* is text that only looks
like a placeholder. A *passage* is one text of a request, and a *scope* is who knows a secret: the project or a session.
"""
