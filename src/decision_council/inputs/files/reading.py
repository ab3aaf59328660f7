"""What a reader gathers beside the text: pictures, and what the user should be told."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from decision_council.errors import TooLarge
from decision_council.protocol.base import Picture, Table

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PICTURES = 20
MAX_PIXELS = 80_000_000
LONG_SIDE = 1568  # vendors shrink anything larger
SMALLEST_FIGURE = 1.5 * 72 * 72  # in square points; anything smaller is a logo or an icon
HIDDEN = "hidden text"
UNSENT = "[Picture, not read]"

Crop = tuple[float, float, float, float]
"""The share cut from the left, top, right and bottom."""
Patch = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture that is shown."""


@dataclass
class Reading:
    name: str
    limit: int
    """The most characters that the text may have."""
    most_pictures: int = MAX_PICTURES
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    _markers: dict[str, str] = field(default_factory=dict)
    _left_out: dict[str, list[str]] = field(default_factory=dict)
    _remarks: list[str] = field(default_factory=list)

    def leave_out(self, what: str, place: str = "") -> None:
        places = self._left_out.setdefault(what, [])
        if place and place not in places:
            places.append(place)

    def remark(self, *remarks: str) -> None:
        self._remarks += [remark for remark in remarks if remark not in self._remarks]

    def note(self) -> str | None:
        left_out = ", ".join(what + _listed(places) for what, places in self._left_out.items())
        parts = [f"left out: {left_out}", *self._remarks] if left_out else self._remarks
        return "; ".join(parts) or None

    def check_length(self, size: int, place: str = "") -> None:
        if size > self.limit:
            raise TooLarge(f"{size:,} characters{place}, over the limit of {self.limit:,}")

    def has_room(self, place: str = "") -> bool:
        """For one more picture. If not, the note says so."""
        if not self.most_pictures:
            self.leave_out("pictures (attach the file by itself to send them)")
        elif len(self.pictures) >= self.most_pictures:
            self.leave_out(f"pictures after the first {self.most_pictures}", place)
        return len(self.pictures) < self.most_pictures

    def add(self, image: "Image", place: str = "") -> str:
        """Keep a picture, and return the marker that stands for it in the text."""
        data, media_type = _encoded(image)
        digest = hashlib.sha256(data).hexdigest()
        if digest not in self._markers:
            name = base = f"{self.name}, {place}" if place else self.name
            copy = 1
            while any(picture.name == name for picture in self.pictures):
                copy += 1
                name = f"{base} ({copy})"
            self.pictures.append(Picture(digest=digest, data=data, name=name, media_type=media_type))
            self._markers[digest] = f"[Picture: {name}]"
        return self._markers[digest]

    def figure(
        self,
        data: bytes,
        place: str = "",
        area: float | None = None,
        crop: Crop = (0, 0, 0, 0),
        covers: Iterable[Patch] = (),
    ) -> str:
        """A picture inside a document. `area` is its size on the page, in square points."""
        if area is not None and area < SMALLEST_FIGURE:
            self.leave_out("logos and icons")
            return ""
        covers = list(covers)
        key = f"{hashlib.sha256(data).hexdigest()} {crop} {covers}"
        if key in self._markers:
            return self._markers[key]
        if not self.has_room(place):
            return UNSENT
        try:
            image = _shown(open_picture(data), crop, covers)
        except (OSError, ValueError, SyntaxError):  # Pillow's errors for a damaged or unknown format
            self.leave_out("pictures in a format that is not read, such as EMF or SVG", place)
            return UNSENT
        if area is None and image.width * image.height < 200 * 200:
            self.leave_out("logos and icons")
            return ""
        self._markers[key] = self.add(image, place or f"picture {len(self.pictures) + 1}")
        return self._markers[key]


def open_picture(data: bytes) -> "Image":
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"])
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLarge(f"a picture over the limit of {MAX_PIXELS:,} pixels") from None
    image.draft(None, (LONG_SIDE, LONG_SIDE))  # a JPEG can be decoded at a fraction of its size
    if image.width * image.height > MAX_PIXELS:
        raise TooLarge(f"{image.width:,} × {image.height:,} pixels, over the limit of {MAX_PIXELS:,}")
    return image


def _shown(image: "Image", crop: Crop, covers: list[Patch]) -> "Image":
    left, top, right, bottom = (max(0.0, share) for share in crop)
    width, height = image.size
    box = round(left * width), round(top * height), round((1 - right) * width), round((1 - bottom) * height)
    shown = _flat(image.crop(box))
    if not shown.width or not shown.height:
        raise ValueError("cropped to nothing")
    for patch in covers:
        x0, y0, x1, y1 = (
            round(min(1, max(0, s)) * side) for s, side in zip(patch, shown.size * 2, strict=True)
        )
        shown.paste("black", (x0, y0, x1, y1))
    return shown


def _flat(image: "Image") -> "Image":
    """The pixels alone, on white. A new image has no metadata, and nothing under its transparent parts."""
    from PIL import Image

    if image.mode.startswith("I"):  # 16 bits a pixel, which a plain conversion would turn white
        image = image.convert("I").point(lambda value: value / 256)
    flat, coloured = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    flat.paste(coloured, mask=coloured)
    return flat


def _encoded(image: "Image") -> tuple[bytes, str]:
    flat = _flat(image)
    flat.thumbnail((LONG_SIDE, LONG_SIDE))
    out = io.BytesIO()
    if flat.getcolors(4096):  # a drawing or a screenshot, whose small print JPEG would blur
        flat.save(out, "PNG", compress_level=3)
        if out.tell() < 1_000_000:
            return out.getvalue(), "image/png"
    out = io.BytesIO()
    flat.save(out, "JPEG", quality=88)
    return out.getvalue(), "image/jpeg"


def picture_file(data: bytes, reading: Reading) -> str:
    from PIL import ImageOps

    image = open_picture(data)
    frames = getattr(image, "n_frames", 1)
    if frames > 1 and image.format == "TIFF":  # a scan of several pages
        if frames > MAX_PICTURES:
            raise TooLarge(
                f"a scan of {frames} pages, over the limit of {MAX_PICTURES} pictures for one file"
            )
        markers = []
        for page in range(frames):
            image.seek(page)
            markers.append(reading.add(image, f"page {page + 1}") if reading.has_room() else UNSENT)
        return "\n".join(markers)
    if frames > 1 and image.format != "MPO":
        reading.leave_out("all but the first frame")
    upright = ImageOps.exif_transpose(image)
    # A screenshot of a long page would be unreadable if it were shrunk whole.
    step = max(LONG_SIDE, upright.width * 3 // 2)
    if upright.height < 2 * step:
        return reading.add(upright) if reading.has_room() else UNSENT
    markers = []
    for part, top in enumerate(range(0, upright.height, step), 1):
        box = (0, max(0, top - 40), upright.width, min(upright.height, top + step))
        markers.append(reading.add(upright.crop(box), f"part {part}") if reading.has_room() else UNSENT)
    return "\n".join(markers)


def _listed(places: list[str]) -> str:
    if not places:
        return ""
    more = f" and {len(places) - 3} more" if len(places) > 3 else ""
    return f" ({', '.join(places[:3])}{more})"
