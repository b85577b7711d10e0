#!/usr/bin/env python3
"""Put saved results into docs/performance.md, and their chart into docs/performance.svg.

A section's table replaces what stands between the lines <!-- bench NAME --> and <!-- end -->.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from chart import chart

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
Row = dict[str, Any]
# By the section's name: its "caption", "machine" and "rows".
Results = dict[str, dict[str, Any]]


def errors(rows: dict[str, Row]) -> list[str]:
    return [f"{name}, {title}: {row[title]}" for name, row in rows.items() for title in row if title.endswith("error")]


def markdown(section: dict[str, Any]) -> str:
    """The caption, a table of the rows, and their errors. Their details are for the JSON file alone."""

    def cell(value: object) -> str:
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    rows = section["rows"]
    keys = dict.fromkeys(key for row in rows.values() for key in row)
    titles = [key for key in keys if key != "details" and not key.endswith("error")]
    lines = [["", *titles], ["---"] + ["--:"] * len(titles)]
    lines += [[name, *(cell(row.get(title, "")) for title in titles)] for name, row in rows.items()]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines) if titles else ""
    failures = "".join(f"\n```\n{error}\n```\n" for error in errors(rows))
    return f"{section['caption']}\nMeasured on {section['machine']}.\n\n{table}{failures}"


def write_chart(results: Results, path: Path) -> None:
    if "networks" in results:
        path.write_text(chart(results["networks"]["rows"], results["networks"]["machine"]))


def save(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    (folder / "results.md").write_text("\n".join(f"## {name}\n\n{markdown(part)}" for name, part in results.items()))
    write_chart(results, folder / "performance.svg")


def publish(results: Results, page: Path = PAGE) -> None:
    def replace(found: re.Match[str]) -> str:
        return f"<!-- bench {found[1]} -->\n{markdown(results[found[1]])}\n" if found[1] in results else found[0]

    page.write_text(re.sub(r"<!-- bench (\w+) -->\n.*?(?=<!-- end -->)", replace, page.read_text(), flags=re.DOTALL))
    write_chart(results, page.with_suffix(".svg"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="results.json", help="of a section in several, the last")
    publish({name: part for file in parser.parse_args().files for name, part in json.loads(file.read_text()).items()})
