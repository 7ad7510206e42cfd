"""The report, in a real browser."""

import json
import os
import shutil

import pytest

from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.report.glossary import FIGURES
from drivor_ros.evaluation.run import evaluate, evaluate_again
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.pipeline.configuration import load_settings
from support.drives import crash_bag

webdriver = pytest.importorskip("selenium.webdriver")
OFFLINE = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --host-resolver-rules=MAP * ~NOTFOUND"
)
SLIDER_FIGURES = "ade", "fde", "speed", "pdms", "collision", "ttc", "progress", "comfort"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("it needs a browser: sudo apt install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = f" {OFFLINE} --user-data-dir={tmp_path_factory.mktemp('profile')}".split(" --")[1:]
    for flag in [*flags, "no-sandbox"] if os.geteuid() == 0 else flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, folder, width=1200):
        self.browser = browser
        browser.get("about:blank")
        browser.set_window_size(width, 900)
        browser.get((folder / "report.html").as_uri())

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def wait_for(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, 10, 0.05).until(lambda _: condition())

    def check_figures(self, column, expected):
        for name in SLIDER_FIGURES:
            assert float(self[f"#{column}-{name}"].text) == pytest.approx(
                expected[name], abs=0.00051
            )


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not chromium.get_log("browser")


@pytest.fixture(scope="module")
def run(sim_bags, tmp_path_factory):
    """With the rules and steadiness."""
    out = tmp_path_factory.mktemp("run")
    settings = load_settings(checkpoint="demo", steadiness=4, **{"objects.topic": "objects"})
    evaluate(sim_bags[:2], out, settings, Window())
    return Run(out)


def summary_of(run):
    return json.loads((run.folder / "summary.json").read_text())


def test_the_sliders_show_what_eval_gives_under_that_label_and_survive_back(browser, run, tmp_path):
    page = Page(browser, run.folder)
    page.check_figures("now", summary_of(run)["network"])
    page["[name=progress]"].send_keys(webdriver.Keys.HOME)
    page["[name=collision]"].send_keys(webdriver.Keys.END)
    (tmp_path / "weights.yaml").write_text(page["#yaml"].get_property("textContent"))
    weights = load_settings(tmp_path / "weights.yaml").weights
    assert weights.values() == (20, 1, 1, 5, 0, 2)
    assert page["#commands"].text.splitlines()[-1] == "ros2 param set /drivor weights.progress 0.0"
    settings = run.settings.updated({"weights.collision": 20, "weights.progress": 0})
    after = evaluate_again(run, tmp_path / "after", settings)["network"]
    assert abs(after["ade"] - summary_of(run)["network"]["ade"]) > 0.01
    page.check_figures("now", after)

    page.wait_for(lambda: "weights=20" in browser.current_url)
    browser.get("about:blank")
    browser.back()
    assert page["[name=progress]"].get_property("value") == "0"
    page.check_figures("now", after)
    page.check_figures("before", summary_of(run)["network"])


def test_the_timeline_goes_to_any_moment_by_mouse_and_keyboard(browser, run):
    from selenium.webdriver.support.select import Select

    page, records = Page(browser, run.folder), list(run.bags[1].records())
    Select(page["#bag"]).select_by_visible_text(str(run.bags[1].bag.path))
    Select(page["#bag"]).select_by_index(0)
    Select(page["#bag"]).select_by_index(1)
    page["h1"].click()
    page.press(*[webdriver.Keys.RIGHT] * 4, webdriver.Keys.LEFT)
    assert page["#when"].text.startswith("0.60 s from the bag's start")
    assert "Stamp 1000.600000000" in page["#stamp"].text
    assert page["#candidates .lead th"].text == f"{records[3]['selected']}, chosen"
    assert "has the highest total" in page["#reasons"].text
    assert len(browser.find_elements("css selector", "#above .candidate")) == 64
    assert page["#above text"].text == "10 m"
    assert page["#cameras"].get_property("naturalWidth") == 640

    plot = page["#plots .xy2 .nsewdrag, #plots .draglayer .xy2 rect"]
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", plot)
    actions = webdriver.ActionChains(browser)
    actions.move_to_element_with_offset(plot, plot.size["width"] // 4, 0).pause(
        0.2
    ).click().perform()
    page.wait_for(lambda: 2.7 < float(page["#when"].text.split()[0]) < 3.3)
    page["#place"].send_keys(webdriver.Keys.END)
    assert page["#when"].text.startswith("3.80 s")


def test_the_figures_are_the_summarys_and_each_bag_has_its_own(browser, run):
    page, summary = Page(browser, run.folder, width=500), summary_of(run)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    last = summary["bags"][run.bags[1].name]
    assert last["path"] in page["details:last-of-type summary"].text
    for place, figures in ("#figures", summary), ("details:last-of-type", last):
        for name in FIGURES.keys() & figures["network"].keys():
            cell = page[f"{place} [data-figure={name}] [data-agent=network]"]
            assert cell.get_property("textContent") == f"{figures['network'][name]:.3f}"


def test_a_thinned_page_opens_at_its_collision_and_says_what_it_lacks(
    browser, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr("drivor_ros.evaluation.report.timeline.MOST_MOMENTS", 1)
    bag = crash_bag(tmp_path / "<img src=x onerror=alert(1)>")
    evaluate(
        [bag], tmp_path / "out", load_settings(checkpoint=str(tiny), precision="fp32"), Window()
    )
    page = Page(browser, tmp_path / "out")
    assert page["h1"].text == "Its plans would have collided once."
    assert page["#when"].text.endswith(": collision")
    assert "thinned to one frame in 30, and one of every incident" in page["#thinning"].text
    assert page["[data-figure=drivable_area] .lacks"].text == "Needs a map"
    assert bag.name in page["body"].text


def test_thinned_sliders_equal_eval_at_the_rate_that_they_name(browser, run, tmp_path, monkeypatch):
    monkeypatch.setattr("drivor_ros.evaluation.report.sliders.MOST_FRAMES", 12)
    evaluate_again(run, tmp_path / "thinned", run.settings)
    page = Page(browser, tmp_path / "thinned")
    assert "Network alone, at --rate 1.25" in page["body"].text
    bags = [outputs.bag.path for outputs in run.bags]
    page.check_figures(
        "now", evaluate(bags, tmp_path / "rate", run.settings, Window(rate=1.25))["network"]
    )
