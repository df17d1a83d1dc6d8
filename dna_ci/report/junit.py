"""JUnit XML, for the test tab of a CI system."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dna_ci.comparison.exit_code import gate_blocks, standing
from dna_ci.comparison.report import CaseReport, Report
from dna_ci.report import sentences
from dna_ci.report.annotations import general_alerts
from dna_ci.report.plain import inert
from dna_ci.report.tally import Tally, shares_scope_names
from dna_ci.report.text import clip, plain

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_LONGEST_REPLY = 2000


def render(report: Report) -> str:
    root = Element("testsuites", name="dna-ci")
    seen: Counter[tuple[str, str]] = Counter()
    repeated = shares_scope_names(report)
    for suite in report.deciding:
        group = f"{suite.base_dir}/" * repeated + f"{suite.scope}.{suite.suite}"
        group = sentences.labelled(group, suite.tenant)
        _add_suite(root, [_case(report, group, case) for case in suite.cases], seen)
    _add_suite(root, _other_tests(report), seen)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_suite(root: Element, tests: Sequence[Element], seen: Counter[tuple[str, str]]) -> None:
    if not tests:
        return
    suite = SubElement(root, "testsuite", name=tests[0].attrib["classname"])
    for test in tests:
        # GitLab drops a test whose name it has seen.
        group, name = key = test.attrib["classname"], test.attrib["name"]
        while (group, test.attrib["name"]) in seen:
            seen[key] += 1
            test.set("name", f"{name} ({seen[key]})")
        seen[group, test.attrib["name"]] += 1
        suite.append(test)
    _count(suite)


def _count(parent: Element) -> None:
    tags = Counter(element.tag for element in parent.iter())
    for attribute, tag in {"tests": "testcase", **_COUNTED}.items():
        parent.set(attribute, str(tags[tag]))


def _test(group: str, name: str, path: str = "", line: int = 1) -> Element:
    place = {"file": inert(path), "line": str(line)} if path else {}
    return Element("testcase", {"classname": inert(group), "name": inert(name), **place})


def _outcome(test: Element, tag: str, kind: str, message: str) -> Element:
    text = inert(message)
    SubElement(test, tag, type=inert(kind), message=text.partition("\n")[0]).text = text
    return test


def _case(report: Report, group: str, case: CaseReport) -> Element:
    test = _test(group, case.case, case.path, case.line)
    kind = standing(case)
    if kind == "fine" and case.status != "passed":
        SubElement(test, "skipped", message="dropped" if case.change == "removed" else case.status)
    elif kind != "fine":
        tag = "error" if case.status == "error" else "failure"
        _outcome(test, tag, kind, plain(sentences.case_summary(report, case)))
    if case.output:
        SubElement(test, "system-out").text = inert(clip(case.output, _LONGEST_REPLY))
    return test


def _other_tests(report: Report) -> list[Element]:
    """Whatever else blocks as failed tests, so that a red job never shows only passes."""
    tests = [
        _outcome(_test("dna-ci", a.title, a.path, a.line), "failure", a.title, plain(a.text))
        for a in general_alerts(Tally(report))
        if a.blocking
    ]
    tests += [
        _test("dna-ci", f"Gate: {sentences.gate_name(g)}", g.path, g.line)
        for g in report.gates
        if g.passed or (g.passed is False and not gate_blocks(report, g))
    ]
    # Some systems take a file with no tests for a broken one.
    if not tests and not any(suite.cases for suite in report.deciding):
        tests.append(_test("dna-ci", "validation"))
    return tests
