"""An option takes both ends of the range that its error names, and nothing beyond them."""
import pytest

MILLION = 10 ** 6


@pytest.mark.parametrize("command, option, least, most, named", [
    ("serve", "--workers", 1, 1024, "from 1 to 1024,"),
    ("load", "--pipeline", 1, 10_000, "from 1 to 10000,"),
    ("fetch", "--retries", 0, MILLION, "from 0 to 1000000,"),
    ("crawl", "--max-pages", 1, 2 ** 32 - 1, "from 1 to 4294967295,"),
    ("fetch", "--decode-size", 1, "1000000T", "from 1 to 1000000T,"),
    ("fetch", "--timeout", 0, "10000d", "up to 10000d,"),
])
def test_an_option_keeps_the_bounds_that_it_names(gyre, command, option, least, most, named):
    beyond = most + 1 if isinstance(most, int) else f"{int(most[:-1]) + 1}{most[-1]}"
    gyre.run(command, f"{option}={least}", f"{option}={most}", "--help")
    for value in (least - 1, beyond):
        assert named in gyre.run(command, f"{option}={value}", status=2).err
