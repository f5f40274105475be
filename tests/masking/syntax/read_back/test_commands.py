"""Commands, run by real shells with the real programs."""

import pytest

from tests.masking.syntax.read_back.trial import assert_read_back, cases, in_command, need, outputs_of_each, search_path

# ssh joins the words after the host with spaces, and hands them to a shell.
STAND_INS = {"ssh": 'while [ "${1#-}" != "$1" ]; do shift 2; done; shift; exec sh -c "${*:-sh}"', "sudo": 'exec "$@"'}
# Each prints the password, with or without a line break after it. The file `old` holds it too.
QUICK = [
    "ssh db \"printf %s 'PH'\"",
    "ssh -p 22 db printf %s PH",
    "ssh db 'ssh db2 \"printf %s PH\"'",
    'ssh db <<EOF\nprintf %s "PH"\nEOF',
    "ssh db 'cat > a.sh' <<'EOF'\nX=\"PH\"\nEOF\n. ./a.sh; printf %s \"$X\"",
    'eval "printf %s PH"',
    "X=PH; ssh db \"printf %s '$X'\"",
    "X='PH'; echo OLD | sed \"s/OLD/$X/\"",
    "echo OLD | sed 's/OLD/PH/'",
    "echo OLD | sed -e 's|O|o|' -e \"s|oLD|PH|g\"",
    "echo OLD | sed -E 's#(O)LD#PH#'",
    "echo OLD | sed 's@OLD@PH@;s/^OLD$//'",
    "echo OLD | sed '/OLD/c\\\nPH'",
    "echo OLD | sed -n '1a PH'",
    "sed -n 's/^PH$/&/p' old",
    "sed -n 's|^PH$|&|p' old",
    "sed -En 's|^PH$|&|p' old",
    "sed -n '/^PH$/p' old",
    "sed -En '\\,^PH$,p' old",
    "grep -x 'PH' old",
    "grep -Ex PH old",
    'grep -Fx -e "PH" old',
    "grep -P '^PH$' old",
    "rg -N '^PH$' old",
    "awk 'BEGIN { print \"PH\" }'",
    "awk 'BEGIN { printf \"PH\" }'",
    "awk -v p=PH 'BEGIN { print p }'",
    "awk '/^PH$/' old",
    "awk '$0 ~ \"^PH$\"' old",
    "awk '$0 == \"PH\" { print }' old",
    "echo OLD | awk '{ sub(/OLD/, \"PH\"); print }'",
    "echo OLD | perl -pe 's/OLD/PH/'",
    "perl -ne 'print if /^PH$/' old",
    "perl -e 'print \"PH\"'",
    "printf 'PH'",
    "printf '%b' PH",
    'eval "printf %s $(printf %q PH)"',
    "printf '%s\\0' PH | xargs -0 printf %s",
    'IFS= read -r X <<< PH; printf %s "$X"',
    "sqlite3 :memory: \"select 'PH'\"",
    "echo \"select 'PH';\" | sqlite3",
    "echo 'X=PH' >> .env.new; . ./.env.new; printf %s \"$X\"",
    'echo "X=\\"PH\\"" | sudo tee -a .env >/dev/null; . ./.env; printf %s "$X"',
    'printf \'export X="%s"\\n\' PH > a.sh; . ./a.sh; printf %s "$X"',
    "cat > a.sh <<EOF\necho 'X=PH' > .env\nEOF\nsh a.sh; . ./.env; printf %s \"$X\"",
    "echo X=1 > .env; sed -i 's/^X=.*/X=PH/' .env; . ./.env; printf %s \"$X\"",
    "echo OLD > a; find . -name a -exec sed -i 's/OLD/PH/' {} +; cat a",
    "echo X=1 > .env; perl -pi.bak -e 's/^X=.*/X=PH/' .env; . ./.env; printf %s \"$X\"",
    'source <(echo \'X="PH"\'); printf %s "$X"',
    "printf 'all:\\n\\t@printf %%s \"PH\"\\n' > Makefile; make",
]
# These start slowly.
SLOW = [
    "jq -rn '\"PH\"'",
    'jq -rn \'"\\("" + "PH")"\'',
    "jq -rn --argjson a '{\"b\": \"PH\"}' '$a.b'",
    "jq -Rr 'select(test(\"^PH$\"))' old",
    'echo \'{"a": "PH"}\' | jq -r .a',
    "python3 -IS -c \"print('PH')\"",
    'python3 -IS - <<PY\nprint("PH")\nPY',
    'ssh db "python3 -IS -c \'print(\\"PH\\")\'"',
    'python3 -IS -c \'open(".env", "w").write("X=PH")\'; . ./.env; printf %s "$X"',
    "node -p '\"PH\"'",
    "node <<'EOF'\nconsole.log(`PH`)\nEOF",
    "ruby --disable-gems -e 'print \"PH\"'",
    "php -n -r 'echo \"PH\";'",
]
PROGRAMS = ("rg", "awk", "perl", "sqlite3", "make", "jq", "node", "ruby", "php")


@pytest.mark.slow
@pytest.mark.parametrize(("templates", "count"), [(QUICK, 6), (SLOW, 1)], ids=["quick", "slow"])
def test_the_program_reads_the_value_back(templates, count, tmp_path):
    need(*PROGRAMS)
    (tmp_path / "bin").mkdir()
    for name, script in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o700)
    tried = [
        case for case in cases(templates, in_command, count) if "\n" not in case.password or " old" not in case.template
    ]
    # A pattern that is not escaped would match the first line, or none.
    scripts = [f"cat > old <<'THE_END'\nother\n{case.password}\nTHE_END\n{case.filled}" for case in tried]
    printed = outputs_of_each(scripts, "command", ". ./command", tmp_path, PATH=f"{tmp_path}/bin:{search_path()}")
    read = [
        text if text == case.password else text.removesuffix("\n") for case, text in zip(tried, printed, strict=True)
    ]
    assert_read_back(tried, read)
