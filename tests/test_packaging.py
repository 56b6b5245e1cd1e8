"""pyproject.toml lists the packages by hand, since they install under `surefoot`."""

import tomllib

from conftest import ROOT


def test_every_package_goes_into_the_wheel():
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = {
        module.parent.relative_to(ROOT)
        for top in setuptools["package-dir"].values()
        for module in (ROOT / top).rglob("*.py")
    }
    assert sorted(setuptools["packages"]) == sorted(
        ".".join(("surefoot", *f.parts)) for f in folders
    )
