"""arena works when it is installed, away from its checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from tests.support import ROOT, arena, need

PACKAGES = ("actors", "services", "viewer", "benchmarks")


def call(*argv, cwd):
    return subprocess.run(list(map(str, argv)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture
def repository(tmp_path):
    """A repository of the files that git tracks, as they are now."""
    need("git")
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    for name in filter(None, call("git", "ls-files", "-z", cwd=ROOT).split("\0")):
        (tmp_path / "repository" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "repository" / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "test"]):
        call("git", *command, cwd=tmp_path / "repository")
    return tmp_path / "repository"


def install_and_run(source, folder):
    """Dependencies are borrowed from this environment, so that no registry is asked."""
    venv.create(folder / "venv", symlinks=True)
    (site,) = folder.glob("venv/lib/python*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "venv/bin/python"
    call(
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "-I",
        source,
        cwd=folder,
    )
    for name in PACKAGES:
        (folder / "project" / name).mkdir(parents=True)
        (folder / "project" / name / "__init__.py").write_text("raise ImportError('the user\\'s own package')")
    assert call(python, "-c", "import arena; print(arena.__file__)", cwd=folder / "project").startswith(str(site))
    done = arena("run", "casino", "--hands", 5, "--json", cwd=folder / "project", command=folder / "venv/bin/arena")
    assert done.returncode == 0, done.stderr
    assert [result["outcome"] for result in json.loads(done.stdout)["results"]] == ["finished"] * 6


def test_the_wheel_holds_exactly_the_tracked_files_and_runs(repository, tmp_path):
    tracked = [
        name for name in call("git", "ls-files", cwd=repository).splitlines() if not (repository / name).is_symlink()
    ]
    expected = {f"arena/{name}" for name in tracked if name.split("/")[0] in PACKAGES}
    expected |= {name for name in tracked if name.startswith("arena/")}
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", cwd=repository)
    (wheel,) = tmp_path.glob("dist/*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected
    install_and_run(wheel, tmp_path)


@pytest.mark.slow
def test_an_install_from_a_git_url_runs(repository, tmp_path):
    install_and_run(f"git+file://{repository}", tmp_path)
