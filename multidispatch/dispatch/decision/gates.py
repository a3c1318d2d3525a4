"""Orchestrated preemption: every offer carries a closed gate, and one cluster at a time may preempt."""

from multidispatch.api import names
from multidispatch.api.objects import dig, timestamp
from multidispatch.api.workload import Workload
from multidispatch.dispatch.actions import OpenGate, Plan
from multidispatch.dispatch.observation import Observation


def open_a_gate(seen: Observation, workload: Workload, interval: float, plan: Plan) -> None:
    copies = [(site, copy) for site in seen.sites.values() if (copy := site.copy_of(workload))]
    asked, asked_at = seen.notes.gate
    blocked = [
        (copy.uid == asked, copy.blocked_at, site.name, copy)
        for site, copy in copies
        if site.up and copy.blocked_at and not copy.gate_opened_at
    ]
    has_its_turn = seen.now < asked_at + interval and any(copy.uid == asked for _, copy in copies)
    if blocked and has_its_turn:
        # That gate may be open by now, whatever our cache says.
        blocked = [one for one in blocked if one[-1].uid == asked]
        plan.look_again(asked_at + interval)
    if not blocked:
        return
    due = max(copy.gate_opened_at or 0 for _, copy in copies) + interval
    if seen.now < due:
        plan.look_again(due)
        return
    *_, cluster, copy = min(blocked)
    opened = {"name": names.MULTIKUEUE, "position": "Open", "lastTransitionTime": timestamp(seen.now)}
    others = [
        one
        for one in dig(copy.packed.unpack(), "status.preemptionGates", ())
        if one["name"] != names.MULTIKUEUE
    ]
    patch = {"status": {"preemptionGates": [*others, opened]}}
    plan.on(cluster, OpenGate(copy, patch, turn_began=asked_at if has_its_turn else seen.now))
