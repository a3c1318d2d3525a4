"""Bar charts of medians, with the range of the runs."""

import statistics

import matplotlib
from matplotlib.figure import Figure

from hack.bench.figures import number

COLOURS = ("#2563eb", "#9ca3af", "#f59e0b")


def draw(path, title, results, measures):
    """`results` is {workers: {series: [the measures of each run]}}. Each measure gets a panel."""
    figure = Figure(figsize=(4.2 * len(measures), 3.2), layout="constrained")
    figure.suptitle(title)
    for panel, measure in zip(figure.subplots(ncols=len(measures)), measures, strict=True):
        _bars(panel, results, measure)
        panel.set_title(measure, fontsize="medium")
        panel.set_xticks(range(len(results)), [f"{size} workers" for size in results])
        panel.spines[["top", "right"]].set_visible(False)
        panel.margins(y=0.15)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "multidispatch"}):
        figure.savefig(path, metadata={"Date": None})


def _bars(panel, results, measure):
    names = list(next(iter(results.values())))
    width = 0.8 / len(names)
    for position, name in enumerate(names):
        values = [[run[measure] for run in series[name]] for series in results.values()]
        medians = list(map(statistics.median, values))
        below, above = (
            [abs(end(runs) - median) for runs, median in zip(values, medians, strict=True)]
            for end in (min, max)
        )
        places = [group - 0.4 + width * (position + 0.5) for group in range(len(results))]
        bars = panel.bar(places, medians, width, yerr=(below, above), label=name, color=COLOURS[position])
        panel.bar_label(bars, list(map(number, medians)), padding=2)
