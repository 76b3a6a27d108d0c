"""Opens a page in headless Chromium: browser.py AXE PAGE CHECK...

Whatever the checks, the page must load nothing else, and break no rule of its own policy.
"""

import re
import statistics
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

AXE, FILE, *CHECKS = sys.argv[1:]
ADDRESS = Path(FILE).as_uri()
PATIENCE_MS = 120_000


def shown(page: Page) -> list[str]:
    cards = page.locator("[data-severity]")
    return cards.evaluate_all("all => all.filter(it => it.checkVisibility()).map(it => it.id)")


def unfold(page: Page) -> None:
    page.locator("details").evaluate_all("all => all.forEach(it => { it.open = true })")


def sound(page: Page) -> None:
    """Accessible in both themes, and no wider than a phone."""
    unfold(page)
    page.evaluate(Path(AXE).read_text())
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        faults = page.evaluate("axe.run({preload: false})")["violations"]
        assert not faults, [(it["id"], it["nodes"][0]["html"], it["nodes"][0]["failureSummary"]) for it in faults]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def filters(page: Page) -> None:
    assert shown(page) == ["F1", "F2"]
    page.get_by_label("P3").check()
    assert shown(page) == ["F2"]
    expect(page.get_by_role("heading", name=re.compile("^Blocking"))).to_be_hidden()
    page.get_by_label("P2").check()
    assert shown(page) == ["F2", "F3"]
    page.get_by_label("discarded").check()
    assert shown(page) == ["F3"]
    expect(page.locator("output")).to_have_text("1 of 3")
    expect(page.get_by_text("the quote is not in")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_label("File").select_option("cart.py")
    assert shown(page) == ["F2"]
    page.keyboard.press("Escape")
    assert shown(page) == ["F1", "F2"]


def keyboard(page: Page) -> None:
    page.reload()
    for key in ("j", "j", "Enter", "k", "Space"):
        page.keyboard.press(key)
    assert page.locator(".card[open]").evaluate_all("all => all.map(it => it.id)") == ["F2"]
    page.keyboard.type("/TAX is")
    assert shown(page) == ["F3"]
    for key in ("Escape", "Shift+Tab", "Shift+Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator(":checked:focus")).to_have_attribute("name", "standing")
    page.keyboard.press("Escape")
    page.goto(f"{ADDRESS}#F3")
    expect(page.locator("#F3 .fields")).to_be_visible()


def proof(page: Page) -> None:
    expect(page.locator("#F1 .removed").first).to_contain_text("if total >= 50:")
    expect(page.locator("#F1 .added.cited")).to_contain_text("if total > 50:")
    base, head = (page.locator("#F1 .output", has_text=it) for it in ("before the change passes", "after the change fails"))
    expect(head.locator("mark").last).to_have_text("fifty pays")
    left, right = base.bounding_box(), head.bounding_box()
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    expect(page.locator("#F1 .turn")).to_contain_text("critic agrees")


def scriptless(page: Page) -> None:
    page = page.context.browser.new_page(java_script_enabled=False)
    page.goto(ADDRESS)
    expect(page.locator("h1")).to_contain_text("NOT READY")
    expect(page.locator("form")).to_be_hidden()
    reason = page.get_by_text("the quote is not in")
    expect(reason).to_be_hidden()
    page.get_by_text("Set aside").click()
    expect(reason).to_be_visible()


def printed(page: Page) -> None:
    page.reload()
    page.emulate_media(media="print", color_scheme="dark")
    assert page.locator("dd").evaluate_all("all => all.every(it => it.checkVisibility())")
    expect(page.locator("form")).to_be_hidden()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    page.emulate_media(media="screen")


def criteria(page: Page) -> None:
    expect(page.locator("h1")).to_contain_text("REQUEST CHANGES")
    unmet = page.locator(".card", has_text="not met")
    expect(unmet).to_contain_text("has 10 data rows; expected 12")


def debate(page: Page) -> None:
    expect(page.locator("h1")).to_contain_text("CONDITIONAL")
    expect(page.locator("#F1")).to_contain_text("if total > 50:")
    expect(page.locator("#M1")).to_contain_text("ADVOCATE-1 position")
    page.locator(".turn", has_text="QUESTIONER probe").first.get_by_role("link").click()
    expect(page.locator(":target")).to_have_id("M1")


def inert(page: Page) -> None:
    unfold(page)
    assert "<img src=x onerror=alert(1)>" in page.locator("main").text_content()
    assert page.locator("script").count() == page.locator("style").count() == 1
    assert page.locator("img, svg, iframe, [onerror], [onfocus], a:not([href^='#'])").count() == 0


def guarded(page: Page) -> None:
    """If escaping failed, the policy would still let nothing run or style."""
    page = page.context.browser.new_page()
    attack = "<script>document.title = 'ran'</script><style>main { display: none }</style>"
    page.set_content(Path(FILE).read_text().replace("<main>", f"<main>{attack}"))
    assert page.title() != "ran"
    expect(page.locator("main")).to_be_visible()


def thousand(page: Page) -> None:
    assert len(shown(page)) == 1000
    page.locator(".index a").last.click()
    expect(page.locator(":target .fields")).to_be_visible()
    page.locator("[value=P2]").check()
    assert len(shown(page)) == 250


def timed(page: Page) -> None:
    """Prints the main thread's median processor time from each action to the next frame."""
    actions = {
        "open": "",
        "filter": "form.querySelector('[value=P2]').click()",
        "unfilter": "form.querySelector('[value=P2]').click()",
        "search": "form.words.value = 'fee 99'; form.dispatchEvent(new Event('input'))",
        "clear": "form.words.value = ''; form.dispatchEvent(new Event('input'))",
        "unfold": "form.unfold.click()",
    }
    times = {name: [] for name in actions}
    for _ in range(5):
        fresh = page.context.new_page()
        session = page.context.new_cdp_session(fresh)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        fresh.goto(ADDRESS)
        before = 0
        for name, action in actions.items():
            fresh.evaluate(f"() => {{ const form = document.forms[0]; {action} }}")
            fresh.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = session.send("Performance.getMetrics")["metrics"]
            spent = next(it["value"] for it in metrics if it["name"] == "TaskDuration")
            times[name].append(spent - before)
            before = spent
        fresh.close()
    print({name: f"{statistics.median(it) * 1000:.0f} ms" for name, it in times.items()})


with sync_playwright() as playwright:
    expect.set_options(timeout=PATIENCE_MS)
    browser = playwright.chromium.launch(executable_path="/usr/bin/chromium", timeout=PATIENCE_MS)
    tab = browser.new_context(offline=True).new_page()
    tab.set_default_timeout(PATIENCE_MS)
    troubles = []
    tab.on("request", lambda it: it.url == ADDRESS or troubles.append(it.url))
    tab.on("console", lambda it: troubles.append(it.text))
    tab.on("pageerror", lambda it: troubles.append(it.message))
    tab.on("dialog", lambda it: (troubles.append(it.message), it.dismiss()))
    tab.goto(ADDRESS)
    for check in CHECKS:
        globals()[check](tab)
    assert not troubles, troubles
