"""The three configuration files of a user with one project."""

import json
from pathlib import Path

from coatcheck.config import load_settings, state_folder
from coatcheck.model.sessions import Project


class Files:
    def __init__(self, folder, monkeypatch):
        monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
        root = folder / "project"
        root.mkdir()
        self.project = Project(root, root)
        self.project_file = root / ".coatcheck.toml"
        self.user = state_folder() / "config.toml"
        self.pi = Path.home() / ".pi" / "agent" / "settings.json"
        self.notices = []

    def load(self, pi=None, user=None, project=None):
        """`pi` is the whole file as text, or the value of its `rehydra` key."""
        if isinstance(pi, dict):
            pi = json.dumps({"theme": "dark", "rehydra": pi})
        for path, content in ((self.pi, pi), (self.user, user), (self.project_file, project)):
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(self.project, self.notices.append)
