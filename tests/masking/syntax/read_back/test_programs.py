"""String literals, read back by each language's compiler. All the cases of a language are one program."""

import os
import pwd
from typing import NamedTuple

import pytest

from tests.masking.syntax.read_back.trial import SEPARATOR, assert_read_back, cases, in_file, need, output


class Language(NamedTuple):
    file: str
    command: str
    start: str
    separator: str
    end: str
    statements: list[str]
    """Each prints the value."""


JAVASCRIPT = [
    'out("PH");',
    "out('PH');",
    "out(`PH`);",
    'out(`${""}PH${`${""}`}`); // it\'s "PH"',
    "out(`$PH{`.slice(1, -1));",
    "out(String.raw`PH`);",
    "out(/'/.test('') ? '' : 'PH');",
    'out("OLD".replace("OLD", "PH"));',
    'out("PH".match(/^PH$/)[0]);',
    'out(new RegExp("^PH$").exec("PH")[0]);',
    'out(JSON.parse(\'{"a": "PH"}\').a);',
    'out(new URL("http://h/?a=PH&b=1").searchParams.get("a"));',
    'out(decodeURIComponent(new URL("postgres://app:" + "PH" + "@db/app").password));',
    'out(util.format("%sPH", ""));',
    "out(cp.execSync(`printf %s 'PH'`));",
]
NODE = 'const util = require("util"), cp = require("child_process"), out = (text) => process.stdout.write(text);\n'
LANGUAGES = {
    "Python": Language(
        "main.py",
        "python3 -I main.py",
        "import json, re, sqlite3, subprocess, sys, urllib.parse\nout = sys.stdout.write\n",
        "out('\\x1e')",
        "",
        [
            'out("PH")',
            "out('PH')  # it's \"PH\"",
            'out("""PH""")',
            "out('''a\nPH'''[2:])",
            'out(r"PH")',
            "out(rb'\\dPH'[2:].decode())",
            'out(b"PH".decode())',
            "out(f\"{''}PH{''}\")",
            'out("%sPH" % "")',
            """out(json.loads(f'{{"a": "PH", "b": {1}}}')["a"])""",
            """out(json.loads('{{"a": "PH"}}'.format())["a"])""",
            'out(subprocess.check_output(["sed", "s/OLD/PH/"], input=b"OLD").decode())',
            'out("{}PH".format(""))',
            'out(re.sub(r"OLD", "PH", "OLD"))',
            'new = "PH"; out(re.sub("OLD", new, "OLD"))',
            'out(re.fullmatch(r"PH", "PH")[0])',
            "out(json.loads('{\"a\": \"PH\"}')['a'])",
            'out(urllib.parse.unquote(urllib.parse.urlsplit("redis://:PH@db:6379").password))',
            "out(sqlite3.connect(':memory:').execute(\"select 'PH'\").fetchone()[0])",
            "out(sqlite3.connect(':memory:').execute('select ?', ('PH',)).fetchone()[0])",
            'out(subprocess.check_output("printf %s PH", shell=True).decode())',
            'out(subprocess.check_output(["sh", "-c", "printf %s \'PH\'"]).decode())',
            'out(subprocess.check_output(["printf", "%s", "PH"]).decode())',
        ],
    ),
    "JavaScript": Language("main.js", "node main.js", NODE, "out('\\x1e');", "", JAVASCRIPT),
    # With the types gone it is JavaScript, but coatcheck reads it by another grammar.
    "TypeScript": Language(
        "main.ts",
        "sed 's/^ *const _: Array<string> = //' main.ts | node -",
        NODE,
        "out('\\x1e');",
        "",
        [f"const _: Array<string> = {statement}" for statement in JAVASCRIPT[:6]],
    ),
    "Go": Language(
        "main.go",
        "go run main.go",
        'package main\nimport "fmt"\nfunc main() {\n',
        'fmt.Print("\\x1e")',
        "}\n",
        ['fmt.Print("PH")', "fmt.Print(`PH`)", 'fmt.Printf("PH")', 'fmt.Printf("%s", `\\"PH`[2:]); _ = \'"\''],
    ),
    "Rust": Language(
        "main.rs",
        "rustc -C debuginfo=0 -C prefer-dynamic -C rpath main.rs && ./main",
        'fn out(text: &str) { print!("{}", text) }\nfn main() {\n',
        'out("\\x1e");',
        "}\n",
        [
            'out("PH");',
            'out(r"PH");',
            'out(r#"PH"#);',
            'out(std::str::from_utf8(b"PH").unwrap());',
            'print!("PH");',
            'let _: &\'static str = ""; print!("{}", "PH");',
        ],
    ),
    "Java": Language(
        "Main.java",
        "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC Main.java",
        "class Main { public static void main(String[] a) {\nvar out = System.out;\n",
        'out.print("\\036");',
        "} }\n",
        [
            'out.print("PH");',
            'out.print("""\n  PH""");',
            'out.print(String.format("PH"));',
            'out.print("OLD".replaceAll("OLD", "PH"));',
            'out.print("PH".matches("PH") ? "PH" : "");',
        ],
    ),
    "Kotlin": Language(
        "main.kt",
        "kotlinc -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -nowarn main.kt && kotlin MainKt",
        'fun main() {\nval x = ""\n',
        'print("\\u001e")',
        "}\n",
        ['print("PH")', 'print("${x}PH$x")', 'print("""PH""")', 'print("PH".format())'],
    ),
    "C": Language(
        "main.c",
        "cc -std=c11 -w main.c && ./a.out",
        "#include <stdio.h>\nint main(void) {\n",
        "putchar(30);",
        "}\n",
        [
            'fputs("PH", stdout);',
            'printf("PH");',
            'printf("%s", "" u8"PH");',
            '#undef P\n#define P "PH"\nfputs(P, stdout);',
        ],
    ),
    "C#": Language(
        "Main.cs",
        "mcs -nowarn:1691 Main.cs >&2 && mono Main.exe",
        "using System;\nclass P { static void Main() {\n",
        'Console.Write("\\u001e");',
        "} }\n",
        [
            'Console.Write("PH");',
            'Console.Write(@"PH");',
            'Console.Write($"{1}PH".Substring(1));',
            'Console.Write("{0}PH", "");',
        ],
    ),
    "Ruby": Language(
        "main.rb",
        "ruby --disable-gems -W0 main.rb",
        "",
        'print "\\x1e"',
        "",
        [
            'print "PH"',
            "print 'PH'",
            'print "#{""}PH"',
            'print "#PH"[1..]',
            "print %q(PH)",
            "print %Q{PH}",
            "print <<~END.chomp\n  PH\nEND",
            "print <<~'END'.chomp\n  PH\nEND",
            'print "OLD".sub("OLD", "PH")',
            'print "PH"[/\\APH\\z/]',
            'print("%sPH" % "")',
            "print `printf %s PH`",
        ],
    ),
    "PHP": Language(
        "main.php",
        "php -n main.php",
        '<?php $x = "";\n',
        'echo "\\x1e";',
        "",
        [
            'echo "PH";',
            "echo 'PH';",
            'echo "{$x}PH$x";',
            "echo <<<END\n  PH\n  END;",
            "echo <<<'END'\nPH\nEND;",
            'printf("PH");',
            "echo shell_exec('printf %s PH');",
            'echo json_decode(\'{"a": "PH"}\')->a;',
        ],
    ),
    "Lua": Language(
        "main.lua",
        "lua5.4 main.lua",
        "",
        'io.write("\\x1e")',
        "",
        ['pw = "PH"; io.write(pw)', "db = {user = 'app', pw = 'PH'}; io.write(db.pw)"],
    ),
    "Perl": Language(
        "main.pl",
        "perl main.pl",
        "my @a = (1); my $x = $#a / 2;\n",
        'print "\\x1e";',
        "",
        [
            'print "PH";',
            "print 'PH'; # it's",
            "print q{PH};",
            "print qq|PH|;",
            "chomp($_ = <<END); print;\nPH\nEND",
            "chomp($_ = <<'END'); print;\nPH\nEND",
            "$_ = 'OLD'; s/OLD/PH/; print;",
            "$_ = 'OLD'; s{OLD}{PH}; print;",
            "$_ = 'PH'; print $& if m|^PH\\z|;",
            "$_ = 'PH'; print $& if /^PH\\z/;",
            'printf "PH";',
            "print `printf %s PH`;",
        ],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LANGUAGES)
def test_the_compiler_reads_the_value_back(name, tmp_path):
    language = LANGUAGES[name]
    need("node" if name == "TypeScript" else language.command.split()[0])
    fill = in_file(language.file, language.start, "\n" + language.end)
    tried = cases(language.statements, fill, 12)
    body = "".join(f"{case.filled}\n{language.separator}\n" for case in tried)
    (tmp_path / language.file).write_bytes((language.start + body + language.end).encode())
    # rustup finds its compiler through the home folder.
    rustup = os.environ.get("RUSTUP_HOME") or f"{pwd.getpwuid(os.getuid()).pw_dir}/.rustup"
    printed = output(language.command, tmp_path, RUSTUP_HOME=rustup)
    assert_read_back(tried, printed.split(SEPARATOR)[:-1])
