"""Build the course as a static site with MkDocs: `uv run --group site python -m scripts.site [FOLDER]`.

It opens from a file, with no server and no network.
"""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path

from mkdocs.commands.build import build
from mkdocs.config import load_config

from companion.paths import ROOT
from companion.views.text import escape
from scripts import lessons

_STYLE = """
.md-grid { max-width: 80rem }
.output { margin: -.5em 0 1.5em; font-size: .9em; overflow-x: auto }
.output pre { white-space: pre-wrap }
"""
_MARK = "built-by-scripts-site"


def _output(output: dict) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        shown = f'<img src="data:image/png;base64,{data["image/png"].strip()}" alt="{escape(data["text/plain"])}">'
    else:
        shown = data.get("text/html") or f"<pre>{escape((output.get('text') or data['text/plain']).rstrip())}</pre>"
    return f'<div class="output">{shown}</div>'


def _as_markdown(lesson: Path) -> str:
    blocks = []
    for cell in lessons.read(lesson).cells:
        if cell.cell_type == "markdown":
            blocks.append(cell.source)
        else:
            blocks += [f"````python\n{cell.source}\n````", *map(_output, cell.outputs)]
    return "\n\n".join(blocks)


def build_site(target: Path) -> None:
    if target.exists() and any(target.iterdir()) and not (target / _MARK).exists():
        raise SystemExit(f"{target} holds other files, and MkDocs would delete them. Choose a new folder.")
    listed = re.findall(r"^\| \[.+?\]\((\S+\.md)\)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    manual = list(dict.fromkeys(listed))  # in the order of the README's table
    pages = {name: (ROOT / name).read_text("utf-8") for name in ["README.md", *manual]}
    course = {f"notebooks/{lesson.stem}.md": _as_markdown(lesson) for lesson in lessons.LESSONS}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        shutil.copytree(ROOT / "docs", source / "docs")
        for name, text in (pages | course | {"style.css": _STYLE, _MARK: ""}).items():
            (source / name).parent.mkdir(exist_ok=True)
            (source / name).write_text(re.sub(r"(\]\([\w./]+)\.ipynb", r"\1.md", text), encoding="utf-8")
        schemes = [("light", "default"), ("dark", "slate")]
        palette = [{"media": f"(prefers-color-scheme: {theme})", "scheme": scheme} for theme, scheme in schemes]
        settings = {
            "site_name": "Build, guard and debug an agent",
            "docs_dir": str(source),
            "site_dir": str(target.resolve()),
            "use_directory_urls": False,
            "theme": {"name": "material", "font": False, "palette": palette, "features": ["navigation.footer"]},
            "plugins": [],  # search needs a server
            "extra_css": ["style.css"],
            "markdown_extensions": ["pymdownx.superfences"],
            "nav": ["README.md", {"Lessons": list(course)}, {"Manual": manual}],
            "strict": True,  # a broken link fails the build
        }
        (file := Path(folder, "mkdocs.yml")).write_text(json.dumps(settings), encoding="utf-8")
        build(load_config(str(file)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("site"))
    build_site(target := parser.parse_args().folder)
    print(f"Open {target / 'index.html'}")
