"""Each record's nearest neighbours by shared keys, at a bounded cost per record."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dhat_cli.kernel import inlined, kernel, lean_kernel, part, prefetch
from dhat_cli.parallel import batches, in_parallel, sort_in_place
from dhat_cli.stages import Scored

# By node, rule and axis: two nodes whose points of one rule are more than 1 apart never match.
# A blank is NaN, which is far from nothing.
NO_POINTS = np.zeros((0, 0, 3))
REACH = 1 + 1e-6  # a difference of just the allowed amount must survive rounding


class Index(NamedTuple):
    postings: np.ndarray  # the nodes under each shared key, in order
    starts: np.ndarray  # per node, where its entries start
    entries: np.ndarray  # per node and key: number of postings << 32 | the first of them
    norms: np.ndarray
    # The node that `starts` begins with. Rows from outside are numbered after the last node.
    first: int = 0
    # If the postings are only part of a larger index: each key's weight, beside its first one.
    weights: np.ndarray = np.zeros(0, np.float32)


def pack(keys: np.ndarray, sizes: np.ndarray, first: int, nodes: int) -> np.ndarray:
    """Each key in the high bits and its node in the low ones, so that one sort groups them."""
    owners = np.repeat(np.arange(first, first + len(sizes)), sizes)
    return keys >> nodes.bit_length() << nodes.bit_length() | owners


def build_index(packed: np.ndarray, norms: np.ndarray) -> Index:
    """It uses up `packed`."""
    sort_in_place(packed)
    bits, starts = len(norms).bit_length(), np.zeros(len(norms) + 2, np.int64)
    size = _keep_shared(packed, bits, starts[2:])
    # NumPy gets large arrays from the system in large pages, which a kernel does not.
    postings, entries = np.empty(size, np.int32), np.empty(size, np.int64)
    _invert(packed[:size], bits, np.cumsum(starts, out=starts)[1:], postings, entries)
    return Index(postings, starts[:-1], entries, norms)


@kernel
def weight(nodes: int, holders: Any) -> Any:
    """Of a shared key: its IDF, once for each of the two records."""
    return np.log((nodes + 10) / holders) ** 2


@inlined
def too_far(points: np.ndarray, one: int, other: int) -> bool:
    found = False
    for rule in range(points.shape[1]):
        squares = 0.0
        for axis in range(points.shape[2]):
            squares += (points[one, rule, axis] - points[other, rule, axis]) ** 2
        found |= squares > REACH
    return found


def search(
    index: Index,
    queries: range,
    targets: range,
    top: int,
    budget: int,
    points: np.ndarray = NO_POINTS,
) -> Scored:
    """For each query node, up to `top` of the target nodes, with their cosines."""
    found = list(
        in_parallel(
            lambda batch: _search(
                index,
                queries.start + batch.start,
                queries.start + batch.stop,
                targets.start,
                targets.stop,
                top,
                budget,
                points,
            ),
            batches(len(queries), max(256, 2_000_000 // budget)) or [slice(0, 0)],
            "search",
        )
    )
    return Scored(*(np.concatenate(own) for own in zip(*found, strict=True)))


@lean_kernel
def _keep_shared(packed: np.ndarray, bits: int, counts: np.ndarray) -> int:
    """Move the keys that several nodes hold to the front, and count them: by node, and in all."""
    mask, size, previous = (1 << bits) - 1, 0, -1
    for at in range(len(packed)):
        own = packed[at]
        following = packed[at + 1] >> bits if at + 1 < len(packed) else -1
        is_shared = (own >> bits == previous) | (own >> bits == following)
        counts[own & mask] += is_shared
        packed[size], size, previous = own, size + is_shared, own >> bits
    return size


@lean_kernel
def _invert(
    packed: np.ndarray, bits: int, places: np.ndarray, postings: np.ndarray, entries: np.ndarray
) -> None:
    """Fill the postings and entries of an `Index`. `places` holds each node's next free entry."""
    mask, size, first = (1 << bits) - 1, len(packed), 0
    for at in range(1, size + 1):
        if at < size and packed[at] >> bits == packed[first] >> bits:
            continue
        for member in range(first, at):
            prefetch(places, packed[min(member + 32, size - 1)] & mask)
            prefetch(entries, places[packed[min(member + 16, size - 1)] & mask])
            node = postings[member] = packed[member] & mask
            entries[places[node]] = (at - first) << 32 | first
            places[node] += 1
        first = at


@part
def _first_from(postings: np.ndarray, low: int, high: int, node: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if postings[middle] < node:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _search(
    index: Index,
    first: int,
    last: int,
    lowest: int,
    highest: int,
    top: int,
    budget: int,
    points: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    postings, starts, entries, norms, base, weights = index
    nodes, slots = len(norms), 64
    while slots < min(nodes, 4 * budget):
        slots *= 2
    owner, total = np.full(slots, -1, np.int32), np.zeros(slots, np.float32)
    # With an unsigned index, numba skips its test for one that counts from the end.
    touched, mask = np.empty(slots + 1, np.uint32), np.uint32(slots - 1)
    left, right = (
        np.empty((last - first) * top, np.int32),
        np.empty((last - first) * top + 1, np.int32),
    )
    scores, size = np.empty((last - first) * top + 1, np.float32), 0
    for node in range(first, last):
        start, end = starts[node - base], starts[node - base + 1]
        own_norm = norms[node] if node < nodes else np.float32(1)
        for at in range(start + 1, end):  # rarest key first
            entry, place = entries[at], at
            while place > start and entries[place - 1] > entry:
                entries[place] = entries[place - 1]
                place -= 1
            entries[place] = entry
        for at in range(end, min(2 * end - start, len(entries))):  # about the next node's keys
            prefetch(postings, entries[at] & 0xFFFFFFFF)
        spent = seen = 0
        for at in range(start, end):
            low, holders = entries[at] & 0xFFFFFFFF, entries[at] >> 32
            high = low + holders
            worth = weights[low] if len(weights) else np.float32(weight(nodes, holders))
            if highest - lowest < nodes:
                low = _first_from(postings, low, high, lowest)
                high = _first_from(postings, low, high, highest)
            if high - low > budget - spent:
                if spent > budget // 2:
                    break
                # Even a record whose keys are all common meets some of its like.
                room = budget // 4
                low = min(max(low, _first_from(postings, low, high, node) - room // 2), high - room)
                high = low + room
            spent += high - low
            for other in postings[low:high]:
                prefetch(norms, other)
                slot = other & mask
                while (owner[slot] != other) & (owner[slot] >= 0):
                    slot = (slot + 1) & mask
                touched[np.uint32(seen)] = slot
                seen += owner[slot] < 0
                owner[slot] = other
                total[slot] += worth
        kept = 0
        for slot in touched[:seen]:
            other = owner[slot]
            score = total[slot] / (own_norm * norms[np.uint32(other)])
            owner[slot], total[slot] = -1, 0
            is_better = other != node and (kept < top or score > scores[size + top - 1])
            if is_better and not too_far(points, node, other):
                place = size + kept
                while place > size and scores[place - 1] < score:
                    scores[place], right[place] = scores[place - 1], right[place - 1]
                    place -= 1
                scores[place], right[place], kept = score, other, min(kept + 1, top)
        left[size : size + kept] = node
        size += kept
    return left[:size], right[:size], scores[:size]
