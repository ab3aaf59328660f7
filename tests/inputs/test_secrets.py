import pytest

from decision_council.errors import InputError
from decision_council.inputs.files import secrets


# Layouts and values are joined only when the tests run, so that no scanner takes this file for a leak.
@pytest.mark.parametrize("value", ["sunshine", "ab12", "Tr0ub4dor&3", "123456"])
@pytest.mark.parametrize(
    "layout",
    [
        "name,url,username,password,note\nBank,https://bank.test,ann,¤,\n",
        '"Site";"Login";"Passwort"\n"Bank";"ann";"¤"\n',
        "site\tlogin_password\nBank\t¤\n",
        "Logins\n\n| Site | **Password** |\n|---|---|\n| Bank | `¤` |\n",
        "| User | ann |\n| Password | ¤ |\n",
        "site    user    pwd\nbank    ann     ¤\n",
        "<db><password>¤</password></db>",
        '<add key="SmtpPassword" value="¤"/>',
        '<db user="app" password="¤"/>',
        "- name: DB_PASSWORD\n  value: ¤\n",
        "Server=db;Uid=sa;Pwd=¤;",
        "jdbc:mysql://db.test/app?user=app&password=¤",
        "postgres://app:¤@db.test/app",
        "Wifi password: ¤",
        "**Password:** ¤",
        "db.password = ¤",
        '{"password": "¤"}',
        'The password is "¤".',
        "curl -u ann:¤ https://a.test",
    ],
)
def test_a_password_is_refused_in_any_layout(layout, value):
    with pytest.raises(InputError, match="never sent") as refusal:
        secrets.check_text(layout.replace("¤", value), "notes.md")
    assert value not in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer " + "9f8e7d6c",
        "curl -H 'authorization: Basic " + "YW5uOnN1bnNoaW5l'",
        "Send Bearer " + "a1b2c3d4" * 3,
        "Mail goes with " + "0a1b2c3d" * 4 + "-us12.",
        "Log in as ann, the password is " + "otter77.",
    ],
)
def test_a_token_is_refused(text):
    with pytest.raises(InputError, match="never sent"):
        secrets.check_text(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Should we buy a password manager? Each password is 12-character, and the secret is focus."),
        ("a.md", "| Tool | Password | SSO |\n|---|---|---|\n| One | Yes | No |\n| Two | Optional | Yes |"),
        ("a.md", "| Feature | Price |\n| Password reset | Included |\n| Password | Required |"),
        ("a.txt", "month,password resets,tickets\nJan,1200,4400"),
        ("a.md", "Our secret: patience\nThe bearer of this note is owed 4,000.\nPassword: see the vault"),
        (
            "a.md",
            "Authorization: Bearer <token>\nAuthorization: Bearer $TOKEN\nAuthorization: Basic authentication",
        ),
        ("a.md", "We need a name, password, address\nand then a plan, budget, owner"),
        ("a.xml", "<password>${env.DB}</password><label>Password</label><b>Other</b>"),
        ("a.json", '{"password": "Password", "forgot_password": "Help", "password_length": "twelve"}'),
        ("a.py", "def login(user, password, host):\n    self.password = given\n    password: str = hashed"),
        ("a.ts", "const body = { password: input, pwd: process.cwd() }"),
    ],
)
def test_ordinary_documents_and_code_pass(name, text):
    assert secrets.check_text(text, name) is None


@pytest.mark.parametrize(
    "name",
    ["Chrome Passwords.csv", "my passwords (1).xlsx", "API keys.txt", "prod secrets.yml", "my key.pem"],
)
def test_a_list_of_secrets_is_known_by_its_name(name):
    with pytest.raises(InputError, match="never sent"):
        secrets.check_name(name)


@pytest.mark.parametrize("name", ["password managers.md", "Trade secrets.txt", "Password policy.docx"])
def test_a_document_about_secrets_is_not(name):
    assert secrets.check_name(name) is None
