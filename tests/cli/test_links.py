# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's links lead somewhere, and the README's lead to every page."""
import re
import unittest

from lib.reader import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def links(page):
    """Each as its file, and its anchor or an empty string"""
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor
            in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())]


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


class Links(unittest.TestCase):
    def test_each_has_its_target(self):
        self.assertEqual([(page.name, path.name, anchor) for page in PAGES
                          for path, anchor in links(page)
                          if not path.exists() or anchor and anchor not in anchors(path)], [])

    def test_the_index_is_whole(self):
        self.assertEqual(set(PAGES[1:]) - {path for path, _ in links(PAGES[0])}, set())
