"""What the readers of native transcripts share.

A session is read in two passes. The first skims every row, skipping the bodies, and leaves an outline: which entries
there are, how they hang together, and where each is stored. The second loads the bodies of the entries asked for.
"""
