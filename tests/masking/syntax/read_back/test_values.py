"""What sits inside a value, read back by HTTP clients and servers, database drivers and databases."""

import json
import shlex
import threading
from base64 import b64decode
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import PGconn

from tests.masking.syntax.calls import unless_refused
from tests.masking.syntax.read_back.trial import (
    SEPARATOR,
    assert_read_back,
    cases,
    in_command,
    in_file,
    need,
    output,
    outputs_of_each,
)


def in_field(template, password):
    call = unless_refused("mcp__db__connect", {"target": template}, password)
    return call and call["target"]


class Echo(BaseHTTPRequestHandler):
    """Answers with the password, from wherever the request's path says that it is."""

    def do_POST(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        readers = {
            "query": lambda: parse_qs(url.query)["k"][0],
            "path": lambda: unquote(url.path.split("/")[2]),
            "form": lambda: parse_qs(body.decode())["k"][0],
            "json": lambda: json.loads(body)["k"],
            "user": lambda: b64decode(self.headers["Authorization"][6:]).decode().partition(":")[2],
            "parts": lambda: self.first_part(body),
        }
        answer = readers[url.path.split("/")[1]]().encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST

    def first_part(self, body):
        message = message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        return message.get_payload(0).get_payload(decode=True).decode()

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_a_server_gets_the_value_from_curl(tmp_path):
    need("curl")
    templates = [
        'curl -s "http://$H/query?a=1&k=PH&b=2"',
        "curl -s $H/query?k=PH",
        "curl -s http://$H/path/PH/more",
        "curl -s http://app:PH@$H/user",
        "curl -su app:PH $H/user",
        "curl -sd 'a=1&k=PH' $H/form",
        "curl -s --data k=PH $H/form",
        "curl -s --data-urlencode k=PH $H/form",
        "curl -sG -d k=PH $H/query",
        "curl -s -F k=PH $H/parts",
        'curl -s --json "{\\"k\\": \\"PH\\"}" $H/json',
        'curl -s --data-binary @- $H/json <<EOF\n{\n  "k": "PH"\n}\nEOF',
        "B='a=1&k=PH'; curl -sd \"$B\" $H/form",
    ]
    tried = cases(templates, in_command, 3)
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        # Even a URL that is wrong goes to this server.
        run = 'curl() { command curl --connect-to "::$H" "$@"; }; . ./command'
        read = outputs_of_each([case.filled for case in tried], "command", run, tmp_path, H=host)
        server.shutdown()
    assert_read_back(tried, read)


def test_libpq_reads_its_connection_strings():
    templates = [
        "postgresql://app:PH@db:5432/app?sslmode=require",
        "postgres://db/app?user=app&password=PH",
        "host=db password=PH user=app",
        "host = db password='PH'",
    ]
    tried = cases(templates, in_field, 60)
    assert_read_back(tried, [conninfo_to_dict(case.filled)["password"] for case in tried])


@pytest.mark.slow
def test_dotnet_reads_ado_and_odbc_strings(tmp_path):
    need("mcs")
    templates = [
        "Server=db;Database=app;User Id=app;Pwd=PH;Encrypt=true",
        'Server=db;Pwd="PH"',
        "Data Source=db;Pwd='PH';",
        "Driver={ODBC Driver 18 for SQL Server};Server=db;Pwd=PH;Encrypt=no",
        "DSN=app;Pwd={PH}",
        # SQL Server's JDBC driver has ODBC's braces.
        "jdbc:sqlserver://db:1433;user=app;Pwd=PH;encrypt=true",
    ]
    tried = cases(templates, in_field, 40)
    (tmp_path / "Main.cs").write_text(r"""
using System; using System.Data.Common;
class P { static void Main() { foreach (var text in Console.In.ReadToEnd().Split('\u001e')) {
  var isOdbc = text.StartsWith("Driver") || text.StartsWith("DSN") || text.StartsWith("jdbc");
  var pairs = text.StartsWith("jdbc") ? text.Substring(text.IndexOf(';') + 1) : text;
  var value = (string) new DbConnectionStringBuilder(isOdbc) { ConnectionString = pairs }["Pwd"];
  // It finds the end of an ODBC value, but leaves the braces to the driver.
  if (isOdbc && value.StartsWith("{")) value = value.Substring(1, value.Length - 2).Replace("}}", "}");
  Console.Write(value + "\u001e");
} } }""")
    texts = SEPARATOR.join(case.filled for case in tried)
    printed = output("mcs -r:System.Data Main.cs >&2 && mono Main.exe", tmp_path, texts)
    assert_read_back(tried, printed.split(SEPARATOR)[:-1])


def test_postgresql_reads_its_literals(postgres, tmp_path):
    need("psql")
    templates = ["select 'PH'::text;", "select E'PH'::text; -- it's", "select $a$PH$a$;", "select /* ' */ 'PH';"]
    tried = cases(templates, in_file("seed.sql"), 40)
    script = "".join(f"{case.filled}\n\\echo {SEPARATOR}\n" for case in tried)
    printed = output(f"psql -XAtq {shlex.quote(postgres.new_store())}", tmp_path, script)
    assert_read_back(tried, printed.split(f"\n{SEPARATOR}\n")[:-1])


@pytest.mark.slow
def test_mariadb_reads_its_literals(tmp_path):
    need("mariadbd")
    templates = ["select 'PH' as `a`", 'select "PH" as `a`']
    tried = cases(templates, in_file("seed.sql"), 40)
    script = "".join(f"{case.filled} into dumpfile '{tmp_path}/{n}';\n" for n, case in enumerate(tried))
    (tmp_path / "data").mkdir()
    options = "--no-defaults --bootstrap --skip-innodb --default-storage-engine=myisam --character-set-server=utf8mb4"
    output(f"mariadbd {options} --datadir=$PWD/data --user=$(id -un)", tmp_path, "set names utf8mb4;\n" + script)
    assert_read_back(tried, [(tmp_path / str(n)).read_bytes().decode() for n in range(len(tried))])


def test_libpq_reads_pgpass(tmp_path):
    tried = cases(["*:1:*:K:PH\n"], in_file(".pgpass"), 60)
    lines = [case.filled.replace("K", f"K{number}", 1) for number, case in enumerate(tried)]
    (tmp_path / "pgpass").write_bytes("".join(lines).encode())
    (tmp_path / "pgpass").chmod(0o600)
    # libpq looks the password up before it finds that no server has a socket in this folder.
    settings = f"host={tmp_path} port=1 passfile={tmp_path}/pgpass user=K"
    read = [PGconn.connect_start(f"{settings}{number}".encode()).password.decode() for number in range(len(tried))]
    assert_read_back(tried, read)
