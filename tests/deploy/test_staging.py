import resource
import subprocess
import sys

import pytest

from acci_deploy import disk
from acci_deploy.errors import UserError
from acci_deploy.staging import staged, staged_path

# Forks one writer for each line of Python that replacing a folder runs, and kills it there.
KILL_AT_EVERY_LINE = """
import itertools, os, signal, sys
from pathlib import Path
from acci_deploy import staging

bundle = Path(sys.argv[1])

def write(text):
    with staging.staged_path(bundle, overwrite=True) as draft:
        draft.mkdir()
        for name in "ab":
            (draft / name).write_text(text)

def trace(frame, event, _):
    if frame.f_code.co_filename == staging.__file__:
        if next(lines) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

for last in itertools.count():
    write("old")
    lines = itertools.count()
    if not os.fork():
        sys.settrace(trace)
        write("new")
        os._exit(0)
    killed = os.wait()[1]
    print(*((bundle / name).read_text() for name in "ab"))
    if not killed:
        break
"""


def write_folder(path, text):
    with staged_path(path, overwrite=True) as draft:
        draft.mkdir()
        (draft / "a").write_text(text)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux swaps two folders in one step")
def test_a_kill_at_any_line_leaves_the_old_folder_or_the_new(tmp_path):
    command = [sys.executable, "-c", KILL_AT_EVERY_LINE, tmp_path / "bundle"]
    states = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(states) > 30
    assert set(states) == {"old old", "new new"}
    assert not list(tmp_path.glob(".*/drafts"))


def test_a_full_disk_leaves_the_old_output_and_says_so(tmp_path):
    write_folder(tmp_path / "bundle", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UserError, match=r"no room to write .*bundle.*unchanged"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            write_folder(tmp_path / "bundle", "new" * 100)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [tmp_path / "bundle"]
    assert (tmp_path / "bundle/a").read_text() == "old"


def test_a_folder_is_replaced_where_none_can_be_swapped(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "exchange", lambda *_: False)
    for text in ("old", "new"):
        write_folder(tmp_path / "bundle", text)
    assert [path.read_text() for path in tmp_path.glob("*/*")] == ["new"]


def test_two_writers_share_a_folder_and_the_slower_replaces_nothing(tmp_path):
    with pytest.raises(UserError, match="--overwrite"), staged_path(tmp_path / "report", False) as slow:
        slow.write_text("slow")
        with staged_path(tmp_path / "report", False) as quick:
            quick.write_text("quick")
        assert slow.exists()
    assert (tmp_path / "report").read_text() == "quick"


def test_a_file_never_replaces_a_folder(tmp_path):
    write_folder(tmp_path / "b", "mine")
    with pytest.raises(UserError, match="is a folder"), staged(tmp_path, ["a", "b"], True) as drafts:
        for name in "ab":
            (drafts / name).touch()
    assert list(tmp_path.iterdir()) == [tmp_path / "b"]
