"""The axe check, in light and dark."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    # Parsing axe costs as much as running it, so it is loaded once for both colour schemes.
    page.evaluate(Axe().axe_script)
    for scheme, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
        page.emulate_media(color_scheme=scheme)
        violations = page.evaluate(
            "async options => (await axe.run(options)).violations",
            {"resultTypes": ["violations"], **rules},
        )
        assert not violations, f"{page.url}, {scheme}: {violations}"
