from batches.models import Capture, FeedAlert
from tests.world import prices

RANGE = {f"I{n}": f"{n + 1}.49" for n in range(40)}


def till(number, **changes):
    """The whole range, with one line that differs each day."""
    shown = RANGE | {"daily": f"1.{number + 50}"} | changes
    return prices(" ".join(f"{code}={price}" for code, price in shown.items() if price))


def in_cents(number, **changes):
    return till(number, **{code: price.replace(".", "") for code, price in RANGE.items()} | changes)


def cut_short(number, **changes):
    return till(number, **dict.fromkeys(list(RANGE)[20:], "") | changes)


def renamed(number):
    """The price has moved under a new name, and a cost stands beside it."""
    rows = (line.split(",") for line in till(number).splitlines()[1:])
    return "Artikel;EK;VK\n" + "".join(f"{code};0.10;{price}\n" for code, price, _ in rows)


def verdicts():
    return list(Capture.objects.order_by("pk").values_list("health", flat=True))


def standing():
    return sorted(FeedAlert.objects.standing().values_list("kind", flat=True))
