import json

from tests.support.cli import User
from tests.support.secrets import AWKWARD


def test_the_demo_shows_both_sides_of_a_real_exchange(tmp_path):
    user = User(tmp_path)
    steps = json.loads(user.run("demo", "--json").stdout)
    seen, real = ("\n".join(step[side] for step in steps) for side in ("provider", "local"))
    assert "4dor" not in seen
    assert "real value of GITHUB_TOKEN into text that `git commit` publishes" in seen
    assert f"logged in with password {AWKWARD}\n" in real
    assert "What the provider saw" in user.run("demo").stdout
    assert not list(user.home.iterdir())
