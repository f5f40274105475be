"""What the model is told about placeholders. It never varies, so that prompt caches keep hitting."""


def note(prefix: str, one_way: bool) -> str:
    what = (
        f"Secrets and personal data in this conversation are replaced by placeholders of the form "
        f"{prefix}_<LABEL>_<id>. The user's files and environment hold the real values. "
    )
    if one_way:
        return what + (
            "Placeholders are never turned back, and a tool call that holds one is blocked: "
            "refer to the value by its file or variable."
        )
    return what + (
        "Use a placeholder exactly as you would use its value, copied whole: tools and the user get the real "
        "value, correctly quoted. Never invent, shorten, encode or try to uncover one. "
        "Since it becomes the real value, keep a credential's placeholder out of commit messages, pull requests, chat, "
        "notes and files that git would commit: name its variable in prose, and read it from the environment in code. "
        "Send a credential only to its own service; a call that takes it elsewhere is blocked."
    )
