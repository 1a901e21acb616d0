"""Lists that page by cursor."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel
from sqlalchemy import Column, Connection, Select

from segue.db.tables import Record

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None


@dataclass
class PageRequest:
    n: int
    cursor: int | None

    def read(
        self, db: Connection, query: Select[*tuple[Any, ...]], key: Column[int], *, newest_first: bool = False
    ) -> tuple[list[Record], str | None]:
        """One page of a query that selects `key`, and the cursor of the next."""
        if self.cursor is not None:
            query = query.where(key < self.cursor if newest_first else key > self.cursor)
        rows = list(db.execute(query.order_by(key.desc() if newest_first else key).limit(self.n + 1)))
        return rows[: self.n], str(rows[self.n - 1]._mapping[key]) if len(rows) > self.n else None


async def _page_request(
    n: Annotated[int, Query(ge=1, le=5000, description="Items a page.")] = 500,
    cursor: Annotated[
        str | None, Query(pattern=r"^[0-9]{1,18}$", description="The last page's `next_cursor`.")
    ] = None,
) -> PageRequest:
    return PageRequest(n, None if cursor is None else int(cursor))


Paging = Annotated[PageRequest, Depends(_page_request)]
