"""Tables from other walks of life. Each line is one thing; `~` starts another way to write it."""

import itertools

import pytest

from tests.tables import known_miss, people, run

TABLES = {
    "companies": """company|address|city|phone|website
Harlow & Finch Ltd|12 Bridge Street|Leeds|0113 496 0101|harlowfinch.example.org
~Harlow and Finch Limited|12 Bridge St|Leeds||www.harlowfinch.example.org
Morgan Steelworks Ltd|4 Forge Lane|Sheffield|0114 496 0233|morgansteel.example.org
~MORGAN STEELWORKS|4 Forge Ln|Sheffield|(0114) 4960233|
Morgan Dental Care|88 High Street|Sheffield|0114 496 0871|morgandental.example.org
Allen Freight Ltd|Unit 3, Dock Road|Hull|01482 496044|allenfreight.example.org
Grant Bakeries Ltd|19 Mill Road|Leeds|0113 496 0550|
Russell Optics Ltd|12 Bridge Street|Leeds|0113 496 0912|russelloptics.example.org
Northgate Insurance plc|1 Park Square|Leeds|0113 496 0700|northgate.example.org
Stanley Tyres Ltd|230 York Road|Hull|01482 496310|
Bluebell Nursery|7 Church Lane|York|01904 496120|bluebell.example.org
Howard Print Ltd|51 Canal Street|York|01904 496788|howardprint.example.org""",
    "books": """title|author|year|publisher|isbn
The Salt Orchard|Helen Marsh|2004|Gannet Press|978-0-00-481223-1
~Salt Orchard, The|Marsh, Helen|2004|Gannet|9780004812231
The Winter Ferry|Helen Marsh|2007|Gannet Press|978-0-00-577190-4
A Field of Clocks|Helen Marsh|2011|Gannet Press|978-0-00-690034-8
Notes on Drowned Cities|Peter Okoro|1998|Tern Books|978-1-84-220871-0
~Notes on drowned cities: essays|P. Okoro|1998||
Glass Harvest|Peter Okoro|2003|Tern Books|978-1-84-391556-2
Introduction to Soil Physics|David Lund|1987|Campus House|978-0-52-130448-7
Introduction to Plant Genetics|Susan Avery|1987|Campus House|978-0-52-177902-5
The Last Cartographer|Thomas Reyes|2015|Tern Books|978-1-84-905113-9
Small Hours|Laura Bright|2019|Gannet Press|978-0-00-812760-3
Under the Viaduct|James Whitlock|1976|Alder|978-0-14-003981-6""",
    "films": """title|director|released|runtime|genre
Night Harbour|Paul Verrin|1994-05-12|112 min|Thriller
~Night Harbor|Paul Verrin|12 May 1994|112 min|Thriller
Night Harbour 2|Paul Verrin|1997-07-03|104 min|Thriller
The Paper Kite|Anna Sorel|2008-10-17|96 min|Drama
~Paper Kite|A. Sorel|2008-10-17|97 min|Drama
The Long Thaw|Anna Sorel|2013-02-08|121 min|Drama
Dust and Honey|Mark Ellery|1968-03-29|88 min|Western
Seven Lanterns|Karen Ito|2019-11-01|134 min|Fantasy
A Quiet Inheritance|John Madsen|1981-09-18|101 min|Drama
Orbit Nine|Steven Kroll|2001-06-22|118 min|Science fiction
Uncle Felix|Mark Ellery|1972-12-15|93 min|Comedy
Red Meridian|Karen Ito|2022-04-14|109 min|Thriller""",
    "songs": """song|artist|album|length
Copper Sky|The Low Tides|Undertow|3:41
~Copper Sky (Remastered)|Low Tides|Undertow|3:42
Porch Light|The Low Tides|Undertow|4:05
Nobody's Ferry|The Low Tides|Undertow|2:58
Second Winter|The Low Tides|Undertow|5:12
Don't Wake the Garden|Mira Solen|Greenhouse|3:19
~Dont wake the garden|Mira Solen||3:19
Marigold|Mira Solen|Greenhouse|4:27
Rain Check|Mira Solen|Greenhouse|3:03
Static Bloom|Velvet Relay|Signals|6:01
Overpass|Velvet Relay|Signals|3:55
Midnight Arithmetic|Velvet Relay|Signals|4:44""",
    "wines": """wine|winery|vintage|region|price
Old Vine Zinfandel|Cedar Bluff|2018|Sonoma|$28.00
~Zinfandel Old Vine|Cedar Bluff Winery|2018|Sonoma|$27.50
Old Vine Zinfandel|Cedar Bluff|2015|Sonoma|$39.00
Estate Chardonnay|Cedar Bluff|2020|Sonoma|$22.00
Côtes du Rhône Réserve|Domaine Pellerin|2019|Rhône|$17.00
~Cotes du Rhone Reserve|Dom. Pellerin|2019|Rhone|$17.00
Gigondas|Domaine Pellerin|2017|Rhône|$41.00
Riesling Kabinett|Weingut Adlerhof|2021|Mosel|$19.00
Riesling Auslese|Weingut Adlerhof|2016|Mosel|$54.00
Malbec Reserva|Finca del Viento|2019|Mendoza|$15.00
Pinot Noir|Kestrel Ridge|2020|Otago|$36.00
Sauvignon Blanc|Kestrel Ridge|2022|Marlborough|$14.00""",
    "car parts": """part|brand|number|price
Front brake pad set|Stoppex|BP-4410|34.90
~Brake pads, front (set)|STOPPEX|BP4410|35.50
Front brake pad set|Stoppex|BP-7285|41.20
Rear brake pad set|Stoppex|BP-4962|29.90
Oil filter|Filtra|OF 118/2|7.45
~Oil filter cartridge|Filtra|OF118-2|7.45
Air filter|Filtra|AF 930/1|12.80
Cabin filter|Filtra|CF 256|14.10
Spark plug iridium|Ignis|IR7-K11|9.99
Timing belt kit|Rotar|TK-20553|118.00
Water pump|Rotar|WP-30871|64.30
Wiper blade 600 mm|Clearo|WB600|11.25""",
    "donors": """name|email
Adaeze Nwosu|adaeze.nwosu@example.org
~Nwosu, Adaeze|Adaeze.Nwosu@example.org
Chidi Nwosu|chidi.nwosu@example.org
Venkatesh Iyer|viyer@example.com
~Dr. Venkatesh Iyer|viyer@example.com
Lakshmi Iyer|lakshmi.iyer@example.com
Oluwaseun Bakare|obakare@example.net
Xiaoling Zhou|xzhou@example.com
Tuomas Rantanen|rantanen.family@example.org
Aino Rantanen|rantanen.family@example.org
Siddharth Menon|sid.menon@example.net
Thandiwe Dlamini|tdlamini@example.org""",
    "organisations": """organisation
University of Eastmere
~Univ. of Eastmere
University of Westholt
Eastmere City Council
Westholt City Council
Royal Society for Wetland Birds
~The Royal Society for Wetland Birds
Royal Society of Bookbinders
Karsten Marine Engineering GmbH
~KARSTEN MARINE ENGINEERING
Institute of Applied Acoustics
Institute of Tropical Forestry
St Brannock's Hospital
Pinefield Housing Association""",
}


