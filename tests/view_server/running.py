"""Starts the command, a program to record and the viewer's server, and ends them with the test."""

import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Optional, TypeVar

BUILD = Path(os.environ["GPUZONE_TEST_BUILD"])
GPUZONE = str(BUILD / "bin/gpuzone")
GAME = str(BUILD / "tests/bin/viewer_game")
FROZEN = Path(__file__).parent.parent / "trace/frozen"
PATIENCE_S = 90

Found = TypeVar("Found")


def until(find: Callable[[], Optional[Found]]) -> Found:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Address:
    def __init__(self, line: str) -> None:
        match = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/([0-9a-f]{32})/\n?", line)
        assert match, f"no address: {line!r}"
        self.port, self.secret = int(match[1]), match[2]

    def send(self, path: str, method: str = "GET", body: Optional[str] = None, **headers: str) -> Reply:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, named)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def ask(self, name: str, method: str = "GET", body: Optional[str] = None, **headers: str) -> Reply:
        return self.send(f"/{self.secret}/{name}", method, body, **headers)

    def answer(self, name: str, method: str = "GET") -> Any:
        reply = self.ask(name, method)
        assert reply.status == 200, reply.body
        return json.loads(reply.body)


def tell(game: "subprocess.Popen[str]", order: str) -> None:
    assert game.stdin and game.stdout
    print(order, file=game.stdin, flush=True)
    assert order == "crash" or game.stdout.readline() == "done\n"


class RunningCase(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        desktop = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
        self.variables = {name: value for name, value in os.environ.items() if name not in desktop}

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [GPUZONE, *arguments], cwd=self.folder, env=self.variables, text=True,
            stdin=pipe, stdout=pipe, stderr=pipe,
        )
        self.addCleanup(self.end, process)
        return process

    def end(self, process: "subprocess.Popen[str]") -> None:
        """Also where a sanitizer reports."""
        if process.returncode is None:
            process.terminate()
        with process:
            assert process.stderr
            self.assertNotRegex(process.stderr.read(), "Sanitizer|runtime error")

    def run_command(self, *arguments: str, status: int = 0) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            [GPUZONE, *arguments], cwd=self.folder, env=self.variables, text=True,
            stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_S,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def address_of(self, process: "subprocess.Popen[str]") -> Address:
        assert process.stdout
        return Address(process.stdout.readline())

    def view(self, *arguments: str) -> Address:
        return self.address_of(self.start("view", *arguments))

    def record_game(self, *options: str) -> "subprocess.Popen[str]":
        return self.start("record", "-o", "game.gpuz", *options, "--", GAME)

    def record_vkcube(self, frames: int, *options: str) -> str:
        if not (shutil.which("vkcube") and shutil.which("xvfb-run")):
            self.skipTest("vkcube or xvfb-run is not installed")
        # A sanitized layer loads only after its runtime. The leaks would be vkcube's and its driver's.
        runtime = re.findall(r"/\S*/libasan\S*", subprocess.check_output(["ldd", GPUZONE], text=True))
        hosted = [f"LD_PRELOAD={runtime[0]}", "ASAN_OPTIONS=detect_leaks=0"] if runtime else []
        self.run_command("record", "-o", "cube.gpuz", *options, "--", "xvfb-run", "-a", "env", *hosted,
                         "vkcube", "--c", str(frames), "--width", "64", "--height", "64")
        return "cube.gpuz"

    def finish_game(self, game: "subprocess.Popen[str]") -> None:
        assert game.stdin
        game.stdin.close()
        self.assertEqual(game.wait(PATIENCE_S), 0)

    def stand_in_for_browser(self) -> Path:
        """Returns the file that gets the address and the browser's variables."""
        opener = self.folder / "xdg-open"
        opener.write_text('#!/bin/sh\n{ echo "$1"; env; } >"$0.new" && mv "$0.new" "$0.got"\n')
        opener.chmod(0o755)
        self.variables |= {"BROWSER": "any", "PATH": f"{self.folder}:{os.environ['PATH']}"}
        return self.folder / "xdg-open.got"
