"""Self-contained HTML reports: a shell, charts, and replay's own page."""
