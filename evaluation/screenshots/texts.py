"""What the screenshots say. `«kind»` stands for a secret, and `{h7}` for random text that is none."""

TOKENS = (
    *("ghp_{a36}", "github_pat_11{u20}_{a59}", "gl" + "pat-{w20}", "sk-" + "ant-api03-{w93}AA", "sk-" + "proj-{w74}"),
    *("sk_" + "live_{a24}", "sk_" + "test_51{a60}", "AK" + "IA{B16}", "AI" + "za{w35}", "npm_{a36}", "hf_{c34}"),
    *("xo" + "xb-{d12}-{d13}-{a24}", "SG" + ".{w22}.{w43}", "whsec_{a32}", "dop_" + "v1_{h64}", "shpat_{h32}"),
    *("gsk_{a52}", "lin_" + "api_{a40}", "{jwt}"),
)

# A token stands with or without a telling name. A key has no shape of its own, so it and a password need their label.
# A known value is in the project's `.env`, and stands anywhere.
TERMINAL_SECRETS = (
    "$ echo $TOKEN\n«token»",
    "$ export SERVICE_TOKEN=«token»",
    '$ curl -H "Authorization: Bearer «token»" https://api.shop.test/v1/orders',
    "$ cat .env\nPORT=3000\nDB_PASSWORD=«pw»\nLOG_LEVEL=debug",
    "$ env | grep -i secret\nSESSION_SECRET=«key»",
    "$ psql postgres://app:«word»@db.internal:5432/shop",
    "Error: 401 Unauthorized, the server refused «token» for this account",
    "Created user deploy\n  Username: deploy\n  Password: «pw»",
    "$ docker run -e POSTGRES_PASSWORD=«word» -p 5432:5432 postgres:17",
    "$ cat ~/.aws/credentials\n[default]\naws_secret_access_key = «b64»\nregion = eu-west-1",
    '10:42:07 DEBUG request headers {"x-api-key": "«key»", "accept": "*/*"}',
    "$ mysql -u root --password=«word» shop",
    "$ pbpaste\n«known»",
    "10:42:09 WARN retrying with «known» after a timeout",
    "$ ./deploy.sh staging «known» --verbose",
    "$ grep PAY .env\nPAYMENTS=«known»",
    "AssertionError: expected '«known»' to equal undefined",
)
TERMINAL_PLAIN = (
    "$ git log --oneline -3\n{h7} Rotate the API key on deploy\n{h7} Fix password reset mail\n{h7} Bump aiohttp",
    "$ git show --stat\ncommit {h40}\n src/auth/token.py | 14 +++++---\n 1 file changed, 9 insertions(+)",
    "$ docker ps\nCONTAINER ID   IMAGE         STATUS       PORTS\n{h12}   postgres:17   Up 2 hours   5432/tcp",
    "$ docker pull redis\nDigest: sha256:{h64}\nStatus: Image is up to date for redis:latest",
    "$ ls -l\ndrwxr-xr-x  5 dev staff  160 Mar  3 09:12 src\n-rw-r--r--  1 dev staff 1843 Mar  3 09:10 secrets.md",
    "$ pytest -q\nFAILED tests/test_auth.py::test_password_is_hashed - KeyError: 'token'\n1 failed, 84 passed in 3.2s",
    "$ kubectl get pods\nNAME                   READY   STATUS    AGE\napi-{h10}-{l5}   1/1     Running   4d2h",
    "$ kubectl get secrets\nNAME          TYPE     DATA   AGE\ndb-password   Opaque   1      12d",
    "10:41:55 INFO GET /orders/{d6} 200 31ms request_id={uuid}",
    "$ npm install\nadded 412 packages, and audited 413 packages in 9s\nfound 0 vulnerabilities",
    '$ curl -H "Authorization: Bearer $API_TOKEN" localhost:8080/health\n{"status": "ok", "uptime": {d5}}',
    "$ sudo systemctl restart nginx\n[sudo] password for dev:\nWarning: the unit file changed on disk",
    'Traceback (most recent call last):\n  File "app/db.py", line 41, in connect\nOperationalError: password required',
    "$ cat .env.example\nAPI_KEY=your-api-key-here\nDB_PASSWORD=\nTOKEN_TTL=3600",
    "$ stripe listen\n--> payment_intent.succeeded [evt_{a24}]\n<-- [200] POST /webhook",
    "$ npm run build\ndist/assets/index-{a8}.js   143.21 kB\nbuilt in 2.41s",
    "usage: input_tokens=1204 output_tokens=388 max_tokens=4096",
)
EDITOR_SECRETS = (
    "OPENAI_API_KEY=«token»",
    'SMTP_PASSWORD="«pw»"',
    "DATABASE_URL=postgresql://shop:«word»@10.0.3.7/shop",
    'client = Client("«token»", timeout=30)',
    'const apiKey = "«key»";',
    "database:\n  user: shop\n  password: «pw»",
    '{\n  "client_id": "shop-web",\n  "client_secret": "«key»"\n}',
    'conn = connect(host="db", user="app", password="«pw»")',
    "// TODO remove «token» before the release",
    "JWT_SECRET=«hex»",
    'FALLBACK = "«known»"',
    "    value: «known»",
    "BILLING=«known»",
    'await login(page, "admin", "«known»");',
)
EDITOR_PLAIN = (
    'import os\nfrom pathlib import Path\n\nAPI_KEY = os.environ["API_KEY"]',
    "def check_password(user, password: str) -> bool:\n    return hasher.verify(user.password_hash, password)",
    "const token = await getAccessToken(session);\nif (!token) throw new Error('Missing token');",
    "interface Login {\n  username: string;\n  password: string;\n}",
    "services:\n  db:\n    image: postgres:17\n    environment:\n      POSTGRES_PASSWORD: ${DB_PASSWORD}",
    '"node_modules/ms": {\n  "version": "2.1.3",\n  "integrity": "sha512-{b86}=="\n}',
    "      - uses: actions/checkout@{h40}\n        with:\n          token: ${{ secrets.GITHUB_TOKEN }}",
    "for (let i = 0; i < items.length; i++) {\n  total += items[i].price * items[i].count;\n}",
    'const [password, setPassword] = useState("");\nconst secretKey = config.get("secretKey");',
    "func (s *Server) Close() error {\n    s.mu.Lock()\n    defer s.mu.Unlock()\n    return s.db.Close()\n}",
    'TENANT_ID = "{uuid}"\nMAX_TOKENS = 4096',
    "self.api_key = api_key\nself.session_token = None",
)
# A label, and what stands beside or under it.
DASHBOARD_SECRETS = (
    *(("Secret key", "«token»"), ("Production", "«token»"), ("Your new token", "«token»"), ("CI deploy", "«token»")),
    *(("Password", "«pw»"), ("Admin password", "«pw»"), ("Client secret", "«key»"), ("API key", "«key»")),
    *(("Auth token", "«hex»"), ("Connection string", "mongodb+srv://app:«word»@cluster0.shop.test/main")),
    *(("Value", "«known»"), ("Staging", "«known»"), ("Current", "«known»"), ("PAYMENTS", "«known»")),
)
DASHBOARD_PLAIN = (
    *(("Project ID", "{uuid}"), ("Region", "eu-west-1"), ("Password", "••••••••••••"), ("Created", "Mar 3, 2026")),
    *(("API key", "Never used"), ("Secret key", "sk_" + "live_...{a4}"), ("Payment", "pi_{a24}"), ("Port", "5432")),
    *(("Last commit", "{h7}"), ("Tokens used", "1,204,388"), ("Token name", "ci-deploy"), ("Status", "Active")),
    *(("Host", "db.shop.internal"), ("Password", "Last changed 3 months ago"), ("Deployment", "dpl_{a24}")),
    *(("Token expiry", "2027-01-31"), ("Username", "shop_admin"), ("Instance", "i-0{h16}")),
)
FILES = ("src", "auth.py", "config.ts", ".env", "secrets.md", "package.json", "README.md", "tests", "Dockerfile")
MENU = ("Overview", "API keys", "Webhooks", "Secrets", "Passwords", "Billing", "Access tokens", "Team", "Settings")
