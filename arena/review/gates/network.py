"""The network mode that was asked for is the one that was enforced."""

from collections.abc import Iterator

from arena.review.evidence import Evidence
from arena.review.findings import Found

NAME = "V-NETWORK"


def check(floor: Evidence) -> Iterator[Found]:
    cards, sandbox = {card["seat"]: card for card in floor.tally.opened["roster"]}, floor.settings["sandbox"]
    by_task = {"public": "public", "no-network": "none"}.get(floor.settings.get("network_mode", ""))
    for seat in floor.seats:
        asked, ended = by_task or cards[seat.seat]["network"], floor.tally.statuses[seat.seat].get("ended")
        routed = ended.payload.get("routed") if ended else None
        if seat.network != asked:
            yield Found("fail", seat.seat, f"'{asked}' was asked for, but it ran with '{seat.network}'")
        elif asked == "public":
            yield Found("pass", seat.seat, "it had the public network, as is on record")
        elif routed is None:
            yield Found("not applicable", seat.seat, "it ran no command")
        elif sandbox == "daytona":  # its sandboxes keep their routes, and are blocked further out
            yield Found("pass", seat.seat, "no network was asked for, which Daytona's policy enforces")
        elif routed or sandbox == "none":
            yield Found("fail", seat.seat, "no network was asked for, but its sandbox had a route out")
        else:
            yield Found("pass", seat.seat, "no network was asked for, and its sandbox had no route out")
