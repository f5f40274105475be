"""`coatcheck scan`."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json, printable
from coatcheck.cli.inputs import STANDARD_INPUT, Files, NotText, as_utf8, name_of, producer_of, read_start, text_of
from coatcheck.media.formats import PDF, media_type_of
from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import MAX_BODY_BYTES, MIB
from coatcheck.project.explanations import Explainer
from coatcheck.project.media.scanning import scan_file
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import Workspace, open_workspace

app = new_app()

_SKIPPED_FOLDERS = (".git", "node_modules")


Explain = Annotated[bool, typer.Option("--explain", help="Also show the evidence for each, and its score.")]
LineOption = Annotated[
    int | None,
    typer.Option(
        "--line", min=1, metavar="N", help="Explain this line alone, with the candidates that were passed over."
    ),
]


@app.command()
def scan(files: Files = None, explain: Explain = False, line: LineOption = None, as_json: JsonFlag = False) -> None:
    """Show the position, type and rule of each secret in files or folders, never its value.

    It reads text, images and PDFs. Exits with 1 if there is any, and with 2 if something could not be read.
    """
    rows, problems, not_text = list[JsonObject](), list[str](), 0
    with open_workspace(notify=notice) as workspace:
        for file, is_named in _files_in(files or [STANDARD_INPUT], problems):
            try:
                rows += _rows(workspace, file, explain or line is not None, line)
            except CoatcheckError as error:
                if isinstance(error, NotText) and not is_named:
                    not_text += 1
                else:
                    problems.append(str(error))
    if as_json:
        print_json(rows)
    else:
        for row in rows:
            _print(row)
    if line and not rows and not problems:
        notice(f"line {line} has no candidate: no value there has a shape, or a sensitive name that points to it")
    for problem in problems:
        notice(problem)
    if not_text:
        notice(f"skipped {not_text} binary file(s)")
    raise typer.Exit(2 if problems else 1 if any(row["type"] for row in rows) else 0)


def _rows(workspace: Workspace, file: Path, explain: bool, line: int | None) -> list[JsonObject]:
    data = read_start(file)
    # A text may quote a PDF's header.
    if (media_type := media_type_of(data)) and (media_type != PDF or data.startswith(b"%") or b"endobj" in data):
        return _media_rows(workspace, file, data)
    text, producer = text_of(file, as_utf8(data)), producer_of(file)
    findings = Texts(workspace).scan(text, producer)
    if not explain:
        return [{"file": str(file), **asdict(finding)} for finding in findings]
    if line and line > text.removesuffix("\n").count("\n") + 1:
        raise CoatcheckError(f"{file} has no line {line}")
    explainer = Explainer(workspace.protection.detector, text, producer)
    shown = [each for each in findings if not line or 0 <= line - each.line <= text.count("\n", each.start, each.end)]
    explained = [(each, explainer.of(each)) for each in shown] + (explainer.passed_over(line, findings) if line else [])
    return [
        {"file": str(file), **asdict(place), "masked": bool(place.type), **asdict(explanation)}
        for place, explanation in sorted(explained, key=lambda pair: pair[0].start)
    ]


def _media_rows(workspace: Workspace, file: Path, data: bytes) -> list[JsonObject]:
    try:
        if len(data) > MAX_BODY_BYTES:
            raise CoatcheckError(f"it is over the limit of {MAX_BODY_BYTES // MIB} MiB")
        return [{"file": str(file), **asdict(each), "page": page} for page, each in scan_file(workspace, data)]
    except CoatcheckError as error:
        raise CoatcheckError(f"cannot read {name_of(file)}: {error}") from None


def _print(row: JsonObject) -> None:
    position = f"{row['line']}:{row['column']}"
    if "page" in row:
        position = f"page {row['page']}:{position}" if row["page"] else "hidden text"
    print(printable(f"{row['file']}:{position}: {row['type'] or 'passed over'} ({row['rule']})"))
    if row.get("evidence"):
        print(f"  {row['reason']}: score {row['score']}, where {row['threshold']} is needed")
        for feature, weight in row["evidence"].items():
            print(f"  {weight:+4} {feature}")
    elif "reason" in row:
        print(f"  {row['reason']}")


def _files_in(paths: list[Path], problems: list[str]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it."""

    def report(error: OSError) -> None:
        problems.append(f"cannot read {error.filename}: {describe(error)}")

    for path in paths:
        if not path.is_dir():
            yield path, True
            continue
        for folder, folders, names in os.walk(path, onerror=report):
            folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS)
            yield from ((file, False) for name in sorted(names) if (file := Path(folder, name)).is_file())
