"""Tools for making a task from a model: `init` drafts it, and `preview` checks it."""
