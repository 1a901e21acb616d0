"""Show a report as tables, JSON or a plot."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from rich import box
from rich.markup import escape
from rich.table import Table

from segue.admin.evaluation.protocols import Estimate, RankingReport, StudyReport, TimeReport

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Report: TypeAlias = RankingReport | TimeReport | StudyReport

_POOLS = {"kept": "Training songs kept in the pool, as in the study", "removed": "Training songs removed"}


def to_json(report: Report) -> str:
    protocol = "study" if isinstance(report, StudyReport) else "segue"
    return json.dumps({"protocol": protocol} | asdict(report), indent=2)


def to_tables(report: Report) -> list[Table]:
    if isinstance(report, StudyReport):
        return [_study_table(report, pool) for pool in _POOLS]
    return [_ranking_table(report)]


def _ranking_table(report: RankingReport | TimeReport) -> Table:
    headings = report.measures
    table = Table(
        "strategy",
        *headings.values(),
        title=report.title,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    if any(estimate.interval for estimate in report.strategies["hybrid"].values()):
        table.caption = "± is half the 95% bootstrap interval."
    for name, estimates in report.strategies.items():
        table.add_row(
            escape(name),
            *(_show(estimates[measure], 2 if measure == "novelty" else 3) for measure in headings),
        )
    return table


def _show(estimate: Estimate, digits: int) -> str:
    shown = f"{estimate.value:.{digits}f}"
    if estimate.interval is None:
        return shown
    low, high = estimate.interval
    return f"{shown} ±{(high - low) / 2:.{digits}f}"


def _study_table(report: StudyReport, pool: str) -> Table:
    table = Table("strategy", "N", "precision", "recall", "F1", "accuracy", box=box.SIMPLE_HEAD)
    table.title, table.caption = _POOLS[pool], f"Folds averaged: {report.folds}."
    for row in report.rows:
        if row.training_songs == pool:
            table.add_row(row.strategy, str(row.n), *(f"{score:.3f}" for score in row.scores.values()))
    return table


def save_plot(report: Report, path: Path) -> None:
    """Write an image in the format that the path's suffix names. Needs matplotlib."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4), layout="constrained")
    if isinstance(report, StudyReport):
        _draw_study(figure, report)
    else:
        _draw_ranking(figure, report)
    figure.savefig(path, dpi=150)


def _draw_ranking(figure: "Figure", report: RankingReport | TimeReport) -> None:
    headings = report.measures
    [panels] = figure.subplots(1, len(headings), sharey=True, squeeze=False)
    for panel, (measure, heading) in zip(panels, headings.items(), strict=True):
        estimates = [each[measure] for each in report.strategies.values()]
        values = np.array([estimate.value for estimate in estimates])
        ends = np.array([estimate.interval or (estimate.value,) * 2 for estimate in estimates])
        panel.barh(list(report.strategies), values, xerr=np.abs(ends.T - values), capsize=3)
        panel.set_title(heading)
    panels[0].invert_yaxis()


def _draw_study(figure: "Figure", report: StudyReport) -> None:
    panels = figure.subplots(1, len(_POOLS), sharey=True)
    for panel, (pool, title) in zip(panels, _POOLS.items(), strict=True):
        for name in dict.fromkeys(row.strategy for row in report.rows):
            rows = [row for row in report.rows if (row.strategy, row.training_songs) == (name, pool)]
            panel.plot([row.n for row in rows], [row.scores["f1"] for row in rows], "o-", label=name)
            panel.set(title=title, xlabel="N", ylabel="F1", xticks=[row.n for row in rows])
    panels[0].legend()
