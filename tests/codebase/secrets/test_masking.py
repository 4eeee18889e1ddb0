"""Every secret here is made up, and put together at run time so that no scanner takes it for a real one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laneaudit.codebase.repository import Snapshot, Source, take_snapshot
from laneaudit.codebase.secrets import MASK, mask

RANDOM = "q7Lm2Xc9Vb4Nz8Kp1Rt6Yw3Hs5Df0GjA"
BODY = RANDOM * 2
BEGIN, END = "-----BEGIN " + "PRIVATE KEY-----", "-----END PRIVATE KEY-----"

SECRETS = [
    ("a.py", 'connect("{}")', "AKIA" + "Q7LM2XC9VB4NZ8KP"),
    ("a.py", "# was {}", f"ghp_{RANDOM}abcd"),
    ("a.js", "pay('{}')", f"sk_live_{BODY}"),
    ("a.js", "ask(`{}`)", f"sk-ant-api03-{BODY}"),
    ("a.js", "post('{}')", f"xoxb-1234567890-1234567890-{RANDOM}"),
    ("a.js", 'headers = {{ Authorization: "Bearer {}" }}', RANDOM),
    ("a.py", 'engine("postgresql://shop:{}@db/shop")', "p@ss!word9"),
    ("a.py", 'app.config["SECRET_KEY"] = "{}"', "x(9$k#2!vq"),
    ("a.py", 'key = os.getenv("API_KEY", "{}")', RANDOM),
    ("a.py", 'if password == "{}":', "Tr0ub4dor&3"),
    ("a.go", 'const dbPassword string = "{}"', "hunter2"),
    ("a.php", "define('DB_PASSWORD', '{}');", "Winter2031!"),
    ("a.cs", 'Open("Server=db;User Id=sa;Password={};");', "Winter2031!"),
    ("a.sol", "vm.startBroadcast({});", "0x" + "4f3e" * 16),
    ("a.yml", "  POSTGRES_PASSWORD: {}", "correcthorsebattery"),
    ("a.yml", "- name: DB_PASSWORD\n  value: {}", "Winter2031!"),
    ("a.yml", "kind: Pod\n---\nkind: Secret\ndata:\n  url: {}", "c2VjcmV0"),
    ("a.properties", "spring.datasource.password={}", "Winter2031!"),
    ("a.js", 'const STRIPE_KEY = "{}";', RANDOM),
    ("a.h", '#define WIFI_PASSWORD "{}"', "Winter2031!"),
    ("a.sh", "curl -s -u admin:{} $URL", "Winter2031!"),
    ("a.j2", "host={{{{ host }}}} password={}", "Winter2031!"),
    ("a.js", "//# sourceMappingURL=data:application/json;charset=utf-8;base64,{}", "eyJ2ZXJzaW9uIjozfQ=="),
    ("a.yml", """dsn: "{{{{ dsn | default('user=app password={} x=1') }}}}\"""", "correcthorsebattery"),
    ("a.sh", "OPTS=-Dfmt=%d{{%H}} -Ddb.password={}", RANDOM),
    ("a.py", 'password = "{}"', "Xk29[%fjQ7zL"),
    ("a.py", 'db_password = "{}"', "_Summer24"),
    ("a.py", 'API_KEY_FOR_UPDATES = (\n    "{}"\n)', RANDOM),
    ("a.py", 'CLIENT_SECRET = base64.b64decode(\n    "{}"\n)', RANDOM),
    ("a.py", 'SECRET: Final[str] = "{}"', RANDOM),
    ("a.py", 'headers = {{"Authorization": "Token {}"}}', RANDOM),
    ("a.go", 'r.Header.Set("Authorization", "{}")', RANDOM),
    ("a.py", 'get("https://maps.invalid/?key={}")', RANDOM),
    ("a.py", 'get(url, auth=("bob", "{}"))', RANDOM),
    ("a.py", 'Fernet(b"{}")', RANDOM),
    ("a.js", "jwt.sign(claims, '{}')", RANDOM),
    ("a.xml", "<password>{}</password>", "Winter2031!"),
    ("Dockerfile", "ENV API_TOKEN={} DEBUG=1", RANDOM),
    ("a.py", f'KEY = "{BEGIN}\\n{{}}\\n{END}"', BODY),
    ("a.java", f'String key = "{BEGIN}\\n"\n  + "{{0}}\\n"\n  + "{{0}}\\n"\n  + "{END}";', BODY),
]


@pytest.mark.parametrize(("path", "code", "secret"), SECRETS, ids=[code[:30] for _, code, _ in SECRETS])
def test_a_secret_is_masked_and_the_code_around_it_is_not(path, code, secret):
    assert Source(path, code.format(secret)).masked().text == code.format(MASK)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'password = request.form["password"]'),
        ("a.py", "token = new_token2"),
        ("a.py", 'password = "changeme"'),
        ("a.py", 'fields = ["password", "password2"]'),
        ("a.py", 'engine(f"postgresql://shop:{password}@db/shop")'),
        ("a.py", f'body = pem.replace("{BEGIN}", "").replace("{END}", "")'),
        ("a.js", 'fetch(url, { credentials: "same-origin" })'),
        ("a.js", 'const token = "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"'),
        ("a.js", f'const token = new PublicKey("{RANDOM}")'),
        ("a.sol", f'bytes32 constant TOKEN_TYPEHASH = bytes32("{RANDOM}");'),
        ("a.py", f'CLIENT_ID = "{RANDOM}"'),
        ("a.js", "jwt.sign(claims, 'keyboard-cat-secret')"),
        ("a.js", 'const cacheKey = "user-profile-v2"'),
        ("a.sh", "mysql --port=3306 -p$PASSWORD"),
        ("a.sh", 'TOKEN="$(curl -s $URL|sh)"'),
        ("a.yml", "token: ${{ github.event.issue.title }}"),
        ("a.yml", "password: $DB_PASSWORD"),
        ("a.yml", "id-token: write"),
        ("a.js", "const hidden = ['_verify_token', '_reset_token_expires_at'];"),
        ("a.html", """<a href="{{ url_for('feed', tag=tag, token=feed_token)}}">"""),
        ("a.json", '{"password": "[%key:common::password%]"}'),
        ("a.erb", "<%= link(token=user_token) %>"),
    ],
)
def test_code_that_only_handles_secrets_is_left_whole(path, code):
    assert Source(path, code).masked().text == code


def test_the_snapshot_knows_the_real_text_and_which_lines_differ_also_from_the_cache_and_on_a_worker(make_repo):
    text = f"# Café\nhost: db\nkey: |\n  {BEGIN}\n  {BODY}\n  Zm9v\n  {END}\nport: 1\n"
    root = make_repo({"values.yaml": text})

    for snapshot in (take_snapshot(root), take_snapshot(root), Snapshot.load(take_snapshot(root).dump())):
        source = snapshot.sources["values.yaml"]
        assert source.text == text.replace(BODY, MASK).replace("Zm9v", MASK)
        assert (source.masked_lines, source.unmasked.text) == ({5, 6}, text)


PIECES = [BEGIN, END, BODY, "password", "=", ": ", '"', "'", "\n", " ", "é", "://a:", "@b", "\\n", "hunter2", "ghp_"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_masking_keeps_every_line_and_breaks_no_character(text):
    masked = mask(text)

    assert masked.count("\n") == text.count("\n")
    assert "\ufffd" not in masked
