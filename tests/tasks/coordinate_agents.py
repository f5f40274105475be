"""Writing tasks as coordinate-agents does."""

import json

SOURCE = "workspace-" + "a" * 32
TIME = "2026-08-01T10:00:00.000Z"
CYCLE = (("SENT", "codex"), ("DONE", "antigravity"), ("REVIEWING", "codex"), ("CHANGES_REQUESTED", "codex"))


def events(count, source=SOURCE):
    """Their revisions have gaps, as summary edits leave them."""
    return [
        {
            "taskId": source,
            "roundId": f"round-{999 - at // 4}",
            "revision": 2 * at + 1,
            "timestamp": TIME,
            "agent": CYCLE[at % 4][1],
            "fromStatus": CYCLE[at % 4 - 1][0] if at else "IDLE",
            "status": CYCLE[at % 4][0],
            "summary": f"step {at}",
        }
        for at in range(count)
    ]


def write_task(project, history=(), *, source=SOURCE, paged=True, **changed):
    folder = project / ".agent-bus/workspace-tasks"
    (folder / "collaboration-history" / source).mkdir(parents=True, exist_ok=True)
    task = {"schemaVersion": 1, "id": source, "title": "Old job", "status": "RUNNING", "sessions": {}}
    task |= {"createdAt": TIME, "updatedAt": TIME}
    if history:
        last = history[-1]
        state = {key: last[key] for key in ("status", "roundId", "revision", "summary")}
        task |= {"cooperation": state | {"updatedAt": TIME}, "collaborationEvents": history}
    if history and paged:
        pages = (len(history) - 1) // 128
        for page in range(pages):
            page_file(project, page + 1, source).write_text(json.dumps(history[page * 128 : page * 128 + 128]))
        newest = history[pages * 128 - 1]["revision"] if pages else 0
        task["collaborationArchive"] = {"pageCount": pages, "eventCount": pages * 128, "lastRevision": newest}
        task["collaborationEvents"] = history[pages * 128 :]
    (folder / f"{source}.json").write_text(json.dumps(task | changed, indent=2))
    return folder / f"{source}.json"


def page_file(project, page, source=SOURCE):
    return project / ".agent-bus/workspace-tasks/collaboration-history" / source / f"{page}.json"
