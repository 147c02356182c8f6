"""Real clicks on Approve and Deny, in JupyterLab, in Chromium. Run with `pytest -m browser`."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest

pytestmark = pytest.mark.browser

CELL = """
from companion import Agent, calls, scripted, tool
from companion.views.approval import ApprovalButtons

@tool(side_effect=True)
def refund(reason: str):
    with open("paid.txt", "a", encoding="utf-8") as log:
        print(reason, file=log)

agent = Agent(scripted(calls(refund, reason={reason!r}), {answer!r}), [refund], repairs=())
ApprovalButtons(agent, agent.run("Refund it."))
"""
MARKUP = "<img src=x onerror=alert(1)> ![x](x)"


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that pauses twice."""
    cells = [
        CELL.format(reason=MARKUP, answer="The first is settled."),
        CELL.format(reason="second", answer="The second is settled.").replace("agent", "other"),
        "print('Run All', 'reached the end')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "pause.ipynb")
    token, own = secrets.token_hex(), tmp_path / "jupyter"
    folders = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"), str(own))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    command = [sys.executable, "-m", "jupyterlab", *options, *offline]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders | {"JUPYTER_TOKEN": token}) as server:
        try:
            while not list(own.glob("jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            port = json.loads(next(own.glob("jpserver-*.json")).read_text(encoding="utf-8"))["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/pause.ipynb?token={token}"
        finally:
            server.terminate()


def test_run_all_does_not_block_a_double_click_pays_once_and_deny_pays_nothing(lab, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Put Chromium on your PATH."
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1200, "height": 1800})
        page.goto(lab, timeout=120_000)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }")
        outputs, paid = page.locator(".jp-OutputArea-output"), tmp_path / "paid.txt"
        expect(outputs.nth(2)).to_contain_text("Run All reached the end")
        expect(outputs.nth(0)).to_contain_text(MARKUP)
        assert not paid.exists()

        outputs.nth(0).get_by_role("button", name="Approve").dblclick()
        expect(outputs.nth(0)).to_contain_text("The first is settled.")
        outputs.nth(1).get_by_role("button", name="Deny").click()
        expect(outputs.nth(1)).to_contain_text("denied: Not run.")
        expect(outputs.nth(1).get_by_role("button", name="Approve")).to_be_disabled()
        expect(outputs.nth(0)).to_contain_text("You approved this call.")
        expect(outputs.nth(1)).to_contain_text("You denied this call.")
        page.screenshot(path=tmp_path / "buttons.png")
        assert outputs.locator("img").count() == 0
        assert paid.read_text(encoding="utf-8") == MARKUP + "\n"
