"""`arena report`, and what it does to its folder."""

import shutil

import pytest

from arena.errors import InputError
from arena.report.folder import write_files
from tests.support import FIXTURES, arena

RELEASED = FIXTURES / "format_1_job"


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_it_writes_the_same_bytes_whatever_the_users_settings_and_leaves_the_job_alone(cli, tmp_path):
    before = contents(job := shutil.copytree(RELEASED, tmp_path / "job"))
    status, said, _ = cli("report", job, "--out", tmp_path / "one")
    assert status == 0 and str(tmp_path / "one" / "report.html") in said
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nfont.size: 30\nsavefig.bbox: tight\n")
    done = arena("report", "job", "--out", "new/two", cwd=tmp_path, env={"PYTHONHASHSEED": "7"})
    assert done.returncode == 0, done.stderr
    assert (files := contents(tmp_path / "one")) == contents(tmp_path / "new" / "two")
    tables = {"report.html", "leaderboard.tex", "leaderboard.md", "leaderboard.csv"}
    assert tables | {"ranking.svg", "ranking.pdf"} < files.keys()
    assert contents(job) == before


def test_a_new_report_replaces_all_of_the_last_and_nothing_else(tmp_path):
    write_files(tmp_path, {"ranking.svg": b"old", "cost.svg": b"old"})
    (tmp_path / "games.svg").write_bytes(b"mine")
    write_files(tmp_path, {"ranking.svg": b"new"})
    assert {file.name: file.read_bytes() for file in tmp_path.glob("*.svg")} == {
        "ranking.svg": b"new",
        "games.svg": b"mine",
    }


@pytest.mark.parametrize(("name", "why"), [("games.svg", "is not from a report"), ("cost.svg", "has been changed")])
def test_a_file_of_the_users_is_never_lost(tmp_path, name, why):
    write_files(tmp_path, {"ranking.svg": b"old", "cost.svg": b"old"})
    (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} {why}"):
        write_files(tmp_path, {"ranking.svg": b"new", "games.svg": b"new"})
    assert contents(tmp_path) == before


def test_a_file_is_no_folder_for_a_report(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="this is a file"):
        write_files(tmp_path / "out", {"ranking.svg": b""})


@pytest.mark.parametrize(
    ("job", "out", "said"), [("job", "job/report", "never changes the job"), ("job/floor-1", "out", "folder of a job")]
)
def test_bad_input_is_refused_and_nothing_is_written(cli, tmp_path, job, out, said):
    shutil.copytree(RELEASED, tmp_path / "job")
    status, _, error = cli("report", tmp_path / job, "--out", tmp_path / out)
    assert status == 2 and said in error
    assert not (tmp_path / out).exists()
