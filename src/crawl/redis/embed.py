"""embed.py OUTPUT PART...: joins the parts of the Lua script into one C string."""
import pathlib
import sys

script = b"".join(pathlib.Path(part).read_bytes() for part in sys.argv[2:])
numbers = ",".join(map(str, script))
pathlib.Path(sys.argv[1]).write_text(f"const char gyre__redis_script[] = {{{numbers},0}};\n")
