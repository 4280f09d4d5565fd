"""Gyre beside its peers and the floors. Run it with `python3 -m bench --help`."""
