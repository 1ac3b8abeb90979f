"""Average linkage on a sparse graph: groups merge while their scored pairs favour it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dhat_cli.index.search import too_far
from dhat_cli.kernel import inlined, kernel
from dhat_cli.stages import Scored


class Merges(NamedTuple):
    """Each joins the groups of two nodes. A merge is never higher than those that it builds on."""

    one: np.ndarray
    other: np.ndarray
    height: np.ndarray  # the mean score between the two groups


@inlined
def _root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def components(nodes: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each node, the lowest node that the links connect it to."""
    parent = np.empty(nodes, np.int32)
    for node in range(nodes):
        parent[node] = node
    for at in range(len(one)):
        a, b = _root(parent, one[at]), _root(parent, other[at])
        parent[max(a, b)] = min(a, b)
    for node in range(nodes):
        parent[node] = parent[parent[node]]
    return parent


def permitted(links: Scored, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """A mark on the links to keep, so that no group breaks a rule or has two nodes of one seat.

    A node's seat is its file if that is free of duplicates, and otherwise -1. The strongest links
    go first, and infinite ones are always kept.
    """
    order = np.argsort(-links.score, kind="stable")
    forced = int(np.isposinf(links.score).sum())
    left, right = (ends[order].astype(np.int32) for ends in links[:2])
    kept = np.empty(len(order), bool)
    kept[order] = _permitted(left, right, forced, points, seats.astype(np.int16))
    return kept


@kernel
def _permitted(
    left: np.ndarray, right: np.ndarray, forced: int, points: np.ndarray, seats: np.ndarray
) -> np.ndarray:
    parent, kept = np.arange(len(seats)), np.ones(len(left), np.bool_)
    following = np.arange(len(seats))  # each group's members form a ring
    for link in range(len(left)):
        one, other = _root(parent, left[link]), _root(parent, right[link])
        if one == other:
            continue
        ours, theirs, has_more = one, other, link >= forced
        while has_more and kept[link]:
            kept[link] = not (0 <= seats[ours] == seats[theirs] or too_far(points, ours, theirs))
            theirs = following[theirs]
            ours = following[ours] if theirs == other else ours
            has_more = ours != one or theirs != other
        if kept[link]:
            parent[one] = other
            following[one], following[other] = following[other], following[one]
    return kept


def cut(nodes: int, merges: Merges, height: float) -> np.ndarray:
    above = merges.height > height
    return components(nodes, merges.one[above], merges.other[above])


@kernel
def leaf_order(nodes: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The nodes in an order that keeps every merged group together."""
    following, last = np.full(nodes, -1, np.int32), np.full(nodes, -1, np.int32)
    is_first = np.ones(nodes, np.bool_)
    for at in range(len(one)):
        joining, staying = one[at], other[at]
        following[staying if last[staying] < 0 else last[staying]] = joining
        last[staying], is_first[joining] = joining if last[joining] < 0 else last[joining], False
    order, size = np.empty(nodes, np.int32), 0
    for first in range(nodes):
        node = first if is_first[first] else -1
        while node >= 0:
            order[size], size, node = node, size + 1, following[node]
    return order


def agglomerate(
    nodes: int, left: np.ndarray, right: np.ndarray, scores: np.ndarray, floor: float
) -> Merges:
    """Every merge above the floor."""
    # A pair can only matter between nodes that better pairs connect.
    above = scores > floor
    group = components(nodes, left[above], right[above])
    inside = np.flatnonzero(group[left] == group[right])
    ends = np.stack([left[inside], right[inside]], axis=1).ravel()
    return Merges(*_chain(nodes, ends, np.repeat(scores[inside], 2).astype(np.float64), floor))


@kernel
def _chain(
    nodes: int, ends: np.ndarray, totals: np.ndarray, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Follow nearest neighbours until two groups prefer each other, and merge those.

    Each group keeps a linked list of half edges; half edge `e` leads to the node `ends[e ^ 1]`.
    """
    head, tail = np.full(nodes, -1, np.int32), np.full(nodes, -1, np.int32)
    following, pairs = np.full(len(ends), -1, np.int32), np.ones(len(ends), np.int32)
    for edge in range(len(ends)):
        node = ends[edge]
        following[edge], head[node] = head[node], edge
        if tail[node] < 0:
            tail[node] = edge
    parent, chain = np.empty(nodes, np.int32), np.empty(nodes + 1, np.int32)
    for node in range(nodes):
        parent[node] = node
    edge_to, finished = np.full(nodes, -1, np.int32), np.zeros(nodes, np.bool_)
    one, other, height = np.empty(nodes, np.int32), np.empty(nodes, np.int32), np.empty(nodes)
    merges = depth = start = 0
    while start < nodes:
        if depth == 0:
            if finished[_root(parent, start)]:
                start += 1
                continue
            chain[0], depth = _root(parent, start), 1
        group = chain[depth - 1]
        edge, last = head[group], -1
        head[group] = -1
        while edge >= 0:  # leave one half edge to each neighbouring group
            neighbour, after = _root(parent, ends[edge ^ 1]), following[edge]
            if neighbour != group and edge_to[neighbour] >= 0:
                totals[edge_to[neighbour]] += totals[edge]
                pairs[edge_to[neighbour]] += pairs[edge]
            elif neighbour != group and not finished[neighbour]:
                edge_to[neighbour], following[edge], head[group] = edge, head[group], edge
                last = edge if last < 0 else last
            edge = after
        tail[group], edge = last, head[group]
        previous = chain[depth - 2] if depth > 1 else -1
        best, best_mean = -1, floor
        while edge >= 0:
            neighbour = _root(parent, ends[edge ^ 1])
            # Going back wins ties and rounding, so the chain never loops.
            mean = totals[edge] / pairs[edge] + 1e-6 * (neighbour == previous)
            if mean > best_mean or (mean == best_mean and 0 <= neighbour < best):
                best, best_mean = neighbour, mean
            edge_to[neighbour], edge = -1, following[edge]
        if best < 0:
            finished[group], depth = True, depth - 1
        elif best == previous:
            one[merges], other[merges], height[merges] = group, best, best_mean
            parent[group], following[tail[group]], head[best] = best, head[best], head[group]
            merges, depth = merges + 1, depth - 2
        else:
            chain[depth], depth = best, depth + 1
    return one[:merges], other[:merges], height[:merges]
