"""Small real files, built in memory."""

import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "a1B2c3D4e5F6" * 3
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def saved(save):
    out = io.BytesIO()
    save(out)
    return out.getvalue()


def pdf(pages, password=None):
    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    font = names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        stream = DecodedStreamObject()
        lines = " ".join(f"({line}) Tj T*" for line in text.splitlines())
        stream.set_data(f"BT /F1 10 Tf 12 TL 40 750 Td {lines} ET".encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    return saved(writer.write)


def docx(*paragraphs):
    from docx import Document

    document = Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document.save)


def zipped(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def xlsx(**sheets):
    """Each sheet is a list of rows, or the XML of its rows. A cell may be a number with its format."""
    codes = {"General": 0}

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        number, code = value if isinstance(value, tuple) else (value, "General")
        return f'<c r="{place}" s="{codes.setdefault(code, len(codes))}"><v>{number}</v></c>'

    def row(line, values):
        cells = "".join(cell(f"{chr(65 + at)}{line}", value) for at, value in enumerate(values))
        return f'<row r="{line}">{cells}</row>'

    parts, listed, links = {}, "", ""
    for n, (name, rows) in enumerate(sheets.items(), 1):
        body = rows if isinstance(rows, str) else "".join(row(*item) for item in enumerate(rows, 1))
        parts[f"xl/worksheets/{n}.xml"] = (
            f'<worksheet xmlns="{MAIN}"><sheetData>{body}</sheetData></worksheet>'
        )
        listed += f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>'
        links += f'<Relationship Id="r{n}" Type="{RELATIONS}/worksheet" Target="worksheets/{n}.xml"/>'
    book = f'<Relationship Id="r1" Type="{RELATIONS}/officeDocument" Target="xl/workbook.xml"/>'
    parts["_rels/.rels"] = f'<Relationships xmlns="{PACKAGE}">{book}</Relationships>'
    parts["xl/_rels/workbook.xml.rels"] = f'<Relationships xmlns="{PACKAGE}">{links}</Relationships>'
    parts["xl/workbook.xml"] = (
        f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>'
    )
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    parts["[Content_Types].xml"] = (
        f'<Types><Override PartName="/xl/workbook.xml" ContentType="{kind}"/></Types>'
    )
    formats = "".join(f'<numFmt numFmtId="{164 + n}" formatCode={quoteattr(c)}/>' for c, n in codes.items())
    styles = "".join(f'<xf numFmtId="{164 + n}"/>' for n in codes.values())
    parts["xl/styles.xml"] = (
        f'<styleSheet xmlns="{MAIN}"><numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>'
    )
    return zipped(parts)


def png(size=(400, 300), colour="red", kind="PNG", **options):
    from PIL import Image

    image = Image.new("RGB", size, colour)
    image.paste("blue", (size[0] // 2, 0, *size))
    return saved(lambda out: image.save(out, kind, **options))


def deck(change=None, slides=1):
    """Slides with a title and a picture that is red on the left. `change` is given the last and its picture."""
    from pptx import Presentation
    from pptx.util import Inches

    made = Presentation()
    for _ in range(slides):
        slide = made.slides.add_slide(made.slide_layouts[5])
        slide.shapes.title.text = "Raise to $49"
        picture = slide.shapes.add_picture(io.BytesIO(png()), Inches(1), Inches(2), Inches(4))
    if change:
        change(slide, picture)
    return saved(made.save)
