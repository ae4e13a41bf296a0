import re

from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types as lsp

from ctx_ls.lsp.document import Document

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
texts = st.text(st.sampled_from("ab é😀中\n\r\f\v\x1c\x85\u2028"), max_size=12)


def position(text, offset, encoding):
    """The protocol's definition, written the slow way."""
    codec, size = CODECS[encoding]
    lines = re.split(r"\r\n|\r|\n", text[:offset])
    return lsp.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)


@given(texts, st.sampled_from(list(CODECS)), st.data())
def test_any_edits_give_the_editors_text(text, encoding, data):
    document = Document.of(text, 0, encoding)
    for version in range(1, 6):
        offsets = st.sampled_from([at for at in range(len(text) + 1) if not at or text[at - 1 : at + 1] != "\r\n"])
        start, end = sorted([data.draw(offsets), data.draw(offsets)])
        first, last, new = position(text, start, encoding), position(text, end, encoding), data.draw(texts)
        assert document.position(document.point(first)) == first
        document = document.changed([lsp.TextDocumentContentChangePartial(lsp.Range(first, last), new)], version)
        text = text[:start] + new + text[end:]
        assert document.text == text
        assert document.lines == Document.of(text, 0, encoding).lines