def table(name):
    header, *lines = TABLES[name].splitlines()
    rows = [
        dict(zip(header.split("|"), line.lstrip("~").split("|"), strict=True)) for line in lines
    ]
    return rows, [at for at, line in enumerate(lines) if line[0] == "~"]


@pytest.mark.parametrize("headers", [True, False])
@pytest.mark.parametrize("name", TABLES)
def test_in_one_file(name, headers):
    rows, again = table(name)
    assert run(rows, headers=headers).groups == {(at - 1, at) for at in again}


@pytest.mark.parametrize("name", TABLES)
def test_across_two_files(name, request):
    """The second file also gets each repeated thing's nearest stranger."""
    if name == "organisations":
        request.applymarker(known_miss("two look-alikes that both lack a partner are joined"))
    rows, again = table(name)
    right = [at + step for at in again for step in (0, 1)]
    left = [at for at in range(len(rows)) if at not in right]
    found = run([rows[at] for at in left], [rows[at] for at in right]).groups
    assert {tuple((left + right)[at] for at in group) for group in found} == {
        (at - 1, at) for at in again
    }


@pytest.mark.parametrize("column", ["name", "born", "phone"])
def test_an_irrelevant_column_changes_little(samples, read, column):
    sides = [read(samples / f"products/{side}.csv") for side in ("left", "right")]
    sides = [[{k: v for k, v in row.items() if k != "id"} for row in side] for side in sides]
    others = iter(people(400))
    wider = [[row | {"manager": next(others)[column]} for row in side] for side in sides]
    before, after = run(*sides).groups, run(*wider).groups
    assert len(before ^ after) <= len(before) / 10 > 0


@pytest.mark.parametrize("repeated", [0, 30])
def test_a_catalogue_of_neighbouring_models(repeated):
    choices = itertools.product(
        ["Stoppex", "Rotar", "Ignis"],
        ["brake disc", "drive belt", "coil spring", "fuel hose"],
        range(200, 450, 10),
    )
    rows = [
        {"part": f"{brand} {part} {size} mm", "price": f"{size / 9 + len(part):.2f}"}
        for brand, part, size in choices
    ]
    more = [row | {"part": row["part"].replace(" mm", "mm")} for row in rows[::10][:repeated]]
    assert run(rows + more).groups == {(10 * at, 300 + at) for at in range(repeated)}
