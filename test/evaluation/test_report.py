import os
import shutil

import pytest

from drivor_ros.evaluation.run import evaluate
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.pipeline.configuration import load_settings

OFFLINE = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --host-resolver-rules=MAP * ~NOTFOUND"
)


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("it needs a browser: sudo apt install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = " --no-sandbox" * (os.geteuid() == 0)
    for flag in f" {OFFLINE}{as_root} --user-data-dir={tmp_path}/profile".split(" --")[1:]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def test_a_slider_shows_what_eval_gives_for_those_weights(browser, sim_bags, tmp_path):
    from selenium.webdriver import Keys

    # The sliders know nothing of steadiness, nor of the map's speed limit.
    settings = load_settings(checkpoint="demo", steadiness=0, **{"rules.enforce": False})
    moved = settings.updated({"weights.progress": 0, "weights.collision": 20})
    before = evaluate(sim_bags, tmp_path / "before", settings, Window())["planner"]
    after = evaluate(sim_bags, tmp_path / "after", moved, Window())["planner"]
    assert abs(before["ade"] - after["ade"]) > 0.01

    def check(column, expected):
        for name in ("ade", "fde", "speed", "pdms", "collision", "ttc", "progress"):
            shown = browser.find_element("id", f"{column}-{name}").text
            assert float(shown) == pytest.approx(expected[name], abs=0.00051)

    browser.get((tmp_path / "before/report.html").as_uri())
    check("now", before)
    browser.find_element("name", "progress").send_keys(Keys.HOME)
    browser.find_element("name", "collision").send_keys(Keys.END)
    check("now", after)
    check("before", before)
    assert browser.find_elements("css selector", "figure img")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not browser.get_log("browser")
