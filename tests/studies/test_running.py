import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import pytest

import stratune
from stratune.studies import workers
from stratune.studies.tally import Tally

STUDY = {
    "units": 600,
    "methods": "design-weights,robust",
    "samples": 24,
    "coverage_samples": 3,
    "replicates": 4,
    "nonresponse": 0.1,
}


@pytest.fixture(autouse=True)
def quiet_processes(monkeypatch):
    """Spare each process that a test starts the threads that only spin or take profiles."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")


def run(**options):
    return stratune.simulate(**STUDY | {"jobs": 1, "report": False} | options)


uninterrupted = cache(run)


def assert_identical(result, expected):
    assert [name for name, table in expected.tables.items() if not table.equals(result.tables[name])] == []


def before_sample(monkeypatch, number, action, add=Tally.add):
    def add_after_acting(tally, figures):
        if tally.count == number:
            action()
        add(tally, figures)

    monkeypatch.setattr(Tally, "add", add_after_acting)


def kill_when_written(path, code):
    """Run a script that has no guard for `__main__` until the file appears, and return the processes it had started."""
    script = path.parent.with_suffix(".py")
    script.write_text(code, encoding="utf-8")
    with psutil.Popen([sys.executable, str(script)], stderr=subprocess.DEVNULL) as process:
        try:
            while not path.exists():
                assert process.poll() is None
                time.sleep(0.02)
            return process.children(recursive=True)
        finally:
            process.kill()


def test_a_killed_script_leaves_no_workers(tmp_path):
    started = tmp_path / "started"
    code = f"""from stratune.studies.workers import answers
for _ in answers(abs, range(10**9), jobs=2, scheduler=None):
    open({str(started)!r}, "w").close()
"""
    children = kill_when_written(started, code)
    assert len(children) >= 2
    deadline = time.monotonic() + 60
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_worker_is_explained():
    with pytest.raises(stratune.RunError, match="worker process was killed"):
        list(workers.answers(os._exit, range(1, 9), jobs=2, scheduler=None))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_killed_study_resumes_on_local_processes_to_the_same_answer(tmp_path):
    checkpoint = tmp_path / "stratune-checkpoint.npz"
    endless = STUDY | {"samples": 10**6, "jobs": 1, "out": str(tmp_path)}
    kill_when_written(checkpoint, f"import stratune\nstratune.simulate(**{endless})")
    with np.load(checkpoint) as saved:
        done = int(saved["count"])
    resumed = run(out=tmp_path, samples=done + 23, jobs=2)
    assert resumed.resumed_samples == done
    assert_identical(resumed, run(samples=done + 23))


def test_a_finished_study_can_be_extended(tmp_path):
    run(out=tmp_path, samples=10)
    extended = run(out=tmp_path, overwrite=True)
    assert extended.resumed_samples == 10
    assert_identical(extended, uninterrupted())


@pytest.mark.parametrize("change", [{"seed": 1}, {"nonresponse": 0.2}, {"methods": "robust"}, {"fraction": 0.5}])
def test_another_studys_checkpoint_is_neither_used_nor_lost(tmp_path, monkeypatch, change):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        before_sample(patch, 1, sys.exit)
        run(out=tmp_path, coverage_samples=1)
    saved = (tmp_path / "stratune-checkpoint.npz").read_bytes()
    with pytest.raises(stratune.InputError, match="other settings"):
        run(out=tmp_path, coverage_samples=1, **change)
    assert (tmp_path / "stratune-checkpoint.npz").read_bytes() == saved
    assert run(out=tmp_path, overwrite=True, samples=3, coverage_samples=1, **change).resumed_samples == 0


def test_a_damaged_checkpoint_is_explained(tmp_path):
    (tmp_path / "stratune-checkpoint.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(stratune.InputError, match="cannot be read"):
        run(out=tmp_path)


def test_dask_gives_the_same_answer_even_when_a_worker_is_killed(monkeypatch):
    expected = uninterrupted()
    with ExitStack() as running:

        def start(*address):
            command = [sys.executable, str(Path(__file__).with_name("dask_node.py")), *address]
            node = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            running.callback(node.kill)
            own_address = node.stdout.readline().strip()
            assert own_address.startswith("tcp://127.0.0.1:")
            return node, own_address

        _, address = start()
        doomed, survivor = start(address)[0], start(address)[0]
        assert_identical(run(scheduler=address, jobs=None), expected)
        before_sample(monkeypatch, 5, doomed.kill)
        assert_identical(run(scheduler=address, jobs=None), expected)
        assert doomed.wait() != 0
        assert survivor.poll() is None

        def replace_the_last_worker_by_an_older_one():
            with monkeypatch.context() as environment:
                environment.setenv("PRETEND_STRATUNE", "0.0.1")
                start(address)
            survivor.kill()

        before_sample(monkeypatch, 1, replace_the_last_worker_by_an_older_one)
        with pytest.raises(stratune.InputError, match=r"worker at tcp://127\.0\.0\.1:.* has stratune 0\.0\.1"):
            run(scheduler=address, jobs=None)
        scheduler, address = start()
        start(address)
        monkeypatch.setattr(workers, "CONNECT_SECONDS", 3)
        before_sample(monkeypatch, 2, scheduler.kill)
        with pytest.raises(stratune.InputError, match="stopped answering"):
            run(scheduler=address, jobs=None)


def test_an_absent_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(stratune.InputError, match="No Dask scheduler answers"):
            run(scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}", jobs=None)
