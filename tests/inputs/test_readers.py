import subprocess
import sys

import pytest

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import read_upload
from decision_council.inputs.files.documents import office as documents
from tests.inputs.files import TOKEN, docx, pdf, saved, xlsx, zipped


def test_importing_loads_no_parser():
    heavy = "{'numpy', 'pypdfium2', 'lxml', 'PIL', 'detect_secrets', 'openpyxl', 'pathspec', 'chardet'}"
    code = f"import sys, decision_council.inputs.files; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Café", "Preis: 5 €", "naïve “plan” – £5\nZoë", "Rent;€1,200\nFood;€300", "Un été à Nîmes"]
)
def test_text_reads_alike_however_saved(text, encoding):
    assert read_upload("a.txt", text.replace("\n", "\r\n").encode(encoding)).text == text


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "empty"),
        ("a.md", b" \r\n", "empty"),
        ("a.csv", b",,\n,,\n", "empty"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(200), "damaged"),
        ("a.bin", bytes(200), "binary"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "Word file in the old format"),
        ("a.heic", bytes(99), "picture.*PNG"),
        ("a.txt", b"{\\rtf1 Rent}", "Rich Text"),
        ("a.txt", "Café ".encode() + "thé".encode("cp1252"), "UTF-8"),
        ("a.pdf", pdf(["Terms"], "word"), "encrypted"),
        ("a.pdf", pdf(["", ""]), "blank"),
        ("a.pdf", pdf(["Terms"])[:200], "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "encrypted"),
        ("a.docx", b"plain words", "not a DOCX"),
        ("a.xlsx", zipped({"a": "b"}), "not a XLSX"),
        ("a.csv", b'a,b\n1,"x\n2,y\n', "row 2 has a quotation mark"),
        (".env.local", b"A=1", "never sent"),
        ("id_ed25519", b"x", "never sent"),
        ("a.txt", f"key {TOKEN}".encode("utf-16"), "GitHub token"),
        ("a.pdf", pdf(["Intro", TOKEN]), "GitHub token"),
        ("a.docx", docx("Intro", TOKEN), "GitHub token"),
        ("a.csv", ("a,b\n" + "x,1\n" * 7 + f"{TOKEN},1\n" + "x,1\n" * 20_000).encode(), "GitHub token"),
        ("a.xlsx", xlsx(S=[["a"], ["x"], [TOKEN], *[["x" * 99]] * 600]), "GitHub token"),
        ("a.json", b"-----BEGIN PRIVATE" + b" KEY-----\\n" + b"MIIEvQ" * 9, "private key"),
        ("a.py", b"KEY = 'sk-" + b"ant-api03-" + b"aB3dE5" * 9 + b"'", "API key"),
        ("a.yml", b"url: postgres://app:" + b"h7Gk29sLq@db.test/app", "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_name(name, data, cause):
    with pytest.raises(InputError, match=f"^{name}: .*{cause}") as refusal:
        read_upload(name, data)
    assert TOKEN not in str(refusal.value)


def test_talk_of_secrets_is_no_secret():
    text = (
        "Set sk-"
        + "x" * 40
        + ", postgres://app:${PASSWORD}@db. See risk-assessment-for-the-new-platform-2026."
    )
    assert read_upload("secrets-policy.md", text.encode()).text == text


# Names and values are joined only when the tests run, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("AWS_SECRET_ACCESS_KEY=@", "q8Zr3kL0vB7n/t2Wc5Xe" * 2),
        ("aws_secret_access_key = @", "q8Zr3kL0vB7n+t2Wc5Xe" * 2),
        ("DB_PASSWORD=@", "otter7otter7"),
        ("export DB_PASS='@'  # live", "Summer2024!"),
        ("Run `SMTP_PASSWORD=@ make mail`.", "plumtreeharbour"),
        ("  - POSTGRES_PASSWORD=@", "Harbour42"),
        ("  password: @", "k3Jd8sLq0z"),
        ('{"clientSecret": "@", "a": 1}', "9f86d081884c7d65"),
        ('connect(password="@")', "SuperSecret91"),
        ("Server=db;Password=@;Pooling=true", "k3Jd8sLq0z"),
        ("DEPLOY_TOKEN=@", "3f2b8c1e-77aa-4d0e-9b1c-5e6f7a8b9c0d"),
    ],
)
def test_an_assigned_secret_is_refused_and_not_repeated(line, value):
    with pytest.raises(InputError, match=r"password or key \(line 2\)") as refusal:
        read_upload("setup.md", f"Setup\n{line.replace('@', value)}\n".encode())
    assert value not in str(refusal.value)


