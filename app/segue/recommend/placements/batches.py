"""Many lists in one call."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from more_itertools import chunked

from segue.core.errors import Problem
from segue.db.transactions import reading
from segue.engine.inputs import NO_SONGS
from segue.http.callers import Caller
from segue.recommend.lists.current import current
from segue.recommend.lists.draws import Answer, Draw
from segue.recommend.lists.listener_plays import read_listener
from segue.recommend.lists.privacy import for_listener
from segue.recommend.lists.schemas import ListRequest
from segue.recommend.placements.recording import all_or_none

# Other requests get their turn in between.
LISTS_PER_TURN = 20


@all_or_none()
def draw_batch(requests: Sequence[ListRequest], caller: Caller, *, distinct: bool) -> list[Answer]:
    """Each as `lists.service.recommend` would draw it."""
    answers: list[Answer] = []
    # By key, since rows change with the snapshot.
    taken = np.empty(0, np.int64)
    for some in chunked(_users_and_options(requests, caller), LISTS_PER_TURN):
        with current.lock, reading() as db:
            for user, options in some:
                listener = read_listener(db, user or caller.user)
                if user is None:
                    listener = listener._replace(history=listener.history[:, :0])
                index = current.level_with(db, listener)
                draw = Draw(db, index, user, listener, options, caller.user_key)
                leave_out = index.listing.known_rows(taken) if len(taken) else NO_SONGS
                try:
                    answer = draw.serve(
                        cursor=options.cursor, candidates=options.candidates, leave_out=leave_out
                    )
                except Problem as problem:
                    raise type(problem)(f"requests.{len(answers)}: {problem}") from problem
                answers.append(answer)
                if distinct:
                    taken = np.append(taken, index.listing.facts.keys[draw.rows])
    return answers


def _users_and_options(
    requests: Sequence[ListRequest], caller: Caller
) -> Iterator[tuple[str | None, ListRequest]]:
    """Requests that differ only in their listener share their options, whose filters are then read once."""

    def given(request: ListRequest) -> dict[str, object]:
        return {name: getattr(request, name) for name in request.model_fields_set - {"user"}}

    for _, run in groupby(requests, given):
        alike = list(run)
        options = for_listener(alike[0], caller.user_key)
        yield from ((request.user, options) for request in alike)
