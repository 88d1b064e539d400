"""Files as people save them give the clean file's result, or a message that names the cause."""

import re

from tools import EDGER8R, EDL, EXPORTED, FILE, IMPORT, KEY, ToolTest, kinds

MARK = "\ufeff"


def forms(kind):
    text = kind.comment + kind.text
    yield "a comment", text
    yield "CRLF", text.replace("\n", "\r\n")
    yield "CR", text.replace("\n", "\r")
    yield "no last line end", text.rstrip()
    yield "a byte-order mark", MARK + kind.text
    yield "PowerShell's UTF-16", (MARK + text.replace("\n", "\r\n")).encode("utf-16-le")
    yield "big-endian UTF-16", (MARK + text).encode("utf-16-be")
    if kind.hexadecimal:
        other_case = re.sub(kind.hexadecimal, lambda found: found[0].swapcase(), text)
        assert other_case != text
        yield "the other case in hex", other_case


class SavedForms(ToolTest):
    def result(self, kind, name, content):
        output = self.succeeds(kind.command, self.write(name, content))
        if not kind.result:
            return output
        written = (self.folder / kind.result).read_bytes()
        (self.folder / kind.result).unlink()
        return written

    def test_each_form_gives_the_clean_result(self):
        for kind in kinds():
            clean = self.result(kind, f"clean/{kind.name}", kind.text)
            self.assertTrue(clean)
            for form, content in forms(kind):
                with self.subTest(kind=kind.name, form=form):
                    self.assertEqual(self.result(kind, f"my größe 文件/{kind.name}", content), clean)

    def test_damaged_or_unmarked_utf16_is_refused(self):
        for kind in kinds():
            whole = (MARK + kind.text).encode("utf-16-le")
            for form, content in ("cut", whole[:-1]), ("half a pair", whole + b"\0\xd8"), ("unmarked", whole[2:]):
                with self.subTest(kind=kind.name, form=form):
                    self.refuses(kind.command, self.write(kind.name, content), "UTF-16")

    def test_the_preprocessor_cannot_read_utf16(self):
        content = (MARK + "#define N 1\n" + EDL).encode("utf-16-le")
        self.refuses([*EDGER8R, FILE], self.write("e.edl", content), "e.edl.*cannot read UTF-16; save it as UTF-8")

    def test_characters_beyond_16_bits_survive(self):
        content = (MARK + '{"version": 1, "read": ["größe/😀"]}').encode("utf-16-le")
        self.assertIn("größe/😀", self.succeeds(["nsgx", "policy", FILE], self.write("policy.json", content)))

    def test_a_fingerprint_may_be_in_capitals(self):
        command = [*IMPORT, EXPORTED, "--key", KEY]
        fingerprint = self.succeeds(command).split()[-1]
        self.succeeds([*command, "--fingerprint", fingerprint.upper()])
