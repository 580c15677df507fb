"""Checking that the workers can be placed, since Ray would wait for them for ever."""

import ray

from components.errors import UnhazeError
from components.recipes.schema import ResourceSettings
from components.stack.ray_cluster import can_reserve

# Past these, more cores neither feed a GPU faster nor speed up a small network's step.
MAX_CPUS = {"gpu": 8, "cpu": 16}


def cpus_per_worker(resources: ResourceSettings, *, private: bool) -> int:
    """`private` is a Ray of our own, which no autoscaler will grow."""
    workers, gpu, total = resources.workers, resources.device == "gpu", ray.cluster_resources()
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    fitting = [n["CPU"] for n in nodes if n.get("CPU") and (n.get("GPU") or not gpu)] or [1]
    share = int(min(fitting) // -(-workers // len(fitting)))
    cpus = resources.cpus_per_worker or max(1, min(share, MAX_CPUS[resources.device]))

    bundle = {"CPU": float(cpus)} | ({"GPU": 1.0} if gpu else {})
    enough = all(total.get(kind, 0) >= amount * workers for kind, amount in bundle.items())
    if not (enough if private else can_reserve([bundle] * workers, resources.wait_seconds)):
        free = total if private else ray.available_resources()
        needs = " and ".join(f"{amount * workers:g} {kind}" for kind, amount in bundle.items())
        has = " and ".join(f"{free.get(kind, 0):g} {kind}" for kind in bundle)
        fix = "Use fewer --workers"
        if gpu and not total.get("GPU"):
            fix = "Use a recipe for the CPU, or --set resources.device=cpu"
        if not private:
            fix += ", or raise resources.wait_seconds if the cluster scales up"
        place = "this machine has" if private else "the cluster has free"
        raise UnhazeError(f"{workers} worker(s) need {needs}, but {place} {has}. {fix}.")
    return cpus
