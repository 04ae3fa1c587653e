"""Writes C3D files byte by byte, with the traits that ezc3d cannot write."""

import struct

import numpy as np

INTEL, DEC, MIPS = 84, 85, 86


def numbers(values, code, processor):
    """The bytes of 16-bit integers ("h") or floats ("f")."""
    values = np.ravel(values).tolist()
    if code == "h":
        return struct.pack(f"{'>' if processor == MIPS else '<'}{len(values)}H", *(round(v) % 2**16 for v in values))
    if processor == DEC:
        return b"".join((ieee := struct.pack("<f", 4 * value))[2:] + ieee[:2] for value in values)
    return struct.pack(f"{'>' if processor == MIPS else '<'}{len(values)}f", *values)


def _record(name, group, body, processor):
    return struct.pack("bb", len(name), group) + name.encode() + numbers(len(body) + 3, "h", processor) + body + b"\0"


def _value(value, processor):
    array = np.array(value)
    if array.dtype.kind in "SU":
        texts = [text if isinstance(text, bytes) else text.encode() for text in array.ravel().tolist()]
        width = max(map(len, texts))
        kind, shape, data = -1, (width, *array.shape), b"".join(text.ljust(width) for text in texts)
    else:
        kind, code = (4, "f") if array.dtype.kind == "f" else (2, "h")
        shape, data = array.shape[::-1], numbers(array, code, processor)
    return struct.pack("bB", kind, len(shape)) + bytes(shape) + data


def write(path, points, stated=(), *, processor=INTEL, scale=-1.0, analog=None, first=1, last=None, events=()):
    """`points` (F, P, 3) at 100 Hz and `analog` (F, samples, channels). A parameter stated as None is left out."""
    frames, count, _ = points.shape
    analog = np.zeros((frames, 0, 0)) if analog is None else analog
    parameters = {
        "POINT:USED": count,
        "POINT:FRAMES": frames,
        "POINT:RATE": 100.0,
        "POINT:SCALE": scale,
        "POINT:UNITS": "mm",
        "POINT:LABELS": [f"M{index}" for index in range(min(count, 255))],
        "ANALOG:USED": analog.shape[2],
        "ANALOG:RATE": 100.0 * analog.shape[1],
    } | dict(stated)
    groups = list(dict.fromkeys(key.split(":")[0] for key in parameters))
    section = b"".join(_record(name, -1 - index, b"", processor) for index, name in enumerate(groups))
    for key, value in parameters.items():
        group, name = key.split(":")
        section += b"" if value is None else _record(name, 1 + groups.index(group), _value(value, processor), processor)
    blocks = len(section) // 512 + 2
    last = first + frames - 1 if last is None else last
    header = (
        bytes([2, 0x50])
        + numbers([count, analog[0].size, first, last, 0], "h", processor)
        + numbers(scale, "f", processor)
        + numbers([blocks + 2, analog.shape[1]], "h", processor)
        + numbers(100, "f", processor)
    ).ljust(298, b"\0")
    header += numbers([12345, len(events), 0], "h", processor) + numbers([t for t, _ in events], "f", processor)
    header = header.ljust(396, b"\0") + b"".join(label.encode().ljust(4) for _, label in events)
    gaps = np.isnan(points[..., :1])
    samples = np.concatenate([np.where(gaps, 7, points) / (scale if scale > 0 else 1), np.where(gaps, -1, 1)], 2)
    data = numbers(np.c_[samples.reshape(frames, -1), analog.reshape(frames, -1)], "h" if scale > 0 else "f", processor)
    content = header.ljust(512, b"\0") + (bytes([1, 0x50, blocks, processor]) + section).ljust(512 * blocks, b"\0")
    path.write_bytes(content + data + bytes(-len(data) % 512))
    return path
