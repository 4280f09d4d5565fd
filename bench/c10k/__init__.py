"""gyre serve under many connections. These trials pass or fail, and have no peer."""
