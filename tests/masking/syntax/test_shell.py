import json
import random

import pytest
import yaml
from dotenv import dotenv_values

from coatcheck.masking.syntax import UncertainQuoting
from tests.masking.syntax.calls import AWKWARD, PIECES, WORSE, command, filled, run, spelled, unless_refused

FOR_ENV = 'p@ss"w0rd\\ $HOME`id`&x9'
SHELLS = ["bash", "zsh", "sh"]
# Each command, and what it prints. PH stands for the value in both.
PORTABLE = {
    "printf %s PH": "PH",
    "printf %s a=PH.": "a=PH.",
    "printf %s 'PH'": "PH",
    'printf %s "PH"': "PH",
    "printf %s PH'PH'\"PH\"PH": "PHPHPHPH",
    'printf %s "it\'s PH" \'a "PH"\'': 'it\'s PHa "PH"',
    'X=PH; printf %s "$X"': "PH",
    "export X=a:PH; printenv X": "a:PH\n",
    'X=PH env Y="PH" sh -c \'printf %s "$X$Y"\'': "PHPH",
    'printf %s $VPH "$VPH" ${V}PH': "vPHvPHvPH",
    'printf %s $V:PH "$V:PH"': "v:PHv:PH",
    'printf %s a\\PH "a\\PH" \'a\\PH\' "a\\\\PH"': "aPHa\\PHa\\PHa\\PH",
    "printf %s a # it's PH\nprintf %s b#PH": "ab#PH",
    'printf %s "$(printf %s. PH \'PH\' "PH")"': "PH.PH.PH.",
    'X=`printf %s. PH \'PH\' "PH"`; printf %s "$X"': "PH.PH.PH.",
    "printf %s \"`printf %s. PH 'PH'`\"": "PH.PH.",
    'printf %s "${U:-PH}" "${U:-"PH"}"': "PHPH",
    'X=${U:-PH}${U:-\'PH\'}${U-"PH"}; printf %s "$X"': "PHPHPH",
    "cat <<'EOF'\nPH\nEOF": "PH\n",
    'cat <<EOF\nit\'s "PH" $V PH\nEOF': 'it\'s "PH" v PH\n',
    "cat <<EOF\n$VPH \\PH $(printf %s. 'PH')\nEOF": "vPH \\PH PH.\n",
    "cat <<-E\\OF | cat && printf %s PH\n\tPH\n\tEOF": "PH\nPH",
    "cat <<A; cat <<'B'\nPH\nA\nPH\nB": "PH\nPH\n",
    "printf %s \"$(cat <<'EOF'\ndon't (PH.\nEOF\n)\"": "don't (PH.",
    'printf %s "$(case a in a) printf %s. PH;; esac)"': "PH.",
    'f() { printf %s "$1"; }; if true; then (f PH); fi': "PH",
    "for x in PH 'PH'; do printf %s \"$x\"; done": "PHPH",
    "case PH in 'PH') printf %s $((1 + (2)));; esac": "3",
    "printf %s \\\n  PH 2>/dev/null": "PH",
    "echo .PH": ".PH\n",
    "echo 'a PH' \"PH\" | cat": "a PH PH\n",
    "printf 'PH\\n'": "PH\n",
    "printf %b PH": "PH",
    "sh -c 'printf %s PH'": "PH",
    "sh -c 'echo .PH'": ".PH\n",
    'env bash -ec "printf %s \'PH\' \\"PH\\""': "PHPH",
    "sh -c 'printf %s \"$1\"' - PH": "PH",
    "sh <<EOF\nprintf %s 'PH'\nEOF": "PH",
    "echo 'printf %s PH' | sh": "PH",
    "sh -c \"$(printf %s 'printf %s PH')\"": "PH",
}
EXTENDED = {
    "printf %s $'PH\\n'": "PH\n",
    'cat <<< PH; cat <<<"PH"': "PH\nPH\n",
    "[[ PH == \"PH\" && ( xPH != 'PH' ) ]] && printf yes": "yes",
    "a=(PH 'PH'); printf %s \"${a[@]}\"": "PHPH",
    "cat <(printf %s PH)": "PH",
    "bash -o pipefail -c 'printf %s PH'": "PH",
    "printf %s {a,PH}": "aPH",
    "echo -e '.PH\\t'": ".PH\t\n",
}


def places(shell):
    return PORTABLE if shell == "sh" else PORTABLE | EXTENDED


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("value", [AWKWARD, WORSE, "a\"b\\c'$d", "hunter22", "k+/9=="])
def test_a_value_arrives_from_every_ordinary_place(shell, value, tmp_path):
    for template, output in places(shell).items():
        assert run([shell, "-c", command(template, value)], tmp_path) == output.replace("PH", value), template


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.slow
def test_any_value_arrives_exactly_or_is_refused(shell, tmp_path):
    chance, refused, tried = random.Random(shell), 0, 0
    for template, output in places(shell).items():
        for _ in range(12):
            value = "".join(chance.choices(PIECES, k=chance.randint(1, 7)))
            arguments = unless_refused("bash", {"command": template}, value)
            tried, refused = tried + 1, refused + (arguments is None)
            if arguments:
                assert run([shell, "-c", arguments["command"]], tmp_path) == output.replace("PH", value), arguments
    assert refused < tried / 20


UNCERTAIN = [
    "sed 'y/abcdefg/PH/' f",
    "lua -e 'print(\"PH\")'",
    "pwsh -c 'login PH'",
    "echo PH | xargs login",
    "echo 'AUTH PH' | redis-cli",
    "[[ $V =~ PH ]]",
    'echo "${V/a/PH}"',
    "echo 'PH",
    "login(PH)",
]


