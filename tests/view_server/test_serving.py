"""gpuzone view and record --view: starting, ending, downloads and the buttons."""

import json
import re
import signal
import socket
import subprocess
import unittest
from typing import Any

from running import FROZEN, PATIENCE_S, Address, RunningCase, tell, until

TRACE = str(FROZEN / "shaders.gpuz")


def state_of(address: Address) -> Any:
    return address.answer("status")["state"]


def is_closed(address: Address) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", address.port)) != 0


def read_until(process: "subprocess.Popen[str]", words: str) -> str:
    assert process.stderr
    said = ""
    while words not in said:
        line = process.stderr.readline()
        assert line, said
        said += line
    return said


class View(RunningCase):
    def test_bad_usage_names_the_cause(self) -> None:
        taken = self.view(TRACE).port
        cases: list[tuple[list[str], str]] = [
            ([], "one trace or process id"),
            (["missing.gpuz"], "missing.gpuz"),
            ([TRACE, "--port", "65536"], "--port"),
            ([TRACE, "--port", str(taken)], f"127.0.0.1:{taken}: Address already in use"),
            ([TRACE, "--pid", "nobody"], "nobody"),
        ]
        for arguments, cause in cases:
            done = self.run_command("view", *arguments, status=2)
            self.assertIn(cause, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_ctrl_c_ends_it_and_frees_the_port_at_once(self) -> None:
        server = self.start("view", TRACE)
        address = self.address_of(server)
        self.assertEqual(state_of(address), "file")
        with socket.create_connection(("127.0.0.1", address.port)):
            server.send_signal(signal.SIGINT)
            self.assertEqual(server.wait(PATIENCE_S), 0)
        again = self.view(TRACE, "--port", str(address.port))
        self.assertEqual((again.port, state_of(again)), (address.port, "file"))

    def test_no_browser(self) -> None:
        got = self.stand_in_for_browser()
        self.view(TRACE, "--no-browser").answer("status")
        launched = self.view(TRACE)
        until(got.exists)
        self.assertEqual(Address(got.read_text().splitlines()[0]).port, launched.port)

    def test_downloads_are_what_convert_and_report_write(self) -> None:
        address = self.view(TRACE)
        end = address.answer("status")["end"]
        query, options = f"?from={end // 3}&to={end - 1}", ["--from", f"{end // 3}ns", "--to", f"{end - 1}ns"]
        for ending in ["gpuz", "pftrace"]:
            (self.folder / f"saved.{ending}").write_bytes(address.ask(f"save.{ending}{query}").body)
            self.run_command("convert", TRACE, "-o", f"made.{ending}", *options)
        self.assertEqual(*((self.folder / f"{name}.pftrace").read_bytes() for name in ("saved", "made")))
        saved, made = (json.loads(self.run_command("stats", f"{name}.gpuz", "--json").stdout)
                       for name in ("saved", "made"))
        self.assertEqual(saved, made)
        self.assertTrue(made["gpu_zones"])
        report = address.ask(f"save.html{query}")
        self.assertIn(made["gpu_zones"][0]["name"].encode(), report.body)
        self.assertRegex(report.headers["Content-Disposition"], r'filename="shaders-[\d.]+s-[\d.]+s.html"')

    def test_a_failure_goes_to_the_page(self) -> None:
        address = self.view(str(FROZEN / "shaders.jsonl"))
        for name, method, cause in [("save.gpuz", "GET", b"JSON Lines"), ("pause", "POST", b"nothing is recording"),
                                    ("save.html?from=2&to=1", "GET", b"'from' lies after 'to'")]:
            reply = address.ask(name, method)
            self.assertEqual(reply.status, 422)
            self.assertIn(cause, reply.body)


class Live(RunningCase):
    def test_the_buttons_pause_and_resume(self) -> None:
        game = self.record_game("--paused")
        tell(game, "play")
        address = self.view(str(game.pid))
        self.assertEqual(state_of(address), "paused")
        self.assertEqual(address.ask("resume?detail=all", "POST").status, 422)
        address.answer("resume?detail=draw", "POST")
        self.assertEqual(state_of(address), "recording")
        tell(game, "hitch")
        address.answer("pause", "POST")
        self.assertEqual(state_of(address), "paused")
        tell(game, "hitch")
        (self.folder / "saved.gpuz").write_bytes(address.ask("save.gpuz").body)
        self.finish_game(game)
        until(lambda: bool(state_of(address) == "ended"))
        for name in ["saved.gpuz", "game.gpuz"]:
            stats = json.loads(self.run_command("stats", name, "--json", "--name", "load level").stdout)
            self.assertEqual([zone["count"] for zone in stats["cpu_zones"]], [1], name)

    def test_files_that_the_recording_has_removed_are_let_go(self) -> None:
        game = self.record_game("--keep", "200ms")
        tell(game, "play")
        server = self.start("view", "game.gpuz")
        address = self.address_of(server)
        for name in ["summary", "tables", "search?text=update", "save.gpuz"]:
            self.assertEqual(address.ask(name).status, 200, name)
        first = address.answer("status")["start"]
        until(lambda: bool(address.answer("status")["start"] > first + 10**9))
        self.finish_game(game)

        def removed_files() -> list[str]:
            listing = subprocess.run(["ls", "-l", f"/proc/{server.pid}/fd"], capture_output=True, text=True).stdout
            return re.findall(r".*\.gpuz.*\(deleted\)", listing)

        until(lambda: not removed_files())

    def test_record_serves_on_after_a_crash_until_ctrl_c(self) -> None:
        got = self.stand_in_for_browser()
        game = self.record_game("--view")
        address = self.address_of(game)
        tell(game, "play")
        self.assertEqual(state_of(address), "recording")
        until(got.exists)
        self.assertNotRegex(got.read_text(), "GPUZONE(_OUTPUT|_MAILBOX)?=")
        tell(game, "crash")
        self.assertNotIn("still running", read_until(game, "Ctrl-C ends it"))
        until(lambda: bool(state_of(address) == "crashed"))
        self.assertIn(b"save game", address.ask("summary").body)
        game.send_signal(signal.SIGINT)
        self.assertEqual(game.wait(PATIENCE_S), 128 + signal.SIGKILL)
        until(lambda: is_closed(address))

    def test_the_server_ends_with_record(self) -> None:
        for ending in [signal.SIGTERM, signal.SIGKILL]:
            self.variables["TMPDIR"] = str(self.folder)
            game = self.record_game("--view", "-f")
            address = self.address_of(game)
            tell(game, "play")
            game.send_signal(ending)
            self.assertIn(game.wait(PATIENCE_S), (128 + ending, -ending))
            until(lambda: is_closed(address))
            assert game.stdin
            game.stdin.close()

    def test_the_program_gets_no_socket(self) -> None:
        self.variables["GPUZONE_VIEW"] = "1"
        record = self.start("record", "-o", "a.gpuz", "--", "sh", "-c", "ls -l /proc/$$/fd; echo end")
        self.address_of(record)
        assert record.stdout
        listing = "".join(iter(record.stdout.readline, "end\n"))
        self.assertIn("pipe:", listing)
        self.assertNotIn("socket:", listing)

    def test_a_stream_is_refused(self) -> None:
        done = self.run_command("record", "--view", "-o", "-", "--", "true", status=2)
        self.assertIn("--view needs a trace in a file", done.stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
