"""An evaluation as one page that needs no network and no script. It wears the audit's style."""

from diagnose.audit.templates import asset, render
from labs.evaluation.figures import dollars
from labs.evaluation.report import LEGEND, Report


def page(report: Report) -> str:
    dearest = max((cell.figures.p95_cost_usd or 0 for cell in report.cells), default=0)
    return render(
        asset("labs.evaluation", "page.html"),
        asset("labs.evaluation", "page.css"),
        report=report,
        legend=LEGEND,
        dearest=dearest or 1,
        top=dollars(dearest or None),
    )