@pytest.mark.parametrize("template", UNCERTAIN)
def test_an_uncertain_place_refuses_only_values_that_matter_there(template):
    with pytest.raises(UncertainQuoting) as refusal:
        command(template, AWKWARD)
    assert refusal.value.path == "command"
    assert "4dor" not in str(refusal.value)
    assert command(template, "ab.cd-9") == template.replace("PH", "ab.cd-9")


@pytest.mark.parametrize(
    "template",
    [
        "python3 login.py --password 'PH'",
        "python3 -c 'import sys' 'PH'",
        "bash login.sh -c 'PH'",
        "source login.sh 'PH'",
        "./watch 'PH'",
        "printf 'me\\n%s' 'PH' | python3 login.py",
        "PGPASSWORD='PH' psql -c 'select 1'",
        "mysql -p'PH' -e 'select 1'",
        "sshpass -p 'PH' ssh host ls",
        "jq --arg p 'PH' '.p = $p'",
        "awk -v p='PH' '{print p}'",
        "docker run -e P='PH' node",
        "printf %s 'PH' | python3 login.py",
        "printf %s 'PH' | ssh host docker login --password-stdin",
        "curl -u 'me:PH' --data-urlencode 'p=PH' http://localhost/",
    ],
)
def test_data_beside_a_program_is_not_refused(template):
    assert command(template, AWKWARD) == template.replace("PH", AWKWARD.replace("'", "'\\''"))


def test_punctuation_that_means_nothing_in_a_string_goes_into_a_program(tmp_path):
    value = "Pa$$ w0rd!&*"
    assert run(["bash", "-c", command("python3 -c \"print('PH')\"", value)], tmp_path) == value + "\n"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("cat <<'EOF'\nPH\nEOF", "a\nEOF\nb"),
        ("cat <<EOF\nEPH\nEOF", "OF\nb"),
        ("cat <<-EOF\nPH\nEOF", "a\n\tb"),
        ("cat <<'END'\nPH\nEND", "END"),
        ("echo $PH", "hunter22"),
        ('echo "${PH}"', "hunter22"),
        ("login PH", "a\0b"),
    ],
)
def test_what_no_quoting_can_say_is_refused(template, value):
    with pytest.raises(UncertainQuoting):
        command(template, value)


def test_digits_before_a_redirection_are_not_a_stream(tmp_path):
    assert run(["bash", "-c", command("printf %s PH>f; cat f", "84431")], tmp_path) == "84431"


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    "spelling", [spelled(FOR_ENV), spelled(FOR_ENV, json.dumps(FOR_ENV)[1:-1])], ids=["raw", "escaped"]
)
def test_the_shell_writes_files_that_read_back_right(shell, spelling, tmp_path):
    script = """cat > a.env <<EOF
A="PH"
EOF
echo 'B="PH"' >> a.env
printf 'C=%s\\n' PH | tee -a a.env >/dev/null
{ echo "D=\\"PH\\""; } >> a.env
cat <<'EOF' > a.yaml
a: 'x PH'
EOF
printf %s PH > password.txt
printf %s '{"password": "PH"}'
"""
    assert json.loads(run([shell, "-c", command(script, spelling)], tmp_path)) == {"password": FOR_ENV}
    assert dotenv_values(tmp_path / "a.env") == dict.fromkeys("ABCD", FOR_ENV)
    assert yaml.safe_load((tmp_path / "a.yaml").read_text()) == {"a": f"x {FOR_ENV}"}
    assert (tmp_path / "password.txt").read_text() == FOR_ENV


def test_an_escaped_spelling_is_its_value_as_an_argument(tmp_path):
    script = command("printf '%s\\n' PH \"PH\" 'PH'; X=PH printenv X", spelled('a"b', 'a\\"b'))
    assert run(["bash", "-c", script], tmp_path) == 'a"b\n' * 4


def test_a_patch_in_a_document_gets_its_prefixes():
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: key.pem\n+PH\n*** End Patch\nEOF"
    assert command(patch, "one\ntwo") == patch.replace("PH", "one\n+two")


def test_an_argv_is_not_quoted_but_its_script_is(tmp_path):
    for argv in (["printf", "%s", "PH"], ["bash", "-c", "printf %s 'PH'"]):
        assert run(filled("local_shell_call", {"command": argv}, AWKWARD)["command"], tmp_path) == AWKWARD
    spawned = filled("mcp__run__spawn", {"command": "sh", "args": ["-c", "printf %s PH"]}, AWKWARD)
    assert run(["sh", *spawned["args"]], tmp_path) == AWKWARD


def test_typed_text_survives_history_expansion(tmp_path):
    value = AWKWARD + "!x"
    typed = filled("write_stdin", {"chars": 'printf %s "PH" > out\n'}, value)["chars"]
    run(["bash", "-s"], tmp_path, "set -o history -o histexpand\n" + typed)
    assert (tmp_path / "out").read_text() == value


def test_a_value_typed_on_its_own_answers_a_prompt():
    assert filled("write_stdin", {"chars": "PH\n"}, AWKWARD) == {"chars": AWKWARD + "\n"}


@pytest.mark.parametrize(("chars", "value"), [('x = "PH"\n', AWKWARD), ("f('PH')\n", AWKWARD), ("login PH\n", "a\tb")])
def test_typing_that_a_shell_may_not_be_reading_is_refused(chars, value):
    assert unless_refused("write_stdin", {"chars": chars}, value) is None


@pytest.mark.parametrize("opener", ["$(", "(", '"$(', "${a:-", "{ ", "cat <<A\n$(", "<("])
def test_deep_nesting_is_refused(opener):
    with pytest.raises(UncertainQuoting):
        command(opener * 5000 + "echo PH" + ")" * 5000, AWKWARD)
