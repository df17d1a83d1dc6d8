"""Whatever a Report's strings hold, each format shows them as text and nothing more."""

import re
import unicodedata
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
import pytest

from dna_ci.comparison.exit_code import exit_code
from dna_ci.report import annotations, html, junit, markdown, terminal
from dna_ci.report.headline import headline
from tests.support.reports import ATTACKS, LINKS, REPOSITORY, hostile

REPORTS = [hostile(seed) for seed in (*range(150), 220, 776)]
COMMENT_TAGS = {"h3", "p", "ul", "li", "strong", "code", "pre", "a", "sub", "details", "summary"}
TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
BIDI = set("\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


class Parsed(HTMLParser):
    """Fails on a tag that is closed out of turn."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.open, self.outside_code, self.text = [], [], "", ""
        self.feed(text)
        self.close()
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag not in ("meta", "input"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if "code" in self.open else data

    def handle_comment(self, data):
        raise AssertionError(data)


def as_github_shows(text):
    unsafe = cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE
    return Parsed(cmarkgfm.github_flavored_markdown_to_html(text, options=unsafe))


def assert_no_hidden_characters(text):
    hidden = {c for c in set(text) if unicodedata.category(c) in ("Cc", "Cs", "Zl") or c in BIDI}
    assert hidden <= {"\n", "\t"}


def test_a_comment_has_no_markup_mention_or_link_but_ours():
    for report in REPORTS:
        text = markdown.render(report, LINKS, budget=60_000)
        shown = as_github_shows(text)
        assert_no_hidden_characters(text)
        assert {tag for tag, _ in shown.tags} <= COMMENT_TAGS | TABLE_TAGS
        assert [tag for tag, _ in shown.tags].count("h3") == 1
        for address in (attrs["href"] for tag, attrs in shown.tags if tag == "a"):
            assert address.startswith(REPOSITORY + "/") and "/../" not in address
        # A backtick or a pipe that is left over shows a broken span, fence or table.
        assert not re.search(r"[@#`|<\\]|GH-|evil|deadbeef|:tada|\$x", shown.outside_code)
        assert not re.search(r"(?m)^/", text)
        assert "reproduce:" in shown.outside_code


@pytest.mark.parametrize("budget", [3000, 5000, 9000])
def test_a_cut_comment_is_still_whole(budget):
    for report in REPORTS[:40]:
        text = markdown.render(report, LINKS, budget=budget)
        assert len(text.encode()) <= budget
        assert "`" not in as_github_shows(text).outside_code


def test_a_code_span_shows_its_text_unchanged():
    for text in ("a|b", "`x`", "a``b", " x ", "<b>&amp;", "\\", "@victim"):
        assert as_github_shows(markdown.code(text)).text == text + "\n"
    for text in ("", *ATTACKS):
        assert [tag for tag, _ in as_github_shows(markdown.code(text)).tags] == ["p", "code"]


@pytest.mark.parametrize("colour", [False, True])
def test_a_log_holds_no_workflow_command(colour):
    for report in REPORTS:
        text = (
            terminal.render(report, colour=colour)
            + terminal.render_diagnostics(report.diagnostics, colour=colour)
            + terminal.render_prompts(report, colour=colour)
            + terminal.render_gates(report.gates, colour=colour)
        )
        assert "##[" not in text and not re.search(r"(?m)^\s*::", text)
        assert_no_hidden_characters(re.sub(r"\x1b\[\d+m", "", text) if colour else text)


def test_the_headline_is_one_line_that_agrees_with_the_exit_code():
    words = {
        0: ("passed", "nothing blocks"),
        1: "blocked by ",
        2: "invalid: ",
        3: "undecided: ",
        23: "blocked by ",
    }
    for report in REPORTS:
        line = headline(report)
        assert "\n" not in line
        said = headline(report._replace(only_cases=("a",) * bool(report.only_cases)))
        assert said.partition(": ")[2].startswith(words[exit_code(report)])
        assert not re.search(r": blocked by (?!\d)", line)


def test_each_annotation_is_one_command_with_our_properties_only():
    form = r"::(error|warning|notice) (file=[^,:\n]+,line=[1-9]\d*,)?title=[^,:\n]*::[^\n]*"
    for report in REPORTS:
        for line in annotations.render(report):
            assert re.fullmatch(form, line) and "##[" not in line
            assert not re.search(r"%(?!25|0A|0D|3A|2C)", line)
            assert_no_hidden_characters(line)


def test_junit_is_valid_xml_with_unique_names_and_a_failure_whenever_the_run_is_blocked():
    for report in REPORTS:
        root = ElementTree.fromstring(junit.render(report).encode())
        tests = [(test.get("classname"), test.get("name")) for test in root.iter("testcase")]
        assert len(set(tests)) == len(tests) == int(root.get("tests")) > 0
        if exit_code(report):
            assert int(root.get("failures")) + int(root.get("errors")) > 0


def test_the_page_holds_no_element_or_attribute_but_ours():
    frame = {"html", "head", "meta", "title", "style", "body", "main", "header", "nav", "script"}
    parts = {
        "h1",
        "h2",
        "h4",
        "ol",
        "button",
        "div",
        "span",
        "input",
        "select",
        "option",
        "output",
        "meter",
        "del",
        "ins",
    }
    for report in REPORTS:
        text = html.render(report)
        shown = Parsed(text)
        assert_no_hidden_characters(text)
        assert {tag for tag, _ in shown.tags} <= COMMENT_TAGS | TABLE_TAGS | frame | parts
        assert [tag for tag, _ in shown.tags].count("script") <= 1
        for _, attrs in shown.tags:
            assert attrs.get("href", "#").startswith("#") and not {"src", "onerror"} & set(attrs)
