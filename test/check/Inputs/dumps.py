"""Write a binary in each of the ways that people keep one as text, into the current folder."""

import struct
import sys
from pathlib import Path

data = Path(sys.argv[1]).read_bytes()
words = struct.unpack(f"<{len(data) // 4}I", data)
signed = struct.unpack(f"<{len(data) // 4}i", data)


def listing(offset, group, gap, characters):
    """Sixteen bytes to a line, after their offset and before their characters."""
    for at in range(0, len(data), 16):
        row = data[at : at + 16]
        shown = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        digits = f"{row.hex(' ', -group):{32 + 16 // group}}"
        yield offset.format(at) + gap + digits + " " + characters.format(shown)


forms = {
    "xxd": "\n".join(listing("{:08x}:", 2, " ", "{}")),
    "hexdump": "\n".join([*listing("{:08x}", 1, "  ", "|{}|"), f"{len(data):08x}"]),
    "plain": "\n".join(data[at : at + 30].hex() for at in range(0, len(data), 30)),
    "bare-words": " ".join(f"{word:08X}" for word in words),
    "bytes": "unsigned char a[] = {\n" + ", ".join(map(hex, data)) + "\n};\nint a_len = 1;",
    "decimal": f"#if 0\n; SPIR-V\n#endif\nconst BYTE g_main[] = {{ {str(list(data))[1:-1]} }};",
    "java": f"int[] code = {{ {str(signed)[1:-1]} }};",
    "rust": f"const CODE: [u32; {len(words)}] = [" + "".join(f"{w:#_x}_u32," for w in words) + "];",
    "macro": "#define CODE { \\\n" + ", \\\n".join(f"{word:#x}U" for word in words) + " \\\n}",
}
for name, text in forms.items():
    Path(name + ".hex").write_text(text + "\n")
