"""The council gets what a person looking at the file would see."""

import io
from email.message import EmailMessage

import pytest
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Inches

from decision_council.errors import TooLarge
from decision_council.inputs.files import read_upload, reading
from decision_council.inputs.files.documents import marks
from tests.inputs.files import TOKEN, deck, docx, png, saved, zipped

RED, BLUE, BLACK = (255, 0, 0), (0, 0, 255), (0, 0, 0)


def opened(picture):
    return Image.open(io.BytesIO(picture.data))


def colours(picture):
    return {colour for _, colour in opened(picture).getcolors(10**6)}


def page(*contents, annotations="", fields="", options=""):
    """A PDF with a page for each drawing. /Im is a grey picture."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(contents)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{fields}]>>>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}>>",
        "<</Subtype/Image/Width 2/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 2>>stream\n0z\nendstream",
    ]
    resources = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</Im 3 0 R>>>>"
    for content in contents:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 400]/Resources{resources}"
            f"/Contents {len(objects) + 2} 0 R/Annots[{annotations}]{options}>>"
        )
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return read_upload("a.pdf", f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode())


def at(x, y, text, size=12):
    return f" BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


@pytest.mark.parametrize(
    ("drawing", "annotation"),
    [
        (at(50, 300, "520000") + "48 296 60 16 re f", ""),
        ("48 296 60 16 re f" + at(50, 300, "520000"), ""),
        (at(50, 300, "520000") + "1 g 48 296 60 16 re f 0 g" + at(50, 300, "WWWWW"), ""),
        ("1 g" + at(50, 300, "520000"), ""),
        ("3 Tr" + at(50, 300, "520000"), ""),
        (at(500, 300, "520000"), ""),
        ("0 0 9 9 re W n" + at(50, 300, "520000"), ""),
        ("q 0 0 9 9 re W n" + at(50, 300, "520000") + "Q" + at(50, 300, "WWWWW"), ""),
        (at(50, 300, "520000"), "<</Subtype/Square/Rect[46 294 110 314]/IC[0 0 0]/C[0 0 0]>>"),
        (at(50, 300, "520000"), "<</Subtype/Redact/Rect[46 294 110 314]>>"),
    ],
)
@pytest.mark.parametrize("options", ["", "/Rotate 90/CropBox[20 20 390 390]"])
def test_text_that_a_page_does_not_show_stays_home(drawing, annotation, options):
    file = page(at(50, 350, "We offer less") + drawing, annotations=annotation, options=options)
    assert "We offer less" in file.text
    assert not set("520") & set(file.text)
    assert "hidden or blacked-out text (page 1)" in file.note


def test_light_text_on_a_dark_band_shows():
    file = page("40 290 200 30 re f 1 g" + at(50, 300, "Total, all in: 1.5"))
    assert (file.text, file.note) == ("[Page 1]\nTotal, all in: 1.5", None)


def test_a_pdf_marks_struck_and_raised_text_but_not_underlined():
    lines = at(50, 300, "may not sublet") + "75 304 m 93 304 l S 96 298 m 128 298 l S"
    file = page(lines + at(50, 280, "$250") + at(77, 285, "1", 8))
    assert file.text == "[Page 1]\nmay [struck out: not] sublet\n$250<sup>1</sup>"


def test_words_after_a_low_bullet_are_not_raised():
    assert page(at(50, 296, "*") + at(58, 300, "Online only")).text == "[Page 1]\n* Online only"


def test_a_statement_keeps_its_columns_over_the_page():
    def row(y, *cells):
        return "".join(at(20 + 90 * place, y, cell) for place, cell in enumerate(cells) if cell)

    first = row(300, "Item", "Out", "In", "Left") + row(285, "Acme", "50", "", "950")
    text = page(first, row(300, "Bolt", "", "70", "1020") + row(285, "Cog", "", "5", "1025")).text
    assert "| Item | Out | In | Left |\n| Acme | 50 |  | 950 |" in text
    assert "| Bolt |  | 70 | 1020 |" in text


def test_prose_in_columns_is_read_one_at_a_time():
    lines = [
        (x, n, f"{side} side of the page, line {n}")
        for x, side in ((20, "Left"), (220, "Right"))
        for n in range(5)
    ]
    text = page("".join(at(x, 300 - 14 * n, words) for x, n, words in lines)).text
    assert [line for line in text.splitlines()[1:] if line] == [words for *_, words in lines]


def test_what_is_typed_ticked_and_noted_on_a_pdf_is_kept():
    file = page(
        at(70, 300, "Guarantee")
        + "50 250 9 9 re S 50 250 m 59 259 l S"
        + at(64, 251, "Pets")
        + "50 230 9 9 re S"
        + at(64, 231, "Smoking"),
        annotations="<</Subtype/Text/Rect[300 296 320 316]/Contents(Void)>>",
    )
    assert "☒ Pets\n\n☐ Smoking\n[Comment on “Guarantee”: Void]" in file.text
    form = page(
        at(70, 300, "Guarantee"),
        annotations="<</Subtype/Widget/FT/Btn/T(g)/V/Yes/AS/Yes/Rect[50 298 62 310]>>"
        "<</Subtype/Widget/FT/Ch/T(term)/V(10 years)/Rect[50 250 150 262]>>"
        "<</Subtype/Widget/FT/Tx/T(floor)/V(520000)/F 2/Rect[50 200 150 212]>>"
        "<</Subtype/FreeText/Contents($4,700)/Rect[50 150 150 162]>>",
    )
    assert all(part in form.text for part in ("☒ g", "term: 10 years", "Typed on: $4,700"))
    assert "520000" not in form.text


def test_a_scan_goes_as_a_picture_and_a_logo_does_not():
    file = page(
        "q 400 0 0 400 0 0 cm /Im Do Q 1 g" + at(9, 9, "Stamp"),
        "q 40 0 0 20 0 0 cm /Im Do Q" + at(50, 300, "Terms"),
    )
    assert [picture.name for picture in file.pictures] == ["a.pdf, page 1"]
    assert file.text == "[Page 1]\nStamp\n[Picture: a.pdf, page 1]\n\n[Page 2]\nTerms"


def test_a_chart_drawn_with_lines_goes_as_a_picture():
    assert page(at(50, 350, "Sales") + "50 50 m 150 200 l 300 120 l S").pictures
    assert not page(at(50, 350, "Sales") + "50 50 300 200 re S 50 150 m 350 150 l S").pictures


def test_text_from_ocr_is_kept_where_the_scan_shows_print():
    file = page("q 400 0 0 400 0 0 cm /Im Do Q 1 g 50 300 60 3 re f 3 Tr" + at(50, 300, "Rent 900"))
    assert "Rent 900" in file.text
    assert "OCR" in file.note


def test_a_long_scan_is_refused():
    with pytest.raises(TooLarge, match=r"a\.pdf: a scan of 21 pages"):
        page(*["400 0 0 400 0 0 cm /Im Do"] * 21)


def word(change):
    document = Document()
    change(document)
    return read_upload("a.docx", saved(document.save))


def run(text, looks=""):
    return f'<w:r><w:rPr>{looks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize(
    ("inside", "shown"),
    [
        (run("not", "<w:dstrike/>"), "[struck out: not]"),
        (run("1", '<w:vertAlign w:val="superscript"/>'), "<sup>1</sup>"),
        (run("520", "<w:vanish/>"), ""),
        (run("520", '<w:vanish w:val="0"/>'), "520"),
        (run("520", '<w:color w:val="FFFFFF"/>'), ""),
        (run("520", '<w:highlight w:val="black"/>'), "█"),
        (run("þ", '<w:rFonts w:ascii="Wingdings"/>'), "☑"),
        ('<w:r><w:sym w:font="Symbol" w:char="F02D"/></w:r>', "−"),
        (f'<w:fldSimple w:instr="REF a">{run("4.2")}</w:fldSimple>', "4.2"),
        ("<m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>3</m:t></m:den></m:f></m:oMath>", "(1/3)"),
    ],
)
def test_word_runs(inside, shown):
    paragraph = parse_xml(f"<w:p {nsdecls('w', 'm')}>{run('A ')}{inside}{run(' B')}</w:p>")
    file = word(lambda document: document.element.body.insert(0, paragraph))
    assert file.text == " ".join(f"A {shown} B".split())
    assert file.note == ("left out: hidden text" if shown in ("", "█") else None)


def test_word_numbers_clauses_anchors_comments_and_follows_styles():
    def change(document):
        document.styles["Quote"].font.hidden = True
        document.add_paragraph("Rent", "List Number")
        document.add_paragraph("Our floor", "Quote")
        document.add_comment(document.add_paragraph("Term", "List Number").runs, "Too long", "Ann")

    assert word(change).text == "1. Rent\n\n2. Term [Comment by Ann on “Term”: Too long]"


def test_a_deck_gives_charts_and_notes_but_nothing_hidden():
    def change(slide, _):
        data = CategoryChartData(number_format="0%")
        data.categories = ["Q1", "Q2"]
        data.add_series("Churn", [0.04, None])
        data.add_series("Growth", [0.1, 0.2])
        slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, Inches(5), Inches(3), Inches(2), data)
        slide.shapes.add_textbox(Inches(20), 0, Inches(1), Inches(1)).text = "Floor"
        slide.notes_slide.notes_text_frame.text = "Say it slowly"

    file = read_upload("a.pptx", deck(change, slides=2))
    assert (
        "|  | Churn | Growth |\n| Q1 | 4% | 10% |\n| Q2 |  | 20% |\n[Speaker's notes]\nSay it slowly"
        in file.text
    )
    assert "Floor" not in file.text
    assert (file.text.count("[Picture: a.pptx, slide 1]"), len(file.pictures)) == (2, 1)
    hidden = read_upload("a.pptx", deck(lambda slide, _: slide.element.set("show", "0"), slides=2))
    assert "Slide 2" not in hidden.text
    assert hidden.note == "left out: hidden slides (slide 2)"


def test_slide_text_that_is_white_or_under_a_black_bar_stays_home():
    def change(slide, _):
        white = slide.shapes.add_textbox(Inches(6), Inches(6), Inches(3), Inches(1)).text_frame
        white.text = "Our floor"
        white.paragraphs[0].runs[0].font.color.rgb = RGBColor(255, 255, 255)
        slide.shapes.add_textbox(Inches(6), Inches(3), Inches(3), Inches(1)).text = "Pay is 520"
        bar = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, Inches(7), Inches(3), Inches(1), Inches(0.4))
        bar.fill.solid()
        bar.fill.fore_color.rgb = RGBColor(*BLACK)

    file = read_upload("a.pptx", deck(change))
    assert file.text == "[Slide 1]\n# Raise to $49\n[Picture: a.pptx, slide 1]"
    assert file.note == "left out: hidden text (slide 1), text boxes with a black bar over them (slide 1)"


def test_a_word_paragraph_under_a_black_bar_stays_home():
    bar = '<wp:anchor><wp:extent cy="200000"/><a:wsp><a:spPr><a:solidFill><a:srgbClr val="000000"/>'
    bar += "</a:solidFill></a:spPr></a:wsp></wp:anchor>"
    covered = (
        f"<w:p {nsdecls('w', 'wp', 'a')}>{run('Pay is 520')}<w:r><w:drawing>{bar}</w:drawing></w:r></w:p>"
    )

    def change(document):
        document.add_paragraph("Offer")._p.addnext(parse_xml(covered))

    file = word(change)
    assert (file.text, file.note) == ("Offer", "left out: paragraphs with a black bar over them")


def test_a_picture_keeps_its_crop_and_its_black_bar():
    def crop(_, picture):
        picture.crop_right = 0.5

    def cover(slide, _):
        slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, Inches(3), Inches(1), Inches(3), Inches(5))

    assert colours(read_upload("a.pptx", deck()).pictures[0]) == {RED, BLUE}
    assert colours(read_upload("a.pptx", deck(crop)).pictures[0]) == {RED}
    assert colours(read_upload("a.pptx", deck(cover)).pictures[0]) == {RED, BLACK}


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_photo_is_turned_shrunk_and_stripped(kind):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Ann Private"
    file = read_upload(f"a.{kind}", png((2000, 1000), kind=kind, exif=exif))
    (picture,) = file.pictures
    assert (file.text, opened(picture).size) == (f"[Picture: a.{kind}]", (784, 1568))
    assert b"Ann Private" not in picture.data
    assert not opened(picture).getexif()


def test_pictures_past_the_limit_are_named():
    def change(document):
        for shade in range(reading.MAX_PICTURES + 1):
            document.add_picture(io.BytesIO(png((20, 20), (shade, 0, 0))), Inches(2))

    file = word(change)
    assert (len(file.pictures), file.note) == (20, "left out: pictures after the first 20")
    assert file.text.endswith("[Picture, not read]")


def test_html_is_read_as_it_shows():
    source = """<style>.old {text-decoration: line-through} .x {display: none} @media print {p {display: none}}</style>
    <h2>Plans</h2><script>var a</script><p>Pro  is <span class="old">$59</span> $49<sup>1</sup><i class="x">Floor</i>
    <b style="color: #FFF">Floor</b>
    <!-- note --><ol start="4"><li>Rent<li><input type="checkbox" checked>Pets</ol>
    <table><tr><th colspan="2">Plan<th>Out<th>In<tr><td rowspan="2">Pro<td>EU<td><td>7<tr><td>US<td>5<td></table>"""
    file = read_upload("a.html", source.encode())
    assert file.text == (
        "## Plans\n\nPro is [struck out: $59] $49<sup>1</sup>\n\n4. Rent\n5. ☒ Pets\n\n"
        "| Plan |  | Out | In |\n| Pro | EU |  | 7 |\n| Pro | US | 5 |  |"
    )
    assert file.note == "left out: hidden text"


def test_odt():
    content = """<document xmlns:t="t"><style t:name="S"><p t:text-line-through-style="solid"/></style>
    <style t:name="W"><p t:font-name="Symbol"/></style><style t:name="H"><p t:display="none"/></style>
    <list-style t:name="L"><level t:level="1" t:num-format="a" t:num-suffix=")"/></list-style>
    <body><list t:style-name="L"><list-item><p>May <span t:style-name="S">not</span> sublet</p></list-item>
    <list-item><p>Rent<span t:style-name="H">Floor</span><note><note-body>
    <p><span t:style-name="W">\uf02d</span>4%</p></note-body></note></p></list-item>
    </list></body></document>"""
    file = read_upload("a.odt", zipped({"content.xml": content}))
    assert file.text == "a) May [struck out: not] sublet\n\nb) Rent[^1]\n\n[^1]: −4%"


def test_mail_comes_with_its_attachments():
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Received"] = "ann@a.test", "Café lease", "by inner.test"
    mail.set_content("Plain")
    mail.add_alternative("<p>Rent is 900 €</p>", subtype="html", cte="base64")
    files = {
        "terms.docx": docx("Five years"),
        "shop.png": png(),
        "k.txt": TOKEN.encode(),
        "r.csv": b"a,b\nx,1\ny,2",
    }
    for name, data in files.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    file = read_upload("a.eml", mail.as_bytes())
    assert file.text.startswith(
        "From: ann@a.test\nSubject: Café lease\n\nRent is 900 €\n\n[Attachment: terms.docx]\nFive years"
    )
    assert [picture.name for picture in file.pictures] == ["a.eml/shop.png"]
    assert [table.rows for table in file.tables] == [2]
    assert TOKEN not in file.text
    assert "its attachment k.txt (holds what looks like a GitHub token" in file.note


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("地区,金额\n北京,100", "gbk"),
        ("地區,金額\n台北,100", "big5"),
        ("地域,売上\n東京,100", "cp932"),
        ("지역,매출\n서울,1", "cp949"),
        ("Цена выросла на десять процентов", "cp1251"),
    ],
)
def test_legacy_encodings_are_read_and_named(text, encoding):
    file = read_upload("a.txt", text.encode(encoding))
    assert file.text == text
    assert "a guess" in file.note


def test_marks_that_touch_are_joined():
    text = "[struck out: n][struck out: ot] [1][struck out: so] 1<sup>s</sup><sup>t</sup>"
    assert marks.rejoined(text) == "[struck out: not] [1][struck out: so] 1<sup>st</sup>"
