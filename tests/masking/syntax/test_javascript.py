import json
import random

import pytest

from tests.masking.syntax.calls import AWKWARD, PIECES, WORSE, filled, run, spelled, unless_refused

# Runs each script with tools that return what they were given, or what the command printed.
HOST = """
const { execFileSync } = require("child_process");
const shell = (cmd) => execFileSync("bash", ["-c", cmd]).toString();
(async () => {
  const results = [];
  for (const script of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
    let got = "";
    const tools = {
      exec_command: ({ cmd }) => ({ output: (got += shell(cmd)) }),
      write_stdin: ({ chars }) => (got += chars),
      apply_patch: (patch) => (got += patch.split("\\n").filter((l) => l[0] == "+").map((l) => l.slice(1)).join("\\n")),
      mcp__db__login: ({ login }) => (got += login.password),
    };
    await new (async () => {}).constructor("tools", "text", script)(tools, () => {});
    results.push(got);
  }
  console.log(JSON.stringify(results));
})();
"""
SCRIPTS = {
    'await tools.exec_command({cmd: "printf %s PH"})': "PH",
    "const r = await tools.exec_command({'cmd': 'printf %s \\'PH\\' \"PH\"'}); text(r.output);": "PHPH",
    'text(await tools.exec_command({"cmd": "printf %s \\"é😀PH\\"", workdir: "/tmp"}))': "é😀PH",
    "await tools.exec_command({cmd: `printf %s '$PH{' \"PH\"`})": "$PH{PH",
    "await tools.exec_command({cmd: String.raw`printf '%s\\n' \"PH\" 'PH'`})": "PH\nPH\n",
    'await tools.exec_command({cmd: "cat <<EOF\\nPH\\nEOF\\necho .PH"})': "PH\n.PH\n",
    "// @exec: {}\nconst cmd = `printf %s PH`;\nawait Promise.all([tools.exec_command({cmd})]);": "PH",
    "const pw = 'PH', n = 1; await tools.exec_command({cmd: `printf %s '${pw}' '${pw}'`})": "PHPH",
    'const a = {cmd: "printf %s \'" + ("PH") + "\'"}; await tools["exec_command"](a)': "PH",
    'await tools.exec_command({cmd: ["cat <<\'E\'", "PH", "E"].join("\\n")})': "PH\n",
    "await tools.apply_patch(`*** Begin Patch\n*** Add File: a\n+PH\n*** End Patch`)": "PH",
    'const patch = "*** Begin Patch\\n*** Add File: a\\n+PH\\n*** End Patch"; await tools.apply_patch(patch)': "PH",
    'for (const cmd of ["printf %s PH", "printf %s \'PH\'"]) await tools.exec_command({cmd})': "PHPH",
    'const all = ["printf %s PH", "true"]; await Promise.all(all.map(cmd => tools.exec_command({cmd})))': "PH",
    'const run = (c) => tools.exec_command({cmd: `printf %s ${c}`}); await run("PH"); await run("\'PH\'")': "PHPH",
    'async function run(cmd) { await tools.exec_command({cmd}) }; await run("printf %s PH")': "PH",
    'await tools.write_stdin({session_id: 1, chars: "PH\\n"})': "PH\n",
    'await tools.mcp__db__login({login: {password: "PH"}})': "PH",
}


def results(scripts, folder):
    return json.loads(run(["node", "-e", HOST], folder, json.dumps(scripts)))


@pytest.mark.parametrize("value", [AWKWARD, WORSE, "${a}\\n`"])
def test_a_value_arrives_through_every_kind_of_string(value, tmp_path):
    scripts = [filled("exec", script, value) for script in SCRIPTS]
    assert results(scripts, tmp_path) == [output.replace("PH", value) for output in SCRIPTS.values()]


@pytest.mark.slow
def test_any_value_arrives_exactly_or_is_refused(tmp_path):
    chance, expected = random.Random(7), {}
    for script, output in SCRIPTS.items():
        for _ in range(25):
            value = "".join(chance.choices([*PIECES, "\u2028"], k=chance.randint(1, 7)))
            if written := unless_refused("exec", script, value):
                expected[written] = output.replace("PH", value)
    assert len(expected) > 20 * len(SCRIPTS)
    assert dict(zip(expected, results(list(expected), tmp_path), strict=True)) == expected


def test_an_escaped_spelling_is_its_value_in_a_command(tmp_path):
    script = filled("exec", 'await tools.exec_command({cmd: "printf %s PH"})', spelled('a"b', 'a\\"b'))
    assert results([script], tmp_path) == ['a"b']


@pytest.mark.parametrize(
    "script",
    [
        'await tools.exec_command({cmd: "login " + quote("PH")})',
        'let cmd = "login PH"; cmd = `ssh host "${cmd}"`; await tools.exec_command({cmd})',
        'const pw = "PH"; const cmd = `login ${pw}`; await tools.exec_command({cmd}); other(cmd)',
        "const pw = 'PH'; await tools.exec_command({cmd: `login '${pw}' \"${pw}\"`})",
        'for (const [cmd] of [["login PH"]]) await tools.exec_command({cmd})',
        "await tools.exec_command({cmd: \"pwsh -c 'login PH'\"})",
        'await tools.exec_command({cmd: "login PH"',
        "await tools.exec_command({cmd: PH})",
        'const a = b + "PH", b = a + a; await tools.exec_command({cmd: a})',
        "await tools.exec_command({cmd: " + "(" * 5000 + '"PH"' + ")" * 5000 + "})",
        "/* PH */",
    ],
    ids=range(11),
)
def test_a_string_that_cannot_be_followed_takes_only_plain_values(script):
    assert unless_refused("exec", script, AWKWARD + "*/") is None
    assert filled("exec", script, "hunter22") == script.replace("PH", "hunter22")
