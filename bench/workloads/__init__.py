"""The kinds of work that cases are made of. Each runs a contender once and checks it."""
