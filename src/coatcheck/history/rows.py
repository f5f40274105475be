"""What a stored session, record or task says about its project."""

from pathlib import Path
from typing import Any

from sqlalchemy import Row

from coatcheck.model.sessions import Project


def project_of(row: Row[*tuple[Any, ...]]) -> Project:
    return Project(Path(row.project_root), Path(row.project_path))
