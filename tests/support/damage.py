"""Seeded damage to a file."""

PIECES = (
    *(
        b"\xff",
        b"\0",
        b"\n",
        b"\r",
        b"\t",
        b"\xef\xbb\xbf",
        b"\xc2\x85",
        b"---\n",
        b": ",
        b"- ",
        b"#",
    ),
    *(
        b"[",
        b"{",
        b"'",
        b'"',
        b"&a ",
        b"*a",
        b"<<: ",
        b"? ",
        b"!!set ",
        b"{{",
        b"}}",
        b"../",
        b"|\n",
    ),
)
VALUES = (
    *(b"", b"[]", b"{}", b"[[a]]", b"[{a: b}]", b"{1: 2}", b"{~: a}", b"0", b"7", b"true", b".nan"),
    *(b"2021-03-04", b"2024-02-30", b"!!binary aGk=", b"!!set {a}", b"!!omap [a: b]", b"''", b"/"),
    *(b"..", b'"a/\\0"', b"Agent", b"EvalCase", b"Genome", b"Dataset", b"'{{.}}'", b"github:x"),
)


def damaged(rng, data):
    lines = data.split(b"\n")
    index = rng.randrange(len(lines))
    if rng.random() < 0.7 and b":" in lines[index]:
        # Another value for one key, so that the file stays YAML.
        depth, end = len(lines[index]) - len(lines[index].lstrip(b" -")), index + 1
        while end < len(lines) and lines[end].startswith(
            (b" " * (depth + 1), b" " * depth + b"- ")
        ):
            end += 1
        lines[index:end] = [lines[index].partition(b":")[0] + b": " + rng.choice(VALUES)]
        return b"\n".join(lines)
    at = rng.randint(0, len(data))
    new = rng.choice((*PIECES, rng.randbytes(8)))
    return data[:at] + new + data[at + rng.choice((0, 0, 1, 20, len(data))) :]
