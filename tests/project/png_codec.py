"""Writes PNG files of every kind, and reads grey ones, with no help from libpng."""

import struct
import zlib
from collections.abc import Sequence

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}

Pixel = tuple[int, ...]
Rows = Sequence[Sequence[Pixel]]

# The first column and row of each pass of an interlaced image, and its steps across and down.
_ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def header(width: int, height: int, kind: int, bits: int, interlaced: bool = False) -> bytes:
    fields = struct.pack(">IIBBBBB", width, height, bits, kind, 0, 0, interlaced)
    return SIGNATURE + chunk(b"IHDR", fields)


def body(compressed: bytes) -> bytes:
    return chunk(b"IDAT", compressed) + chunk(b"IEND", b"")


def encode(
    rows: Rows, kind: int, bits: int = 8, interlaced: bool = False, extra: bytes = b""
) -> bytes:
    """`extra` holds the chunks that come before the pixels."""
    raw = b""
    for x, y, across, down in _ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in rows[y::down]:
            digits = "".join(f"{sample:0{bits}b}" for pixel in row[x::across] for sample in pixel)
            digits += "0" * (-len(digits) % 8)
            if digits:
                raw += b"\0" + int(digits, 2).to_bytes(len(digits) // 8, "big")
    return (
        header(len(rows[0]), len(rows), kind, bits, interlaced) + extra + body(zlib.compress(raw))
    )


def _prediction(method: int, left: int, up: int, corner: int) -> int:
    if method == 4:
        return min((left, up, corner), key=lambda value: abs(left + up - corner - value))
    return (0, left, up, (left + up) // 2)[method]


def decode_grey(file: bytes) -> list[list[int]]:
    """The rows of an 8-bit grey image that is not interlaced."""
    width, height = struct.unpack_from(">II", file, 16)
    if not file.startswith(header(width, height, GREY, 8)):
        raise ValueError("not an 8-bit grey PNG")
    compressed = b""
    at = len(SIGNATURE)
    while at < len(file):
        size, kind = struct.unpack_from(">I4s", file, at)
        if kind == b"IDAT":
            compressed += file[at + 8 : at + 8 + size]
        at += size + 12
    raw = zlib.decompress(compressed)

    rows = [[0] * (width + 1)]  # With a border of zeros above and to the left.
    for start in range(0, height * (width + 1), width + 1):
        above, row = rows[-1], [0]
        for x, byte in enumerate(raw[start + 1 : start + 1 + width]):
            row.append((byte + _prediction(raw[start], row[x], above[x + 1], above[x])) % 256)
        rows.append(row)
    return [row[1:] for row in rows[1:]]
