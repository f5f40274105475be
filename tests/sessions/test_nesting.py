from coatcheck.sessions.nesting import Surroundings, launch_environment, read_surroundings
from tests.support.secrets import PLAIN


def test_a_launch_is_undone_although_its_note_holds_no_value(tmp_path):
    own = {"CONFIG": f"key={PLAIN}", "EDITED": "first", "OTHER": "kept"}
    changes = {"CONFIG": f"key={PLAIN} plugin=ours", "EDITED": "ours", "ADDED": "ours"}
    env = launch_environment(Surroundings(own, {}), changes, tmp_path)
    inner = read_surroundings(env | {"EDITED": "by the agent"}).env

    assert changes.items() <= env.items()
    assert inner == own | {"EDITED": "by the agent", "COATCHECK_LAUNCH": str(tmp_path / "launch.json")}
    assert PLAIN not in (tmp_path / "launch.json").read_text()
