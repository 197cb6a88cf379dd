"""Prints the counts of a JUnit file, which must agree with its cases, and its failures."""

import sys
from xml.etree import ElementTree

(suite,) = ElementTree.parse(sys.argv[1]).getroot()
counts = [len(suite.findall(f".//{tag}")) for tag in ("testcase", "failure", "skipped")]
assert counts == [int(suite.attrib[name]) for name in ("tests", "failures", "skipped")]
print("{} tests, {} failures, {} skipped".format(*counts))
for case in suite:
    for failure in case.findall("failure"):
        print(case.get("classname"), case.get("name"), "failure", failure.get("message"))
