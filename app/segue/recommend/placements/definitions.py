"""Placements as each server knows them, and the variant and options that one gives a request."""

import math
import time
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b
from typing import Any, TypeVar

from pydantic import create_model
from sqlalchemy import Connection, select

from segue.core.errors import NotFound
from segue.db.tables import Record
from segue.recommend.lists.schemas import ListOptions, ListRequest, Steering
from segue.recommend.placements.schemas import DEFAULT_VARIANT, SHARE_SLACK, Placement
from segue.recommend.placements.tables import placements

# A server goes by what it has read of a placement for this long, and changing one waits as long.
TRUST_S = 0.5
MERGES_KEPT = 256

Options = TypeVar("Options", bound=ListOptions)


@dataclass
class Known:
    name: str
    stored: Any
    placement: Placement
    # By variant.
    shares: dict[str, float]
    options: dict[str, dict[str, Any]]
    read_at: float = 0
    _merged: dict[tuple[str, int], tuple[ListOptions, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, stored: Any) -> "Known":
        placement = Placement.model_validate(stored)
        shares = {variant.name: variant.share for variant in placement.variants}
        if (rest := 1 - sum(shares.values())) > SHARE_SLACK:
            shares[DEFAULT_VARIANT] = shares.get(DEFAULT_VARIANT, 0) + rest
        common = _given(placement.options)
        own = {variant.name: common | _given(variant.options) for variant in placement.variants}
        return cls(name, stored, placement, shares, {variant: own.get(variant, common) for variant in shares})

    def variant_for(self, listener: str) -> str:
        """By rendezvous hashing, so that a change of shares moves few listeners, and a reordering none."""
        if len(self.shares) == 1:
            return next(iter(self.shares))

        def claim(variant: str) -> float:
            drawn = blake2b(f"{self.name}\n{variant}\n{listener}".encode(), digest_size=6).digest()
            return self.shares[variant] / -math.log((int.from_bytes(drawn) + 0.5) / 2**48)

        return max(self.shares, key=claim)

    def options_for(self, variant: str, asked: Options) -> Options:
        """Options are used again, for a query string and within a batch, so the merge is kept by identity."""
        # Bodies can be large, so only the latest is kept.
        key = variant, 0 if isinstance(asked, ListRequest) else id(asked)
        if (kept := self._merged.get(key)) is None or kept[0] is not asked:
            if len(self._merged) >= MERGES_KEPT:
                self._merged.clear()
            kept = self._merged[key] = asked, _merge(self.options[variant], asked)
        merged: Options = kept[1]
        return merged


_known: dict[str, Known] = {}


def get_placement(db: Connection, name: str) -> Record:
    if (row := db.execute(select(placements).where(placements.c.name == name)).first()) is None:
        raise NotFound(f"There is no placement {name!r}. PUT /placements/{{name}} makes one.")
    return row


def known_placement(db: Connection, name: str) -> Known:
    known, now = _known.get(name), time.monotonic()
    if known is None or now - known.read_at >= TRUST_S:
        stored = get_placement(db, name).definition
        if known is None or known.stored != stored:
            known = _known[name] = Known.of(name, stored)
        known.read_at = now
    return known


def _given(options: ListOptions) -> dict[str, Any]:
    return {name: getattr(options, name) for name in options.model_fields_set}


def _merge(placed: dict[str, Any], asked: Options) -> Options:
    """What the request gives stands, but it cannot lift an exclusion or a required tag: those add up."""
    given, changes = asked.model_fields_set, {}
    for name, value in placed.items():
        if name not in given:
            changes[name] = value
        elif isinstance(value, list) and (name in ("exclude", "tag") or name.startswith("not_")):
            changes[name] = [*value, *getattr(asked, name)]
    if not changes.keys() <= vars(asked).keys():
        asked = _with_steering(type(asked)).model_construct(**_given(asked))
    return asked.model_copy(update=changes) if changes else asked


@cache
def _with_steering(options: type[Options]) -> Any:
    return create_model(f"Steered{options.__name__}", __base__=(options, Steering))
