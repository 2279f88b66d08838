"""Puts binaries that are already built into the files of a release. It compiles nothing and publishes nothing.

Needs Python 3.11 with `wheel`, and npm.
"""

import argparse
import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORKSPACE = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]
CRATE = tomllib.loads((ROOT / "crates/autoloop-cli/Cargo.toml").read_text("utf-8"))["package"]
NAME: str = CRATE["name"]
VERSION: str = WORKSPACE["version"]
LICENSES = [ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT"]
README = ROOT / "README.md"


@dataclass(frozen=True)
class Platform:
    """The system and the processor as Node.js names them, and the wheel's platform tags."""

    os: str
    cpu: str
    wheel_tags: list[str]

    @property
    def name(self) -> str:
        return f"{self.os}-{self.cpu}"

    @property
    def program(self) -> str:
        return "autoloop.exe" if self.os == "win32" else "autoloop"


PLATFORMS = {
    # A static binary runs with either C library.
    "x86_64-unknown-linux-musl": Platform("linux", "x64", ["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"]),
    "aarch64-unknown-linux-musl": Platform("linux", "arm64", ["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"]),
    "x86_64-apple-darwin": Platform("darwin", "x64", ["macosx_10_12_x86_64"]),
    "aarch64-apple-darwin": Platform("darwin", "arm64", ["macosx_11_0_arm64"]),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", ["win_amd64"]),
    # These need the C library of the machine that built them. Their tags say so, and PyPI refuses such a wheel.
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", ["linux_x86_64"]),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", ["linux_aarch64"]),
}


def copy(files: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, folder / file.name)


def copy_program(program: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(program, to)
    to.chmod(0o755)


def write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")


def archive_name(target: str) -> str:
    """The binstall metadata in the command's Cargo.toml names the same file."""
    return f"autoloop-v{VERSION}-{target}"


def pack_archive(binary: Path, target: str, stage: Path, out: Path) -> None:
    copy_program(binary, stage / "bin" / PLATFORMS[target].program)
    copy([README, *LICENSES], stage)
    subprocess.run([binary, "man", "--out", stage / "man"], check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(out / f"{archive_name(target)}.tar.gz", "w:gz", compresslevel=6) as archive:
        archive.add(stage, archive_name(target))


def pack_wheel(binary: Path, platform: Platform, stage: Path, out: Path) -> None:
    """The binary is the wheel's script, so no Python runs when autoloop does."""
    # Python writes 1.0.0-rc.1 as 1.0.0rc1.
    version = re.sub(r"-([a-z]+)\.?", r"\1", VERSION)
    stem = f"{NAME.replace('-', '_')}-{version}"
    copy_program(binary, stage / f"{stem}.data/scripts" / platform.program)
    info = stage / f"{stem}.dist-info"
    copy(LICENSES, info / "licenses")
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {NAME}",
        f"Version: {version}",
        f"Summary: {CRATE['description']}",
        f"Keywords: {','.join(WORKSPACE['keywords'])}",
        f"License-Expression: {WORKSPACE['license']}",
        *(f"License-File: {file.name}" for file in LICENSES),
        "Description-Content-Type: text/markdown",
    ]
    write(info / "METADATA", [*metadata, "", README.read_text("utf-8")])
    tags = [f"Tag: py3-none-{tag}" for tag in platform.wheel_tags]
    write(info / "WHEEL", ["Wheel-Version: 1.0", "Generator: pack.py", "Root-Is-Purelib: false", *tags])
    subprocess.run([sys.executable, "-m", "wheel", "pack", stage, "--dest-dir", out], check=True)


def npm_pack(manifest: dict[str, object], stage: Path, out: Path) -> None:
    shared = {"version": VERSION, "description": CRATE["description"], "license": WORKSPACE["license"]}
    copy(LICENSES, stage)
    write(stage / "package.json", [json.dumps(manifest | shared, indent=2)])
    # On Windows npm is a .cmd file, which only `which` finds.
    npm = shutil.which("npm") or "npm"
    subprocess.run([npm, "pack", "--loglevel=warn", "--pack-destination", out], check=True, cwd=stage)


def pack_npm_binary(binary: Path, platform: Platform, stage: Path, out: Path) -> None:
    copy_program(binary, stage / platform.program)
    # Yarn would otherwise leave the binary in a zip file, where it cannot be started.
    manifest = {"name": f"{NAME}-{platform.name}", "os": [platform.os], "cpu": [platform.cpu], "preferUnplugged": True}
    npm_pack(manifest, stage, out)


def pack_npm_launcher(platforms: list[Platform], stage: Path, out: Path) -> None:
    copy_program(HERE / "launcher.js", stage / "launcher.js")
    copy([README], stage)
    manifest = {
        "name": NAME,
        "keywords": WORKSPACE["keywords"],
        "bin": {"autoloop": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"{NAME}-{platform.name}": VERSION for platform in platforms},
    }
    npm_pack(manifest, stage, out)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_installer(targets: list[str], downloads: str, out: Path) -> None:
    rows = []
    for target in targets:
        name = archive_name(target)
        rows.append(f"{PLATFORMS[target].name} {name} {sha256(out / f'{name}.tar.gz')}")
    script = (HERE / "install.sh").read_text("utf-8")
    script = script.replace("'@ARCHIVES@'", shlex.quote("\n".join(rows)))
    script = script.replace("'@DOWNLOADS@'", shlex.quote(downloads.rstrip("/")))
    write(out / "install.sh", script.splitlines())


def pack_binary(binary: Path, target: str, stage: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    pack_archive(binary, target, stage / "archive", out)
    pack_wheel(binary, PLATFORMS[target], stage / "wheel", out)
    pack_npm_binary(binary, PLATFORMS[target], stage / "npm", out)


def pack_release(downloads: str, stage: Path, out: Path) -> None:
    targets = [target for target in PLATFORMS if (out / f"{archive_name(target)}.tar.gz").exists()]
    if not targets:
        sys.exit(f"error: {out} has no archive of version {VERSION}; run `pack.py binary` first")
    if len({PLATFORMS[target].name for target in targets}) < len(targets):
        sys.exit(f"error: {out} has two archives for one platform, among {', '.join(targets)}")
    pack_npm_launcher([PLATFORMS[target] for target in targets], stage, out)
    write_installer(targets, downloads, out)
    sums = out / "SHA256SUMS"
    write(sums, [f"{sha256(file)}  {file.name}" for file in sorted(out.iterdir()) if file.is_file() and file != sums])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    binary = commands.add_parser("binary", help="make the archive, the wheel and the npm package of one binary")
    binary.add_argument("binary", type=Path, help="it has to run here, since it writes its own man pages")
    binary.add_argument("target", choices=PLATFORMS)
    binary.add_argument("out", type=Path)
    release = commands.add_parser("release", help="add the npm launcher, the installer and the checksums")
    release.add_argument("downloads", help="the address of the folder from which the archives will be served")
    release.add_argument("out", type=Path)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as stage:
        if args.command == "binary":
            pack_binary(args.binary.resolve(), args.target, Path(stage), args.out.resolve())
        else:
            pack_release(args.downloads, Path(stage), args.out.resolve())


if __name__ == "__main__":
    main()
