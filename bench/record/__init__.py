"""Writes figures into docs/performance.md, and draws its charts from them."""
