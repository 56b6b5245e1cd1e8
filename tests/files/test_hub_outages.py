"""A Hub that is overloaded."""

import pytest

from surefoot.files.errors import UnavailableError
from surefoot.files.hub import HubRepo, download


@pytest.mark.parametrize("status", [429, 500, 503])
def test_the_cached_model_is_used_while_the_hub_is_overloaded(hub, monkeypatch, capsys, status):
    import huggingface_hub

    api = huggingface_hub.HfApi(hub.url)
    monkeypatch.setattr(huggingface_hub, "repo_info", api.repo_info)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", api.snapshot_download)
    commit = hub.commit("model", "acme/walker", {"policy.yaml": b"extends: holosoma"})
    repo = HubRepo("acme/walker", None, "model")
    folder, _ = download(repo)

    hub.outage = status
    assert download(repo) == (folder, repo._replace(revision=commit))
    assert f"using acme/walker as of {commit[:7]}" in capsys.readouterr().err
    with pytest.raises(UnavailableError, match=f"answers {status}"):
        download(HubRepo("acme/never-fetched", None, "model"))
    hub.outage = 403
    with pytest.raises(UnavailableError, match="refuses"):
        download(repo)
