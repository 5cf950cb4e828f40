import json
import sys
import tempfile

import pytest

from arena.sandbox.owner import this_process
from tests.engine import BASE
from tests.support import KEY, need


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def checks(cli):
    status, out, _ = cli("doctor", "--json")
    return status, {check["name"]: (check["status"], check["detail"]) for check in json.loads(out)["checks"]}


def test_each_missing_thing_comes_with_its_fix_and_no_key_is_shown(cli, monkeypatch):
    need("bwrap")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    status, found = checks(cli)
    assert (status, list(found)) == (0, ["python", "bubblewrap", "docker", "daytona", "node", "keys"])
    assert [found[name][0] for name in ("bubblewrap", "docker", "daytona", "keys")] == [
        "ok",
        "missing",
        "missing",
        "ok",
    ]
    assert "start Docker" in found["docker"][1]
    assert "set DAYTONA_API_KEY" in found["daytona"][1]
    monkeypatch.setenv("OPENAI_API_KEY", f'"{KEY}"')
    status, out, _ = cli("doctor")
    assert (status, "OPENAI_API_KEY holds a space or a quote" in out, KEY in out) == (1, True, False)


def test_a_blocked_bubblewrap_gets_ubuntus_fix_and_macos_is_pointed_to_docker(cli, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    status, found = checks(cli)
    assert (status, "apparmor_parser -r" in found["bubblewrap"][1], found["node"][0]) == (1, True, "missing")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "pass --sandbox docker" in checks(cli)[1]["bubblewrap"][1]


def test_clean_removes_only_what_this_users_dead_runs_left(cli, tmp_path, docker):
    place, pid, birth = this_process().split("-")
    owners = {"dead": f"{place}-{pid}-1{birth}", "alive": this_process(), "elsewhere": f"0-{pid}-1", "stranger": None}
    made = {}
    for name, owner in owners.items():
        made[name] = docker.api.create_container(BASE, "true", labels={"arena.owner": owner} if owner else {})["Id"]
        (tmp_path / f"arena-floor-{name}").mkdir()
        if owner:
            (tmp_path / f"arena-floor-{name}/.owner").write_text(owner)
    try:
        assert "arena doctor --clean" in cli("doctor")[1]
        assert len(docker.containers()) == 4
        assert cli("doctor", "--clean")[1].count("removed") == 2
        assert {container["Id"] for container in docker.containers()} == set(made.values()) - {made["dead"]}
        assert {path.name[12:] for path in tmp_path.glob("arena-floor-*")} == {"alive", "elsewhere", "stranger"}
    finally:
        for container in docker.containers():
            docker.api.remove_container(container)
