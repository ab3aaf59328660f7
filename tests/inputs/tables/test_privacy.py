import pytest

from decision_council.errors import InputError
from tests.fakes import Council
from tests.inputs.files import TOKEN
from tests.inputs.tables.support import as_csv, book, query, rows, table


def everything(read):
    return f"{read.text} {read.note} {[rows(read, n) for n in range(len(read.tables))]}"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("who", "ann@example.org"),
        ("remark", "Write to ann@example.org, or not"),
        ("Phone", "4155550134"),
        ("mobile_no", "07700 900123"),
        ("x", "+44 7700 900123"),
        ("x", "(415) 555-0134"),
        ("x", "078-05-1120"),
        ("SSN", "78051120"),
        ("passportNumber", "X1234567"),
        ("NI number", "QQ123456C"),
        ("x", "QQ123456C"),
        ("x", "refund to acct no. 31926819"),
        ("x", "4111111111111111"),
        ("x", "paid with 4111 1111 1111 1111."),
        ("x", "DE89 3704 0044 0532 0130 00"),
        ("Account No.", "31926819"),
        ("PIN", "4821"),
        ("card_pin", "482193"),
        ("CVV", "737"),
        ("x", "Her social security number is 123456789, she says"),
        ("x", "call Ann on 4155550134"),
        ("x", "his driver's license is D1234567"),
        ("x", "tax ID 12-3456789 on file"),
        ("x", "ssn 123 45 6789"),
        ("x", "gate PIN 4821 from May"),
        ("x", "paid to de89370400440532013000"),
        ("x", "电话13812345678已核"),
        ("身份证号", "11010519491231002X"),
    ],
)
def test_an_identifier_is_nowhere_in_what_is_kept(name, value):
    text = as_csv([["item", name, "pay"], ["a", value, 5], ["b", value, 6]])
    read = table(text)
    assert value not in everything(read)
    assert f'personal identifiers in "{name}"' in read.note
    assert query("SELECT sum(pay) FROM t", read) == [(11,)]
    assert value in everything(table(text, stand_ins=False))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("phone", ["19.50", "120000"]),
        ("mobile revenue", ["12000000", "13000000"]),
        ("mobile", ["12000000", "13500000"]),
        ("account", ["4000", "4010"]),
        ("card", ["$12,000.50", "$1,300,000.00"]),
        ("order", ["4111111111111111", "4111111111111112", "4111111111111113"]),
        ("change", ["+1234567.25", "-3"]),
        ("remark", ["phone orders reached 1200000", "card 2024-01-31 12:00", "enamel pin 1200"]),
        ("pin", ["1", "2", "144"]),
        ("userid", ["1234567890", "1234567891"]),
        ("when", ["2024-01-31 10:00:00", "2024-02-01 01:02:03"]),
    ],
)
def test_figures_are_no_identifiers(name, values):
    assert "id_" not in table(as_csv([["item", name], *(["x", value] for value in values)])).text


def test_a_row_that_is_named_like_an_identifier_keeps_its_figures():
    read = table("line,value\nEnamel pin,1200\nMobile customers,12000000\nPhone,Year to 30 June 2023")
    assert "id_" not in everything(read)


@pytest.mark.parametrize("text", ["| who | PIN |\n|--|--|\n| Ann | 4821 |", "| Name | Ann |\n| PIN | 4821 |"])
def test_a_pin_in_a_documents_table(text):
    assert "| 4821" not in table(text, "a.md").text


def test_a_row_that_is_taken_for_a_note_gets_its_columns_stand_ins():
    read = table("who,passport,pay,team\nAnn,X7654321,5,a\nCy,X7654322,7,a\nBo,X1234567,not agreed,")
    assert "read as notes" in read.note and "1234567" not in everything(read)


def test_titles_forms_and_comments_are_covered():
    from openpyxl.comments import Comment

    def comment(sheet):
        sheet["A4"].comment = Comment("Ask bo@example.org", "")

    read = book(
        [["For ann@example.org"], [], ["field", "value"], ["Name", "Ann"], ["Passport", "X1234567"]], comment
    )
    assert "example.org" not in everything(read)
    assert "1234567" not in everything(read)


