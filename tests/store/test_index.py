from contextlib import closing

import pytest

from coatcheck.model.limits import MIB
from coatcheck.store import index, texts
from coatcheck.store.sqlite import SqliteStore


def found(db, literal):
    return index.candidates(db, [literal], 10)


@pytest.mark.parametrize(
    ("body", "literal"),
    [("Plain WORDS", "words"), ("Die STRAẞE!", "strasse"), ("x" * (MIB - 1) + "ÉCOLE 😀", "xécole")],
    ids=["ascii", "folded", "a letter across two pieces"],
)
def test_a_text_is_indexed_in_any_case_and_leaves_no_term_behind(tmp_path, body, literal):
    with closing(SqliteStore(tmp_path / "store.db")) as store, store.writing() as db:
        ids = texts.put(db, ["other", body, "another"])
        while index.catch_up(db):
            pass
        assert (found(db, literal), found(db, body[-1]), index.is_in_step(db)) == ([ids[1]], found(db, literal), True)
        texts.drop_unused(db, ids)
        assert db.exec_driver_sql("SELECT term FROM text_terms").all() == []
