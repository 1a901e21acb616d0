"""What a developer would write in Segue's place: one FastAPI route around implicit's ALS, all in memory.

`python -m benchmarks.peer DATA PORT`
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import uvicorn
from fastapi import FastAPI
from implicit.als import AlternatingLeastSquares
from scipy import sparse


def read_plays(folder):
    """Listener ids, song ids and the matrix of counts, from a folder that has songs.parquet and plays.tsv."""
    songs = pl.read_parquet(folder / "songs.parquet", columns=["id"])["id"]
    plays = pl.read_csv(
        folder / "plays.tsv", separator="\t", has_header=False, new_columns=["user", "song", "n"]
    )
    users = plays["user"].unique(maintain_order=True)
    places = [
        plays[name].cast(pl.Enum(ids)).to_physical().cast(pl.Int32)
        for name, ids in (("user", users), ("song", songs))
    ]
    counts = sparse.csr_matrix((plays["n"].to_numpy().astype(np.float32), places), (len(users), len(songs)))
    return users.to_list(), songs.to_list(), counts


def create_app(folder):
    users, songs, counts = read_plays(folder)
    rows = {user: row for row, user in enumerate(users)}
    # A request costs the same however long the model was trained.
    model = AlternatingLeastSquares(factors=64, iterations=1, num_threads=1, random_state=0)
    model.fit(counts, show_progress=False)
    app = FastAPI()

    @app.get("/users/{user}/recommendations")
    async def recommend(user: str, n: int = 20):
        found, scores = model.recommend(rows[user], counts[rows[user]], N=n)
        return {
            "items": [
                {"id": songs[song], "score": score}
                for song, score in zip(found, scores.tolist(), strict=True)
            ]
        }

    return app


if __name__ == "__main__":
    uvicorn.run(create_app(Path(sys.argv[1])), port=int(sys.argv[2]), access_log=False, log_level="warning")
