import sys
from contextlib import closing

from surefoot.files.workers import Worker


def test_a_worker_keeps_the_path_hook_of_an_editable_install(monkeypatch):
    hook = "__editable__.example.finder.__path_hook__"
    monkeypatch.setattr(sys, "path", [*sys.path, hook])
    with closing(Worker(eval)) as worker:
        assert hook in worker("__import__('sys').path")
