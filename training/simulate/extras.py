"""Columns that any table may carry: dates, amounts, codes, prose and other people's names."""

from __future__ import annotations

from collections.abc import Callable

from training.simulate.world import Pool, World

EVENTS = "date|date|season|season|amount|amount|score|score|score|count|category|category|prose"
EVENTS += "|code|people|tags"
READINGS = "moment|moment|date|amount|amount|score|drift|drift|drift|volume|count|category"
READINGS += "|category|place|code"
ATTRIBUTES = (
    "date|amount|score|volume|count|count|category|category|choice|flag|flag|place|code|person"
)
SPECIFICATIONS = "measure|measure|measure|measure|category|category|flag|tags|count|score"
WORDS = "word|word|word|word|word|category|code|flag|option"
STATISTICS = "score|score|score|score|score|count|count|season|category"
IRRELEVANT = "person|date|date|code|code|prose|moment|amount|category"
CODES = "??######|%#######|?-####|#?#?#?#?|%####|??????#?|??????|???-###-??|?#?#?#?#?#?#"
HEADERS = {
    "date": "date|created|updated|visit_date|order date|start|added|Datum|debut",
    "moment": "time|timestamp|pickup|created_at|logged",
    "season": "season|year|term|period|round",
    "amount": "amount|total|paid|fee|balance|value|donation|salary",
    "score": "score|rating|points|rate|index|ratio|mean|value|avg",
    "volume": "volume|population|budget|size|gross",
    "drift": "open|close|high|low|reading|level|temperature",
    "count": "count|quantity|age|games|votes|number|height|units|minutes",
    "word": "term|tag|label|item|key",
    "option": "size|colour|shop|region|sex|answer|plan|city",
    "choice": "q|answer|grade|class|level|code",
    "flag": "active|flag|is_new|has_option|verified",
    "category": "type|status|team|category|source|channel|group|party|method",
    "place": "location|zone|venue|origin|site",
    "code": "ref|order_no|ticket|code|batch|record key|invoice",
    "prose": "notes|comment|subject|description|title|summary",
    "measure": "weight|height|width|depth|capacity|power|speed|memory|range|spec",
    "people": "coauthors|members|cast|with|team",
    "tags": "tags|class|features|keywords|inputs",
    "person": "manager|entered_by|agent|contact|owner|reviewer|name2",
}


def extra_columns(world: World, count: int, sorts: str) -> dict[str, Callable[[], str]]:
    """By a key that starts with the column's sort, a function that makes one cell."""
    pool = world.some(sorts, skew=0.3)
    chosen = [pool() for _ in range(count)]
    return {f"{sort} {world.shape('######')}": _maker(world, sort) for sort in chosen}


def _maker(world: World, sort: str) -> Callable[[], str]:
    years, scale, digits = (
        world.spread(0.1, 60),
        world.spread(1, 3000),
        world.choice([1, 2, 3, 6, 9]),
    )
    shape, level = world.pick(CODES), [scale]
    size, centre = int(world.spread(2, 40)), world.choice([0, scale / 20])
    if sort in ("category", "place", "person"):
        make = {"category": world.word, "place": world.city, "person": world.person}[sort]
        if sort == "person" and world.chance(0.6):
            return make
        return Pool(world, [make().title() for _ in range(size * (1 + 4 * (sort != "category")))])

    if sort in ("people", "tags"):
        make = (
            world.person
            if sort == "people"
            else world.choice([world.word, lambda: world.shape("?##?")])
        )
        pool, comma = Pool(world, [make() for _ in range(size * size * 3)]), world.pick("; |, |**")
        return lambda: comma.join(pool() for _ in range(int(world.spread(1, 12))))
    if sort == "option":
        make = world.choice([world.word, world.city, lambda: world.pick("S|M|L|XL|red|blue|green")])
        return Pool(world, [make() for _ in range(world.randint(2, 9))], skew=0.2)
    if sort == "measure":
        unit = world.pick(" in| mm| kg| lbs| W| Hz| dB|||")
        return Pool(
            world, [f"{world.spread(1, scale + 2):.{digits % 3}f}{unit}" for _ in range(size * 2)]
        )

    def drift() -> str:
        level[0] *= 1 + world.gauss(0, 0.01)
        return f"{level[0]:.2f}"

    return {
        "date": lambda: world.day(1995, years),
        "moment": lambda: f"{world.day(2019, years / 10)} {world.shape('1#:3#:0#')}",
        "season": lambda: str(2000 + world.randrange(size + 3)),
        "amount": lambda: f"{round(world.expovariate(1 / scale) * 2) / 2:.2f}",
        "score": lambda: f"{world.gauss(centre, min(scale / 20, 20)):.{digits}f}",
        "drift": drift,
        "word": world.choice([world.coined, lambda: world.made_up(world.randint(2, 4))]),
        "volume": lambda: f"{world.randint(1, size * 500) * 10**digits}",
        "count": lambda: str(int(world.expovariate(1 / (size * size / 4 + 2)))),
        "choice": Pool(world, [str(answer + 1) for answer in range(size // 3 + 2)]),
        "flag": lambda: str(int(world.chance(1 / size))),
        "code": lambda: world.shape(shape),
        "prose": lambda: world.phrase(3, 4 + size // 2),
    }[sort]
