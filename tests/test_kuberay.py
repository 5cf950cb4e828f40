"""What KubeRay asks of the example's pods, asked of real Ray nodes that have only arena's dependencies."""

import sys
from pathlib import Path

import pytest
import yaml

from arena.benchmarks.speed.nodes import ADDRESS, cluster
from tests.nodes import need_namespaces
from tests.support import ROOT


@pytest.mark.slow
def test_every_pod_has_its_own_probes_and_ray_answers_them():
    need_namespaces()
    *_, example = yaml.safe_load_all((ROOT / "examples/kuberay.yaml").read_text())
    ports = set()
    for group in (example["spec"]["headGroupSpec"], *example["spec"]["workerGroupSpecs"]):
        (container,) = group["template"]["spec"]["containers"]
        ports |= {container[probe]["tcpSocket"]["port"] for probe in ("readinessProbe", "livenessProbe")}
        ports.add(int(group["rayStartParams"]["node-manager-port"]))
    (port,) = ports
    with cluster(workers=1, flags=[f"--node-manager-port={port}"]) as (head, worker):
        for prober, pod in ((head, worker), (worker, head)):
            probe = prober.run("bash", "-c", f"exec 3<>/dev/tcp/{pod.address}/{port}")
            assert probe.returncode == 0, probe.stderr
        # This is what a worker's init container waits for.
        waited = worker.run(Path(sys.executable).with_name("ray"), "health-check", "--address", ADDRESS)
        assert waited.returncode == 0, waited.stderr
