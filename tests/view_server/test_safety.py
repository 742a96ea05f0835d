"""Whom the viewer's server refuses, and what no request can make it do."""

import os
import socket
import subprocess
import unittest
from pathlib import Path

from running import FROZEN, Address, RunningCase, until

TRACE = str(FROZEN / "shaders.gpuz")
NAMES = ["", "status", "summary", "timeline", "save.gpuz", "save.html", "save.pftrace"]
NOBODY = 65534


class Safety(RunningCase):
    def assert_all_refused(self, address: Address, **headers: str) -> None:
        for name, method in [*((name, "GET") for name in NAMES), ("pause", "POST")]:
            reply = address.ask(name, method, None, **headers)
            self.assertEqual(reply.status, 403, (name, headers))
            self.assertNotIn(b"shaders", reply.body)

    def test_it_listens_on_loopback_alone(self) -> None:
        port = self.view(TRACE).port
        tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
        rows = [row.split() for table in tables if table.exists() for row in table.read_text().splitlines()]
        listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
        self.assertEqual(listening, [f"0100007F:{port:04X}"])

    def test_only_this_runs_whole_token_gets_anything(self) -> None:
        address, other = self.view(TRACE), self.view(TRACE)
        token = address.secret
        self.assertEqual(address.ask("status").status, 200)
        flipped = [token[:at] + "01"[token[at] == "0"] + token[at + 1 :] for at in (0, 16, 31)]
        for wrong in [other.secret, token[:-1], token + "0", "", *flipped]:
            address.secret = wrong
            self.assert_all_refused(address)
        for path in ["/", "/status", "/favicon.ico", f"/status?token={token}", f"//{token}/"]:
            self.assertEqual(address.send(path).status, 403, path)

    def test_the_host_must_be_loopback_at_any_port(self) -> None:
        address = self.view(TRACE)
        for host in ["localhost:9", "127.0.0.1:8123", "[::1]:80", "localhost"]:
            self.assertEqual(address.ask("status", Host=host, Origin=f"http://{host}").status, 200)
        for host in ["example.test", "localhost.example.test", "127.0.0.1.example.test:80",
                     "localhost:80@example.test", "127.0.0.10", ""]:
            self.assert_all_refused(address, Host=host)
        with socket.create_connection(("127.0.0.1", address.port)) as plain:
            plain.sendall(f"GET /{address.secret}/status HTTP/1.0\r\n\r\n".encode())
            self.assertRegex(plain.recv(100), rb"^HTTP/1.. 403")

    def test_another_page_gets_nothing_even_with_the_token(self) -> None:
        address = self.view(TRACE)
        for origin in ["http://example.test", "null", f"http://127.0.0.1:{address.port + 1}",
                       f"https://127.0.0.1:{address.port}"]:
            self.assert_all_refused(address, Origin=origin)
        for site in ["cross-site", "same-site"]:
            for destination in ["script", "iframe", "empty"]:
                self.assert_all_refused(address, Sec_Fetch_Site=site, Sec_Fetch_Dest=destination)
        link = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}
        self.assertEqual(address.ask("save.gpuz", "GET", None, **link).status, 403)
        page = address.ask("", "GET", None, **link)
        self.assertEqual(page.status, 200)
        self.assertEqual(page.headers["Content-Security-Policy"], "frame-ancestors 'none'")
        self.assertEqual(page.headers["Referrer-Policy"], "same-origin")
        self.assertEqual(page.headers["Cache-Control"], "no-store")
        self.assertIsNone(page.headers["Access-Control-Allow-Origin"])

    def launch(self) -> tuple[Address, Address]:
        got = self.stand_in_for_browser()
        address = self.view(TRACE)
        until(got.exists)
        self.assertNotIn(address.secret, got.read_text())
        return address, Address(got.read_text().splitlines()[0])

    def test_the_browser_is_started_without_the_token_and_led_to_it(self) -> None:
        address, launch = self.launch()
        reply = launch.ask("")
        self.assertEqual((reply.status, reply.headers["Location"]), (303, f"/{address.secret}/"))

    @unittest.skipUnless(os.geteuid() == 0, "acting as another user needs root")
    def test_the_browsers_address_is_of_no_use_to_another_user(self) -> None:
        address, launch = self.launch()

        def status_for_nobody(secret: str) -> str:
            return subprocess.check_output(
                ["curl", "-q", "--noproxy", "*", "-so", "/dev/null", "-w", "%{http_code}",
                 f"http://127.0.0.1:{address.port}/{secret}/"], user=NOBODY, text=True, cwd="/")

        self.assertEqual(status_for_nobody(launch.secret), "403")
        self.assertEqual(status_for_nobody(address.secret), "200")

    def test_no_path_in_a_request_is_read_or_written(self) -> None:
        (self.folder / "private.txt").write_text("private words")
        address = self.view(TRACE)
        for name in ["private.txt", "../private.txt", "%2e%2e/private.txt", f"/{self.folder}/private.txt"]:
            self.assertEqual(address.ask(name).status, 404, name)
        saved = address.ask(f"save.gpuz?path={self.folder}/made&name=private.txt&output=made")
        self.assertEqual(saved.headers["Content-Disposition"], 'attachment; filename="shaders.gpuz"')
        self.assertEqual([path.name for path in self.folder.iterdir()], ["private.txt"])

    def test_a_files_name_stays_text(self) -> None:
        name = 'a"\r\nSet-Cookie: <b>.gpuz'
        (self.folder / name).symlink_to(TRACE)
        address = self.view(name)
        self.assertEqual(address.ask("save.pftrace").headers["Content-Disposition"],
                         'attachment; filename="a___Set-Cookie___b_.pftrace"')
        status = address.ask("status")
        self.assertEqual(status.headers["Content-Type"], "application/json")
        self.assertNotIn(b"<b>", status.body + address.ask("save.html").body)

    def test_requests_are_limited_and_the_server_goes_on(self) -> None:
        address = self.view(TRACE)
        self.assertEqual(address.ask("pause").status, 405)
        self.assertEqual(address.ask("status", "POST").status, 405)
        self.assertEqual(address.ask("pause", "POST", None, Content_Length="9" * 12).status, 413)
        self.assertEqual(address.ask("pause", "POST", None, Transfer_Encoding="chunked").status, 413)
        self.assertEqual(address.ask("status?" + "a=1&" * 40).status, 413)
        try:
            self.assertIn(address.ask("status", Cookie="a" * 70000).status, (414, 431))
        except ConnectionError:
            pass  # it may hang up before all is sent
        idle = [socket.create_connection(("127.0.0.1", address.port)) for _ in range(60)]
        self.assertEqual(address.ask("status", Cookie="a=" + "a" * 8000).status, 200)
        for connection in idle:
            connection.close()

    def test_any_value_of_a_parameter_is_answered_or_refused(self) -> None:
        address = self.view(TRACE)
        keys = ["from", "to", "columns", "series", "frame", "after", "name", "text"]
        values = ["", "-1", "0", "9007199254740992", "-9007199254740992", "1e9", "9" * 30, "%ff%00"]
        names = ["summary", "frames", "frame", "hitch", "timeline", "zone", "tables", "flame",
                 "instances", "search", "find", "save.gpuz", "save.html", "save.pftrace"]
        for name in names:
            for value in values:
                for chosen in (keys, keys[:1], keys[1:], keys[2:]):
                    query = "&".join(f"{key}={value}" for key in chosen)
                    self.assertIn(address.ask(f"{name}?{query}").status, (200, 422), (name, query))


if __name__ == "__main__":
    unittest.main(verbosity=2)
