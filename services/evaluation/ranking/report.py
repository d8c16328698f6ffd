"""An evaluation as tables and a chart."""

from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from services.common.errors import InvalidError
from services.evaluation.ranking.evaluator import UNTRAINED, Figures

ACCURACY = {"auc": "AUC", "mrr": "MRR", "ndcg@5": "nDCG@5", "ndcg@10": "nDCG@10", "auc_over_hybrid": "AUC − hybrid"}
LISTS = {
    "diversity": "diversity",
    "coverage": "coverage",
    "category_precision": "category precision",
    "category_recall": "category recall",
}
BAR_WIDTH = 40


def print_report(report: Figures) -> None:
    learned = report["learned"]
    accuracy = _table(f"{learned['impressions']:,} lists reordered, ± 95 % intervals", "", *ACCURACY.values())
    lists = _table("Ten articles chosen from all the live ones", "", "recall", "final AUC", *LISTS.values())
    for name, figures in report.items():
        accuracy.add_row(name, *(_with_margin(figures, metric) for metric in ACCURACY))
        served = (_with_margin(figures, metric) for metric in ("served_recall", "final_auc"))
        lists.add_row(name, *served, *(f"{figures[measure]:.3f}" for measure in LISTS))

    steps = report["hybrid"]["alpha_sweep"]
    sweep = _table("hybrid, by popularity's share α", "α", "AUC", "above chance")
    reach = max(*(step["auc"] - 0.5 for step in steps), 0.01)
    for step in steps:
        sweep.add_row(
            f"{step['alpha']:.1f}", _with_margin(step, "auc"), "█" * round(BAR_WIDTH * (step["auc"] - 0.5) / reach)
        )

    training = (
        f"learned was trained on {learned['trained_on']:,} earlier lists; {UNTRAINED} is its fixed starting weights."
        if learned["trained_on"]
        else "There are too few earlier lists to train on, so learned has its fixed starting weights."
    )
    variant, best = max(report["most-read"]["variants"].items(), key=lambda item: item[1])
    bar = f"The best way to count Most read here is by a {variant}, with a recall of {best:.3f}."
    Console(highlight=False).print(lists, bar, training, "", accuracy, sweep, sep="\n")


def draw_sweep(report: Figures, path: Path) -> None:
    from matplotlib.figure import Figure

    steps = report["hybrid"]["alpha_sweep"]
    alphas = [step["alpha"] for step in steps]
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(alphas, [step["auc"] for step in steps], marker="o", label="hybrid, with its 95 % interval")
    axes.fill_between(
        alphas,
        [step["intervals"]["auc"][0] for step in steps],
        [step["intervals"]["auc"][1] for step in steps],
        alpha=0.15,
    )
    for name, style in (("learned", "-"), (UNTRAINED, "--")):
        axes.axhline(report[name]["auc"], color="black", linestyle=style, linewidth=1, label=name)
    axes.set(xlabel="α, popularity's share of the blend", ylabel="AUC")
    axes.legend(frameon=False)
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise InvalidError(f"Cannot write the chart to {path}: {error}") from None


def _table(title: str, *columns: str) -> Table:
    return Table(
        *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )


def _with_margin(figures: dict[str, Any], metric: str) -> str:
    margin = f"{figures['intervals'][metric][1] - figures[metric]:.3f}"
    return f"{figures[metric]:.3f} ±{margin.removeprefix('0')}"
