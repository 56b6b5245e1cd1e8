"""A report's charts: saving them, and their colours."""

import csv
import html
import re
from urllib.request import urlopen
from xml.etree import ElementTree

import pytest

from surefoot.bench.campaign.results import Results
from surefoot.bench.reports.chart import Chart, PushChart
from surefoot.bench.reports.colours import colours_of
from surefoot.recordings.storage import load_recording
from surefoot.rendering.captions import rgb_bytes


@pytest.mark.slow
def test_a_reports_chart_is_saved_as_svg_and_its_data_as_csv(tour):
    links = re.findall(
        r'download="[\w-]+\.(\w+)" href="(data:[^"]*)"', (tour / "report.html").read_text("utf-8")
    )
    saved = {suffix: urlopen(html.unescape(url)).read().decode() for suffix, url in links}
    results, rows = Results(tour), list(csv.DictReader(saved["csv"].splitlines()))
    texts = [element.text for element in ElementTree.fromstring(saved["svg"]).iter()]
    for label in results.labels:
        last = [row for row in rows if row["series"] == label][-1]
        standing = [run.completed for run in results.runs_of(label)]
        assert float(last["share_standing"]) == pytest.approx(
            sum(standing) / len(standing), abs=1e-4
        )
        assert label in texts


def test_a_charts_data_is_what_was_given_and_no_grid_or_formula():
    chart = Chart("Speed", (200, 100), (0, 1), (0, 1))
    chart.x_axis(4)
    chart.band("zone warn", 0, 0.5)
    chart.line("series", [0, 1], [0.25, 7], title="=cmd()")
    chart.dot("ours", 0.5, 0.5)
    assert chart.as_csv() == "series,x,y\n'=cmd(),0,0.25\n'=cmd(),1,7\ndot ours,0.5,0.5\n"

    pushes = PushChart("Pushes", 200, [100, 50])
    pushes.ring("envelope", [100, 50])
    assert pushes.as_csv() == "series,direction_deg,force_n\nenvelope,0,100\nenvelope,180,50\n"


@pytest.mark.slow
def test_a_policy_has_the_colour_of_its_report_even_when_shown_alone(tour):
    page, results = (tour / "report.html").read_text("utf-8"), Results(tour)
    for run in (run for run in results if run.outcome == "fell"):
        (colour,) = colours_of([load_recording(results.folder.recording(run.policy, run.case))])
        assert f'#{bytes(rgb_bytes(colour)).hex()}"></span>{run.policy}<' in page
