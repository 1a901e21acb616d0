"""Seeded damage to a file, for fuzzing."""

PIECES = [
    b"",
    b'"',
    b",",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"{",
    b"}",
    b"[",
    b"]",
    b"-",
    b".",
    b"1e999",
    b"9" * 25,
]
PIECES += [b"null", b"true", b"[]", b"{}", b"\\ud800", "é٣".encode(), b" ", b"0"]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        if rng.random() < 0.3:
            data[at : at + 1] = rng.randbytes(1)
        else:
            data[at : at + rng.choice([0, 0, 1, 5, 30])] = rng.choice(PIECES)
    return bytes(data)