@pytest.mark.parametrize(
    "line",
    [
        'password = os.environ["DB_PASSWORD_2"]',
        "password = get_password()",
        "secret = base64.b64decode(raw)",
        "login(password=password1, api_key=settings.API_KEY_V2)",
        "private_key: Ed25519PrivateKey",
        "API_KEY=load_key2()",
        "DB_PASSWORD=${DB_PASSWORD_2}",
        "DB_PASSWORD=<password-2>",
        "DB_PASSWORD=changeme123",
        "DB_PASSWORD=\nPORT=54329876",
        "API_KEY=your-key-here",
        "POSTGRES_PASSWORD=postgres",
        "POSTGRES_PASSWORD=mysecretpassword",
        "DB_PASSWORD=/run/secrets/db1",
        "secret: prod-db-v2",
        "MAX_TOKEN=10000000",
        "Password: required, 12 characters or more",
    ],
)
def test_code_and_placeholders_are_no_secret(line):
    assert read_upload("setup.md", line.encode()).text == line


@pytest.mark.parametrize("name", ["a.md", "a.csv"])
def test_an_assumed_encoding_is_named(name):
    assert "read as Windows-1252" in read_upload(name, "The café’s rent".encode("cp1252")).note
    assert read_upload(name, b"The rent").note is None
    assert read_upload(name, "The café’s rent".encode()).note is None


def test_an_upload_keeps_only_its_last_name():
    assert read_upload("C:\\Users\\me\\plan\n\x1b[31m.txt", b"Plan").name == "plan .txt"


def test_oversized_files(monkeypatch):
    with pytest.raises(TooLarge, match=r"big\.txt: 26,214,401 bytes.*25 MB"):
        read_upload("big.txt", bytes(25 * 2**20 + 1))
    with pytest.raises(TooLarge, match="XFD1048576"):
        read_upload("a.xlsx", xlsx(S='<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'))
    monkeypatch.setattr(documents, "MAX_UNPACKED", 10_000)
    for name in ("a.docx", "a.pptx", "a.odt"):
        with pytest.raises(TooLarge, match="unpacks to 20,000 bytes"):
            read_upload(name, zipped({"a.xml": bytes(20_000)}))


def test_a_pdf_numbers_its_pages():
    read = read_upload("a.PDF", pdf(["Rent 900", "", "Term 5 years"], password=""))
    assert read.text == "[Page 1]\nRent 900\n\n[Page 3]\nTerm 5 years"


def test_word_keeps_order_tables_tracked_changes_and_footers():
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    document = Document()
    document.add_heading("Offer", 2)
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Plan"
    for place, text in {(0, 2): "Price", (1, 0): "Pro", (1, 2): "49"}.items():
        table.cell(*place).text = text
    paragraph = document.add_paragraph("Notice is ")._p
    paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>30</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>90</w:t></w:r></w:ins>"))
    document.sections[0].footer.paragraphs[0].text = "Draft"
    assert read_upload("a.docx", saved(document.save)).text == (
        "## Offer\n\n| Plan |  | Price |\n| Pro |  | 49 |\n\nNotice is 90\n\n[Footer]\n\nDraft"
    )


def test_turkish_from_windows_keeps_its_letters():
    text = "Kira sözleşmesi üç yıl geçerlidir. Ödeme her ayın beşinci günü yapılır."
    assert read_upload("a.txt", text.encode("cp1254")).text == text


POLISH = "Umowa najmu w Łodzi obowiązuje przez trzy lata, a czynsz płaci się co miesiąc."


def test_central_european_is_read_where_it_is_at_home_or_declared(monkeypatch):
    page = f'<meta charset="windows-1250"><p>{POLISH}</p>'
    assert read_upload("a.html", page.encode("cp1250")).text == POLISH
    monkeypatch.setattr("locale.getencoding", lambda: "cp1250")
    assert read_upload("a.txt", POLISH.encode("cp1250")).text == POLISH


def test_a_guess_shows_the_signs_that_it_gave():
    assert 'Windows-1252, a guess that gives "£"' in read_upload("a.txt", "Pro,£29".encode("cp1252")).note
