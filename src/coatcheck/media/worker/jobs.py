"""What the worker does with a file."""

import re

from coatcheck.media.formats import PDF, media_type_of
from coatcheck.media.reading import FileReading, Painted, PaintJob, ReadJob
from coatcheck.media.worker.errors import Unreadable
from coatcheck.media.worker.images import paint_image, read_image
from coatcheck.media.worker.pdfs import paint_pdf, read_pdf

_READABLE = re.compile(r"[^\x00-\x08\x0e-\x1f\ufffd]{12,}")
_BROKEN = "it is broken"
_DEEPEST_ATTACHMENT = 3


def carry_out(job: ReadJob | PaintJob) -> FileReading | Painted:
    try:
        if isinstance(job, ReadJob):
            return _read(job.data, 0)
        return Painted(paint_pdf(job) if media_type_of(job.data) == PDF else paint_image(job))
    except Unreadable as error:
        problem = str(error)
    except (ImportError, MemoryError):
        # Not the file's fault, so it must not be remembered as broken.
        raise
    except Exception:
        # The parsers raise errors of every kind on a damaged file, and their messages may quote it.
        problem = _BROKEN
    return FileReading(problem=problem) if isinstance(job, ReadJob) else Painted(problem=problem)


def _read(data: bytes, depth: int) -> FileReading:
    if media_type_of(data) != PDF:
        return read_image(data)
    if depth > _DEEPEST_ATTACHMENT:
        raise Unreadable("its attachments are nested too deeply")
    reading, files = read_pdf(data)
    for file in files:
        if media_type_of(file):
            inner = _read(file, depth + 1)
            reading.attached += inner.pages + inner.attached
            reading.hidden += inner.hidden
        else:
            # Without its zero bytes, UTF-16 reads as text too. Compressed data has no long run that does.
            text = file.replace(b"\0", b"").decode(errors="replace")
            reading.hidden.append(("", "\n".join(_READABLE.findall(text))))
    return reading
