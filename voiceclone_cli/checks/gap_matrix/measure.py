"""Running the probes on a real ggml, and comparing its results with ours."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Progress, current_events
from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gap_matrix import probes
from voiceclone_cli.checks.gap_matrix.builder import Builder, Probe, encode
from voiceclone_cli.checks.gap_matrix.ggml import GPU_BACKENDS, Measurement, ProbeResult, Status
from voiceclone_cli.checks.gap_matrix.library import GgmlLibrary, open_library
from voiceclone_cli.checks.gradcheck.case import Draw

TOLERANCE = 1e-5  # of the largest value; ggml computes in float32, and we in float64
_WORST_FIRST = ("WRONG", "MISSING", "OK")
_CLAIMS = ("no", "forward only", "OK")


class Bench:
    """Measures the build of ggml in a folder. Each op's probes run at most once."""

    def __init__(self, folder: Path) -> None:
        self.library = open_library(folder)
        baseline = run_probe(self.library, probes.baseline(Draw(0)))
        if baseline.status == "MISSING":
            raise InputError(
                f"The ggml in {folder} cannot differentiate even a sum ({baseline.detail}). Check"
                " that its libraries come from one build, made for this CPU."
            )
        names = dict.fromkeys([*GPU_BACKENDS, *self.library.backends])
        self.backends = {name: self._state(name) for name in names}
        self._ops = _grouped(probes.op_probes(Draw(0)))
        self._recipes = _grouped(probes.recipe_probes(Draw(0)))
        self._op = cache(lambda name: self._measure(name, self._ops[name]))

    def ops(self, names: Iterable[str]) -> Measurement:
        """The worst result among the named ggml ops."""
        return _worst([self._op(name) for name in names])

    def recipe(self, name: str, stated_error: float) -> Measurement:
        return self._measure(name, self._recipes[name], TOLERANCE + stated_error)

    def limits(self) -> dict[str, ProbeResult]:
        """The `limit_probes` that this build gets wrong or refuses."""
        found = {name: run_probe(self.library, p) for name, p in probes.limit_probes(Draw(0))}
        return {name: outcome for name, outcome in found.items() if outcome.status != "OK"}

    def _measure(self, name: str, group: list[Probe], tolerance: float = TOLERANCE) -> Measurement:
        current_events().report(Progress(f"Measuring {name}"))
        results = []
        for probe in group:
            outcome = run_probe(self.library, probe, tolerance)
            outcome = replace(outcome, detail=outcome.detail and f"{name}: {outcome.detail}")
            claims = {backend: self._claim(backend, probe) for backend in self.backends}
            results.append(Measurement(**vars(outcome), backends=claims))
        return _worst(results)

    def _state(self, backend: str) -> str:
        if backend not in self.library.backends:
            return "not built"
        answer = self.library.run("count_devices", backend=self._located(backend))
        if answer.failure:
            return "does not load"
        return "ready" if answer.facts["devices"] else "no device"

    def _claim(self, backend: str, probe: Probe) -> str:
        if self.backends[backend] != "ready":
            return self.backends[backend]
        request = _request(probe, probe.ours(probe.x)[0])
        facts = self.library.run("ask", backend=self._located(backend), **request).facts
        if not facts.get("forward"):
            return "no"
        return "OK" if facts.get("backward") else "forward only"

    def _located(self, backend: str) -> tuple[str, str]:
        return backend, self.library.backends[backend]


def run_probe(library: GgmlLibrary, probe: Probe, tolerance: float = TOLERANCE) -> ProbeResult:
    output, pullback = probe.ours(probe.x)
    cotangent = Draw(1).nonzero(*output.shape)
    answer = library.run("differentiate", **_request(probe, cotangent))
    if answer.failure:
        built: Status = "OK" if answer.facts.get("built") else "MISSING"
        return ProbeResult("MISSING", built, None, answer.failure)

    expected = {"output": output, "gradient": pullback(cotangent)}
    errors = {name: _error(answer.facts[name], ours) for name, ours in expected.items()}
    misses = [f"the {name} is off by {e:.1e}" for name, e in errors.items() if e > tolerance]
    return ProbeResult(
        "WRONG" if misses else "OK", "OK", max(errors.values()), " and ".join(misses)
    )


def _request(probe: Probe, cotangent: Array) -> dict[str, Any]:
    builder = Builder()
    probe.theirs(builder, builder.constant(probe.x))
    return {"calls": builder.calls, "cotangent": encode(cotangent.ravel())}


def _error(digits: str, ours: Array) -> float:
    theirs = np.frombuffer(bytes.fromhex(digits), np.float32)
    if theirs.size != ours.size or not np.isfinite(theirs).all():
        return np.inf
    return float(np.abs(theirs - ours.ravel()).max() / np.abs(ours).max(initial=1e-3))


def _worst(results: list[Measurement]) -> Measurement:
    def rank(claim: str) -> int:
        return _CLAIMS.index(claim) if claim in _CLAIMS else 0

    return Measurement(
        status=min((each.status for each in results), key=_WORST_FIRST.index),
        graph_backward=min((each.graph_backward for each in results), key=_WORST_FIRST.index),
        error=max((each.error for each in results if each.error is not None), default=None),
        detail="; ".join(dict.fromkeys(each.detail for each in results if each.detail)),
        backends={
            name: min((each.backends[name] for each in results), key=rank)
            for name in results[0].backends
        },
    )


def _grouped(named: probes.Probes) -> dict[str, list[Probe]]:
    groups = defaultdict(list)
    for name, probe in named:
        groups[name].append(probe)
    return dict(groups)
