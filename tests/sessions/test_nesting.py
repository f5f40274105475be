from coatcheck.sessions.nesting import RoutedCommand, Surroundings, launch_environment, read_surroundings
from tests.support.secrets import PLAIN


def test_a_launch_is_undone_although_its_record_holds_no_value(tmp_path):
    own = {"CONFIG": f"key={PLAIN}", "EDITED": "first", "OTHER": "kept"}
    changes = {"CONFIG": f"key={PLAIN} plugin=ours", "EDITED": "ours", "ADDED": "ours"}
    env = launch_environment(Surroundings(own, {}), changes, tmp_path)
    inner = read_surroundings(env | {"EDITED": "by the agent"}).env

    assert changes.items() <= env.items()
    assert inner == own | {"EDITED": "by the agent", "COATCHECK_LAUNCH": str(tmp_path / "launch.json")}
    assert PLAIN not in (tmp_path / "launch.json").read_text()


def test_the_outer_gateway_is_taken_out_of_arguments_that_a_script_passes_on(tmp_path):
    routed = ("-c", 'openai_base_url="http://127.0.0.1:7/s/token/openai/v1"', "-c", "model=m", "exec")
    command = RoutedCommand.of("codex", routed, tmp_path, "http://127.0.0.1:7")
    env = launch_environment(Surroundings({}, {}), {"SET": "ours"}, tmp_path, command)
    inner = read_surroundings(env)

    assert inner.is_routed("codex", routed, tmp_path)
    assert not inner.is_routed("codex", ("--search", *routed), tmp_path)
    assert not read_surroundings(env | {"SET": "changed"}).is_routed("codex", routed, tmp_path)
    assert inner.own_arguments(("--search", *routed)) == ("--search", "-c", "model=m", "exec")
