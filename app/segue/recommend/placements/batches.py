"""Many lists in one call."""

from collections.abc import Sequence

import numpy as np
from more_itertools import sliced

from segue.core.errors import Problem
from segue.db.transactions import reading
from segue.engine.inputs import NO_SONGS
from segue.http.callers import Caller
from segue.recommend.lists.current import current
from segue.recommend.lists.draws import Answer, Draw
from segue.recommend.lists.listener_plays import read_listener
from segue.recommend.lists.privacy import for_listener
from segue.recommend.lists.schemas import ListRequest

# Other requests get their turn in between.
LISTS_PER_TURN = 20


def draw_batch(requests: Sequence[ListRequest], caller: Caller, *, distinct: bool) -> list[Answer]:
    """Each as `lists.service.recommend` would draw it."""
    requests = [for_listener(request, caller.user_key) for request in requests]
    answers: list[Answer] = []
    # By key, since rows change with the snapshot.
    taken = np.empty(0, np.int64)
    for some in sliced(requests, LISTS_PER_TURN):
        with current.lock, reading() as db:
            for request in some:
                listener = read_listener(db, request.user or caller.user)
                if request.user is None:
                    listener = listener._replace(history=listener.history[:, :0])
                index = current.level_with(db, listener)
                draw = Draw(db, index, request.user, listener, request, caller.user_key)
                leave_out = index.listing.known_rows(taken) if len(taken) else NO_SONGS
                try:
                    answers.append(
                        draw.serve(cursor=request.cursor, candidates=request.candidates, leave_out=leave_out)
                    )
                except Problem as problem:
                    raise type(problem)(f"requests.{len(answers)}: {problem}") from problem
                if distinct:
                    taken = np.append(taken, index.listing.facts.keys[draw.rows])
    return answers
