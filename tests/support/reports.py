"""Reading a report in a browser."""

import re

from harness import kubetape

SELECTED = '.row[aria-selected="true"]'


def page_of(tape):
    kubetape("report", tape, "-o", tape.with_suffix(".html"), timeout=900)
    return tape.with_suffix(".html")


def rows(browser):
    """The text of those in sight."""
    return browser.texts(".row .text")


def selected(browser):
    return browser.text(f"{SELECTED} .text")


def chart(browser):
    return browser.evaluate("document.getElementById('chart').ariaLabel")


def lanes(browser):
    return browser.texts("#lane option")[1:]


def pattern_of(who, words):
    """What the row of a story line's event must say, which is judged from the line alone."""
    if who in ("shown", "hidden") and " runs on " in words:
        return f"{re.escape(' '.join(words.split()[:2]))} is "
    if words.startswith("deletes "):
        return rf"DELETE \S+/{re.escape(re.split('[ /]', words)[-1])}( |$)"
    if who == "subject" and not words[0].isupper():
        return f"the subject {re.escape(words)}$"
    if who == "subject":
        return re.escape(words.replace("/binding ", "/binding to ")) + "([ ,]|$)"
    if " is created" in words:
        title, _, place = words.partition(" is created")
        return f"{re.escape(title)} is (created|there at the start),?{re.escape(place)}$"
    return re.escape(words.replace("gets other owners", "is changed")) + "(,|$)"


def follow_story(browser):
    """Clicks each line, which must open a row of its own with its words and its time."""
    opened = []
    for number in range(len(browser.texts(".story tr"))):
        line = f".story tr:nth-child({number + 1})"
        time, who, _ = browser.texts(f"{line} td")
        words = browser.text(f"{line} a")
        assert words, f"{browser.text(line)} is no link"
        browser.click(f"{line} a")
        assert re.match(pattern_of(who, words), selected(browser)), (who, words, selected(browser))
        assert browser.text("#detail h2") == selected(browser)
        happened = max(seconds(browser.text(f"{SELECTED} .time")), 0)
        # These are told when they took effect, which a fault may have put off.
        is_later = who == "shown" or "/binding " in words or words.startswith("deletes ")
        assert -0.011 < seconds(time) - happened < (float("inf") if is_later else 0.011), words
        opened.append(browser.evaluate("location.hash"))
    assert opened
    assert len(set(opened)) == len(opened)


def seconds(text):
    """Of "0.25s" or "12m0.25s"."""
    minutes, _, rest = text.removesuffix("s").rpartition("m")
    return 60 * int(minutes or 0) + float(rest)