def test_stand_ins_join_across_files_and_need_the_key(tmp_path, monkeypatch):
    people = table(
        "email,phone,age\nAnn@Example.org,020 7946 0018,40\nbo@example.org,020 7946 0019,50", "a.csv"
    )
    orders = book([["buyer", "tel", "cost"], ["ann@example.org", 2079460018, 7]])
    assert query("SELECT age, cost FROM a JOIN t ON email = buyer AND phone = tel", people, orders) == [
        (40, 7)
    ]
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path / "other"))
    assert rows(table("email\nann@example.org"))[0][0] != rows(people)[0][0]
    assert (tmp_path / "other/stand-ins.key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("name", ["password", "Login Password", "apiKey", "client_secret", "Passwort"])
def test_a_column_of_secrets_refuses_the_file(name):
    with pytest.raises(InputError, match=f'^t.csv: its column "{name}"') as refusal:
        table(f"site,{name}\n" + "a,\n" * 99 + "b,k3Jd8sLq0z")
    assert "k3Jd8sLq0z" not in str(refusal.value)


def test_a_column_about_passwords_does_not():
    assert table("user,password,password_resets\na,yes,2\nb,no,0").tables[0].rows == 2
    assert table(
        "topic,ticket\nx,y\npassword,k3Jd8sLq0z\nbilling,m4Ke9tMr1a\nbilling,n5Lf0uNs2b" + "\nx,y" * 30_000
    ).tables


def test_a_password_in_a_form():
    with pytest.raises(InputError, match="password"):
        table("field,value\nuser,ann\npassword,k3Jd8sLq0z")


def test_a_secret_deep_in_a_large_table():
    with pytest.raises(InputError, match="GitHub token"):
        table("a,b\n" + "x,1\n" * 9_000 + f"{TOKEN},1\n" + "x,1\n" * 20_000)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.md",
            "Ask hr@corp.com.\n\n| email | SSN | pay |\n|--|--|--|\n| ann@corp.com | 123456789 | 250000 |",
        ),
        ("a.txt", "email\tSSN\tpay\nann@corp.com\t123456789\t250000"),
        ("standard input", 'name,email,SSN,pay\n"Lee, Ann",ann@corp.com,123456789,250000'),
        ("a.html", "<table><tr><td>Passport</td><td>123456789</td><tr><td>Pay</td><td>250000</td></table>"),
        ("a.json", '{"ann": {"email": "ann@corp.com", "pay": 250000}}'),
        ("a.csv", "field,Bo,Cy,Ann\nSSN,223456780,323456780,123456789\nPay,1,2,250000"),
    ],
)
def test_a_table_gets_stand_ins_in_any_file_and_layout(name, text):
    read = table(text, name)
    assert "ann@corp.com" not in read.text and "123456789" not in read.text
    assert "250000" in read.text and "stand-ins" in read.note
    assert ("hr@corp.com" in read.text) == ("hr@corp.com" in text)
    plain = table(text, name, stand_ins=False).text
    assert "ann@corp.com" in plain or "123456789" in plain


@pytest.mark.parametrize(
    "text", ["The PIN is 4821.", "db:\n  pass: hunter2x", "Cookie: lang=en; sessionid=8f3kd93kdls02kd93kd0"]
)
def test_a_short_label_or_a_cookie_is_a_secret_too(text):
    with pytest.raises(InputError, match="secrets are never sent"):
        table(text, "a.txt")


def test_a_hidden_sheet_is_named_to_the_user_and_to_no_model():
    def hide(sheet):
        sheet.parent.create_sheet("Layoffs").sheet_state = "hidden"

    read = book([["item", "cost"], ["Rent", 5]], hide)
    council = Council(depth="quick", workbench="off", fields={"uploads": [read]})
    assert (
        "Layoffs" in council.result.sources[0].note and "hidden sheet" in council.router.prompts("frame")[0]
    )
    assert not any("Layoffs" in request.prompt for request in council.router.requests)
