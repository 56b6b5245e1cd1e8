"""A spoilt policy.yaml runs, or is refused clearly."""

from pathlib import Path

import pytest
import yaml
from fuzzing import drive, runs_or_is_refused, spoilt, trying, yaml_of
from hypothesis import strategies as st

from surefoot.policies.catalogue import from_catalogue

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


@trying(40, st.data())
def test_policy_files(mirror, data):
    name = data.draw(st.sampled_from(["holosoma", "gr00t_wbc", "openwbt", "falcon", "homie"]))
    document = yaml_of(f"policies/builtin/{name}.yaml", without=("downloads", "published"))
    downloaded = from_catalogue(name)
    for file in (downloaded.file.network, downloaded.file.standing_network):
        if file and not (link := Path(name, file)).exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.write_bytes((downloaded.folder() / file).read_bytes())
    Path(name, "policy.yaml").write_text(yaml.safe_dump(spoilt(document, data.draw)))
    runs_or_is_refused(lambda: drive(name))
