"""A sheet as a file that carries its physical size."""

import struct
import zlib
from xml.sax.saxutils import escape

import cv2
import numpy as np

from acci_calibration.boards.sheet import Sheet

_CAPTION_MM = 2.6
_POINTS_PER_MM = 72 / 25.4
PIXELS_PER_MM = 10


def to_pdf(sheet: Sheet) -> bytes:
    scale = _POINTS_PER_MM
    x, y = sheet.caption_at
    drawing = "\n".join(
        [
            f"{scale:.7f} 0 0 {-scale:.7f} 0 {sheet.height * scale:.4f} cm",
            *("{:.4f} {:.4f} {:.4f} {:.4f} re".format(*rectangle) for rectangle in sheet.black),
            f"f BT /F {_CAPTION_MM} Tf 1 0 0 -1 {x:g} {y:g} Tm ({sheet.caption}) Tj ET",
        ]
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {sheet.width * scale:.4f} {sheet.height * scale:.4f}]"
        " /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    body, index = "%PDF-1.6\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + trailer).encode("ascii")


def to_svg(sheet: Sheet) -> bytes:
    path = "".join(f"M{x:.4f} {y:.4f}h{w:.4f}v{h:.4f}h{-w:.4f}z" for x, y, w, h in sheet.black)
    x, y = sheet.caption_at
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{sheet.width:g}mm" height="{sheet.height:g}mm" '
        f'viewBox="0 0 {sheet.width:g} {sheet.height:g}">\n'
        f'<rect width="100%" height="100%" fill="white"/>\n<path d="{path}"/>\n'
        f'<text x="{x:g}" y="{y:g}" font-size="{_CAPTION_MM}" font-family="sans-serif">'
        f"{escape(sheet.caption)}</text>\n</svg>\n"
    ).encode()


def to_png(sheet: Sheet) -> bytes:
    def pixels(*millimetres: float) -> list[int]:
        return [round(length * PIXELS_PER_MM + 1e-6) for length in millimetres]

    picture = np.full(pixels(sheet.height, sheet.width), 255, np.uint8)
    for x, y, width, height in sheet.black:
        left, top, right, bottom = pixels(x, y, x + width, y + height)
        picture[top:bottom, left:right] = 0
    cv2.putText(picture, sheet.caption, pixels(*sheet.caption_at), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0,), 2)
    png = cv2.imencode(".png", picture)[1].tobytes()
    # OpenCV writes no resolution, so its chunk goes in after the 33 bytes of signature and header.
    chunk = b"pHYs" + struct.pack(">IIB", 1000 * PIXELS_PER_MM, 1000 * PIXELS_PER_MM, 1)
    return (
        png[:33] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]
    )


FORMATS = {".pdf": to_pdf, ".svg": to_svg, ".png": to_png}
