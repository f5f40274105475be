"""Why a file is not read."""


class Unreadable(Exception):
    """Its message is a clause for the model and the user, and holds nothing of the file."""
