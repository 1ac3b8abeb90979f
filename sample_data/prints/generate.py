"""Write the synthetic print catalogues beside this file. The artists and prints are made up."""

from __future__ import annotations

import csv
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


def glossary(text: str) -> list[tuple[str, str]]:
    entries = (entry.strip().partition(" ") for entry in text.split(","))
    return [(japanese, english) for japanese, _, english in entries]


PLACES = glossary("""
    浅草 Asakusa, 上野 Ueno, 品川 Shinagawa, 深川 Fukagawa, 両国 Ryōgoku, 目黒 Meguro, 王子 Ōji,
    箱根 Hakone, 鎌倉 Kamakura, 江ノ島 Enoshima, 日光 Nikkō, 松島 Matsushima, 嵐山 Arashiyama,
    宇治 Uji, 伏見 Fushimi, 吉野 Yoshino, 奈良 Nara, 明石 Akashi, 須磨 Suma, 鳴門 Naruto,
    宮島 Miyajima, 長崎 Nagasaki, 金沢 Kanazawa, 諏訪 Suwa, 木曽 Kiso, 桑名 Kuwana, 熱海 Atami,
    小田原 Odawara, 沼津 Numazu, 岡崎 Okazaki, 彦根 Hikone, 高輪 Takanawa, 亀戸 Kameido,
    神田 Kanda, 赤坂 Akasaka, 筑波 Tsukuba, 銚子 Chōshi, 佐渡 Sado, 出雲 Izumo, 熊野 Kumano""")
SUBJECTS = glossary("""
    夜雨 Night Rain, 暮雪 Evening Snow, 秋月 Autumn Moon, 朝霧 Morning Mist, 花火 Fireworks,
    桜 Cherry Blossoms, 紅葉 Maple Leaves, 渡し舟 Ferry Boat, 茶屋 Teahouse, 夕立 Sudden Shower""")
ARTISTS = glossary("""
    青柳春信 Aoyagi Harunobu, 白石国光 Shiraishi Kunimitsu, 水野清長 Mizuno Kiyonaga,
    藤森豊春 Fujimori Toyoharu, 黒川芳年 Kurokawa Yoshitoshi, 松浦貞秀 Matsuura Sadahide,
    杉浦政信 Sugiura Masanobu, 高瀬重政 Takase Shigemasa""")
MEDIA = glossary("錦絵 Color woodblock print, 墨摺絵 Ink print, 団扇絵 Fan print")
ERAS = {"文化": 1804, "文政": 1818, "天保": 1830, "弘化": 1844, "嘉永": 1848, "安政": 1854}
FORMATS = ((24.5, 37.0), (19.0, 26.0), (17.0, 38.0), (12.5, 70.0), (22.0, 29.5))
KANJI = "元二三四五六七八九十"


class Print(NamedTuple):
    place: tuple[str, str]
    subject: tuple[str, str]
    artist: tuple[str, str]
    medium: tuple[str, str]
    year: int
    size: tuple[float, float]


def titles(place: Sequence[str], subject: Sequence[str], dice: random.Random) -> tuple[str, str]:
    japanese = dice.choice(("{} {}", "{}の{}", "{}{}之図")).format(place[0], subject[0])
    english = dice.choice(("{1} at {0}", "{0}: {1}", "View of {1} at {0}"))
    return japanese, english.format(place[1], subject[1])


def in_japanese(item: Print, dice: random.Random) -> list[str]:
    era = max((name for name in ERAS if ERAS[name] <= item.year), key=ERAS.__getitem__)
    year = item.year - ERAS[era] + 1
    count = KANJI[year - 1] if year <= 10 and dice.random() < 0.5 else year
    return [
        titles(item.place, item.subject, dice)[0],
        item.artist[0] if dice.random() < 0.93 else "不詳",
        f"{era}{count}年{dice.choice(('', '', '頃'))}" if dice.random() < 0.9 else "",
        "{:.1f}×{:.1f}cm".format(*item.size),
        item.medium[0],
    ]


def in_english(item: Print, dice: random.Random) -> list[str]:
    sides = [side + dice.uniform(-0.3, 0.3) for side in item.size]
    near = item.year + dice.choice((-1, 0, 1))
    dates = (f"{item.year}", f"ca. {near}", f"{item.year - 1}–{(item.year + 1) % 100:02}")
    sizes = (
        "{:.1f} x {:.1f} cm".format(*sides),
        "{:.1f} x {:.1f} in.".format(*(side / 2.54 for side in sides)),
    )
    return [
        item.artist[1],
        titles(item.place, item.subject, dice)[1],
        item.medium[1],
        dice.choice(sizes) if dice.random() < 0.9 else "",
        dice.choice(dates),
        dice.choice(("Gift", "Purchase", "Bequest")),
    ]


def write(path: Path, header: str, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def main(folder: Path) -> None:
    dice = random.Random(4)
    views = [(place, subject) for place in PLACES for subject in SUBJECTS]
    dice.shuffle(views)
    # Forty views were made twice or more, by different hands.
    prints = [
        Print(
            *view,
            dice.choice(ARTISTS),
            dice.choices(MEDIA, (6, 2, 1))[0],
            dice.randint(1805, 1859),
            tuple(side + dice.uniform(-1, 1) for side in dice.choice(FORMATS)),
        )
        for view in views[:150] + views[:40] + views[:10]
    ]
    dice.shuffle(prints)
    left, right = dice.sample(range(150), 150), dice.sample(range(50, 200), 150)
    left_ids = {number: f"J{at:03}" for at, number in enumerate(left, 1)}
    right_ids = {number: f"E{at:03}" for at, number in enumerate(right, 1)}
    write(
        folder / "left.csv",
        "id,作品名,絵師,制作年,寸法,技法",
        ([left_ids[number], *in_japanese(prints[number], dice)] for number in left),
    )
    write(
        folder / "right.csv",
        "id,Artist,Title,Medium,Dimensions,Date,Acquired",
        ([right_ids[number], *in_english(prints[number], dice)] for number in right),
    )
    shared = [(left_ids[number], right_ids[number]) for number in left if number in right_ids]
    write(folder / "truth.csv", "left_id,right_id", shared)
    write(folder / "train.csv", "source,target", (titles(*view, dice) for view in views[-40:]))


if __name__ == "__main__":
    main(Path(__file__).parent)
