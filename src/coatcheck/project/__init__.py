"""One project's secrets: its secret files, and the door for masking and revealing."""
