"""Install the course from this folder if need be, then run `companion lab`, or the command that you give."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path


def main() -> int:
    stick, environment = Path(__file__).resolve().parent, Path("companion-env").resolve()
    wanted, running = (stick / "python-version.txt").read_text("utf-8"), "{}.{}".format(*sys.version_info)
    if wanted != running:
        sys.exit(f"This folder was made for Python {wanted}, and this is Python {running}.")
    programs, done = environment / ("Scripts" if os.name == "nt" else "bin"), environment / "installed"
    python = str(programs / "python")
    if not done.exists():
        print("Installing. This takes a few minutes, once.", flush=True)
        venv.create(environment, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--no-index", "--no-compile", "--find-links"]
        subprocess.run([*install, str(stick / "wheels"), "companion[frameworks]"], check=True)
        ask = "import sys; from companion.paths import home; sys.stdout.buffer.write(bytes(home()))"
        home = Path(os.fsdecode(subprocess.check_output([python, "-c", ask])))
        for model in stick.glob("model/*"):
            if not (home / model.name).exists():  # it takes its name only once it is whole
                shutil.copytree(model, home / "copying", dirs_exist_ok=True, copy_function=shutil.copyfile)
                (home / "copying").rename(home / model.name)
        done.touch()
    return subprocess.call([str(programs / "companion"), *(sys.argv[1:] or ["lab"])])


if __name__ == "__main__":
    sys.exit(main())
