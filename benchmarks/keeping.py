"""Lets a long benchmark go on from where it stopped."""

import json

from acci_deploy.staging import staged_path


def kept(path, make):
    """The result in the JSON file `path`, which `make` gives if that is not there yet."""
    if not path.exists():
        result = make()
        with staged_path(path, overwrite=False) as draft:
            draft.write_text(json.dumps(result, default=float))
    return json.loads(path.read_text())
