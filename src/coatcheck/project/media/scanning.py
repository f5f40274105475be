"""Where the secrets of an image or a PDF are, for `scan`. Nothing is remembered."""

from coatcheck.masking.masker import Use
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.sessions import named_session_id
from coatcheck.project.media.search import HIDDEN
from coatcheck.project.texts import Finding
from coatcheck.project.workspace import Workspace


def scan_file(workspace: Workspace, data: bytes) -> list[tuple[int | None, Finding]]:
    """Each finding after its page, or None if it is on none. Its position is in the text read from that page."""
    protection, scope = workspace.protection, named_session_id(workspace.project, "")
    reading = protection.media.read_unremembered(data)
    if reading.problem:
        raise CoatcheckError(reading.problem)
    file = protection.media.summarise("", reading)
    findings: list[tuple[int | None, Finding]] = []
    for each in protection.media.secrets(file, protection.masker(scope, Use.SCAN), lambda: reading):
        secret, (start, end) = each.spelling.secret, each.span
        if each.page == HIDDEN:
            findings.append((None, Finding(str(secret.kind), secret.rule, 0, 0, 0, 0)))
            continue
        text = (file.texts.recognised if each.boxes else file.texts.layers)[each.page]
        line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
        findings.append((each.page + 1, Finding(str(secret.kind), secret.rule, start, end, line, column)))
    return findings
