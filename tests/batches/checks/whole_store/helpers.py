def both(world, text, store="A", **others):
    return world.show(store, **{"shelf": text, "pos": text} | others)


def reasons(world, store="A"):
    return [reason.text for reason in world.status(store).reasons]


def numbered(price, count=40, width=1):
    return " ".join(f"{number:0{width}}={price(number):.2f}" for number in range(1, count + 1))
