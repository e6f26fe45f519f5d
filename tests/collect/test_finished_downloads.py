"""A download that was once kept may no longer be online."""

from pathlib import Path


def test_only_remove_deletes_its_original(site, standin, without_prefect, cluereel):
    run = ("run", site.add("small", seconds=8, size=(160, 90)), "--until", "script", "--json")
    cluereel(*run, "--no-filter")
    assert cluereel(*run)["already_finished"] == 1
    assert cluereel(*run, "--filter")["videos"][0]["reasons"] == ["resolution"]
    [original] = Path("workspace").glob("videos/*/original.*")
    cluereel("remove", run[1])
    assert cluereel(*run, "--no-filter")["videos"][0]["reasons"] == ["removed"]
    assert not original.exists()
