"""Makes a venv that holds the pinned dependencies: install.py VENV PYTHON_IN_IT.

uv is several times as fast as pip, but reads none of pip's settings. So pip fetches uv, and uv is
told where pip would look. Wherever that fails, pip does all the work. Both check every hash.
"""

import ast
import compileall
import os
import platform
import subprocess
import sys
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote, urlsplit

HERE = Path(__file__).resolve().parent
REQUIREMENTS = HERE.parent / "requirements.txt"
PINNED = ("--quiet", "--require-hashes", "--only-binary=:all:", "--no-deps")
# -I, or a pip.py in the checkout would be run instead.
PIP = ("-I", "-m", "pip", "--disable-pip-version-check")
NO_VENV, NO_PACKAGES = 10, 11  # The exit codes that run.sh explains.


def pip_settings() -> dict[str, str]:
    """What `pip install` would take from its files and variables."""
    listing = subprocess.check_output([sys.executable, *PIP, "config", "list"], text=True)
    found = dict(line.split("=", 1) for line in listing.splitlines())
    return {
        name.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # The last one wins.
        for name, value in found.items()
        if name.startswith(section)
    }


def places(text: str) -> list[str]:
    """The addresses in a setting. pip passes over a missing folder, where uv would stop."""
    found = []
    for place in text.split():
        url = urlsplit(place)
        path = Path(unquote(url.path) if url.scheme == "file" else place).expanduser()
        if url.scheme in ("http", "https"):
            found.append(place)
        elif path.exists():
            found.append(path.resolve().as_uri())
    return found


def uv_environment(pip: dict[str, str]) -> dict[str, str]:
    """pip's settings in uv's words. They are not arguments, since they may hold a password."""
    told = {
        "UV_DEFAULT_INDEX": pip.get("index-url"),
        "UV_INDEX": " ".join(places(pip.get("extra-index-url", ""))),
        "UV_FIND_LINKS": ",".join(places(pip.get("find-links", ""))),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "SSL_CERT_FILE": pip.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE"),
        "SSL_CLIENT_CERT": pip.get("client-cert"),
        **dict.fromkeys(
            ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), pip.get("proxy")
        ),
    }
    # The job's own UV_ variables are for its own project, and one of them turns hashes off.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    return kept | {name: value for name, value in told.items() if value}


def install_with_uv(folder: str, python: str, scratch: str) -> None:
    fetch = [sys.executable, *PIP, "install", *PINNED, "--no-compile", "--target", scratch]
    if platform.libc_ver()[0] == "glibc":
        # An older pip would hold each of uv's thousands of wheels against every platform tag.
        fetch.append(f"--platform=manylinux2014_{platform.machine()}")
    with ThreadPoolExecutor() as pool:
        settings = pool.submit(pip_settings)
        pool.submit(compileall.compile_dir, HERE.parent / "dna_ci", quiet=2)
        subprocess.run([*fetch, "-r", HERE / "uv.txt"], check=True, capture_output=True)
    pip = settings.result()
    venv.create(folder, clear=True, symlinks=os.name != "nt")
    uv = next(Path(scratch).glob("*/uv.exe" if os.name == "nt" else "bin/uv"))
    options = ["--no-config", "--cache-dir=cache", "--system-certs", "--python", python]
    # As pip does, it looks in every index. The hashes make that safe.
    options.append("--index-strategy=unsafe-first-match")
    if pip.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on"):
        options.append("--no-index")
    command = [uv, "pip", "install", *PINNED, *options, "-r", REQUIREMENTS]
    subprocess.run(command, check=True, capture_output=True, cwd=scratch, env=uv_environment(pip))


def install_with_pip(folder: str, python: str) -> int:
    if subprocess.call([sys.executable, "-I", "-m", "venv", "--clear", folder], cwd=HERE):
        return NO_VENV
    failed = subprocess.call([python, *PIP, "install", *PINNED, "-r", REQUIREMENTS])
    return NO_PACKAGES if failed else 0


def main(folder: str, python: str) -> int:
    try:
        # The runner empties this folder when the job ends, so nobody need wait for that now.
        install_with_uv(folder, python, tempfile.mkdtemp(dir=Path(folder).parent))
    except (subprocess.CalledProcessError, OSError, ValueError, StopIteration):
        print("uv cannot be used here, so pip installs the dependencies.", file=sys.stderr)
        return install_with_pip(folder, python)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
