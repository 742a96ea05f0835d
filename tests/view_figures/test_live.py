"""The figures of a recording in progress, and what becomes of them when it ends."""

import resource
import subprocess
import time
import unittest
from typing import Any, Optional

from agreement import Agreement, Group, Json, ask, complete, groups_of
from running import GAME, Address, RunningCase, tell, until

NEIGHBOURS = 15


def frames_of(server: Address) -> list[Group]:
    return groups_of(ask(server, "frames", columns=4096))


def await_frames(server: Address, more: int) -> int:
    """Returns the last one's number."""
    wanted = more + max((group.frame for group in frames_of(server)), default=0)
    return until(lambda: max((group.frame for group in frames_of(server) if group.frame >= wanted), default=None))


def await_member(server: Address, question: str, member: str, **parameters: Any) -> Any:
    """Until it is not empty."""
    return until(lambda: (answer if (answer := ask(server, question, **parameters))[member] else None))[member]


class Live(RunningCase):
    def watch_game(self, *options: str) -> "tuple[subprocess.Popen[str], Address]":
        game = self.record_game(*options)
        tell(game, "play")
        return game, self.view("game.gpuz")

    def await_end(self, server: Address) -> Agreement:
        until(lambda: ask(server, "status")["state"] not in ("recording", "paused"))
        return Agreement(self, server, "game.gpuz")

    def test_a_hitch_is_judged_while_the_game_runs(self) -> None:
        game, server = self.watch_game()
        await_frames(server, NEIGHBOURS)
        tell(game, "hitch")
        place = await_member(server, "find", "found", name="load level", after=0)
        await_frames(server, NEIGHBOURS + 5)

        def judged() -> Optional[Json]:
            frame = ask(server, "frame", at=place["start"])
            return None if frame["isProvisional"] else frame

        frame = until(judged)
        self.assertEqual((frame["isHitch"], frame["verdict"]["culprit"]), (True, "load level"))
        until(lambda: int(ask(server, "search", text="LEVEL")["matches"]["count"]))
        summary = ask(server, "summary")
        self.assertEqual((summary["isRecent"], summary["endings"]["count"]), (True, 0))
        closed = groups_of(complete(server, "frames", (0, frame["end"]), columns=4096))
        self.assertEqual([group.frame for group in closed], list(range(1, frame["frame"] + 1)))
        self.assertEqual(closed[-1].is_hitch, 1)
        self.assertNotIn("typical", ask(server, "frame", frame=1)["verdict"]["heading"], "it is the start-up")

        self.finish_game(game)
        agreement = self.await_end(server)
        agreement.check_frames()
        agreement.check_zones()
        # The clock's fit moves times a little until the end, but no verdict that has a margin.
        final = frames_of(server)[frame["frame"] - 1]
        self.assertEqual((closed[-1].cause, closed[-1].is_hitch), (final.cause, final.is_hitch))
        self.assertAlmostEqual(closed[-1].duration / final.duration, 1, places=2)

    def test_a_search_counts_each_zone_once_as_the_recording_grows(self) -> None:
        game, server = self.watch_game()

        def count() -> int:
            return sum(match["count"] for match in ask(server, "search", text="update")["matches"]["items"])

        for _ in range(3):
            await_frames(server, 5)
            count()
        tell(game, "stand")
        until(lambda: count() == int(ask(server, "instances", name="update")["count"]) == len(frames_of(server)))
        self.finish_game(game)

    def test_an_old_loss_and_an_ended_thread_are_still_told(self) -> None:
        game, server = self.watch_game()
        await_frames(server, 5)
        tell(game, "lose")
        tell(game, "errand")
        past = ask(server, "status")["end"] + 7 * 10**9
        until(lambda: bool(ask(server, "status")["settled"] > past))
        errand = await_member(server, "find", "found", name="errand", after=0)
        self.assertEqual(ask(server, "instances", name="errand", **{"from": errand["start"]})["count"], 1)

        def losses(viewer: Address) -> list[Any]:
            rows: list[Any] = until(lambda: list(ask(viewer, "summary")["tables"]["losses"]["rows"]))
            return [(cause, count) for cause, (count, _), _ in rows]

        for viewer in [server, self.view("game.gpuz")]:
            self.assertEqual(losses(viewer), [("not_finite", "1")])
        self.finish_game(game)

    def test_a_pause_is_a_gap_and_no_frame(self) -> None:
        game, server = self.watch_game()
        await_frames(server, 5)
        server.answer("pause", "POST")
        tell(game, "hitch")
        server.answer("resume", "POST")
        await_frames(server, 5)
        [(start, end)] = await_member(server, "frames", "pauses")
        until(lambda: frames_of(server)[-1].start > int(end))
        self.finish_game(game)
        answer = self.await_end(server).check_frames()
        [(start, end)] = answer["pauses"]
        self.assertEqual([group for group in groups_of(answer) if group.start < end and group.end > start], [])

    def test_a_crash_leaves_every_frame_and_its_ending(self) -> None:
        game, server = self.watch_game()
        await_frames(server, 5)
        tell(game, "crash")
        game.wait()
        agreement = self.await_end(server)
        agreement.check_frames()
        self.assertIn("save game", str(agreement.check_summary()["tables"]["leftovers"]))

    def test_the_flight_recorder_forgets_old_frames(self) -> None:
        game, server = self.watch_game("--keep", "200ms")
        until(lambda: (frames := frames_of(server)) and frames[0].frame > 1)
        frames = frames_of(server)
        self.assertEqual([group.frame - frames[0].frame for group in frames], list(range(len(frames))))
        self.assertIn(b"no frame 1", server.ask("frame?frame=1").body)
        self.finish_game(game)
        self.await_end(server).check_frames()

    def assert_in_order(self, frames: list[Group]) -> None:
        self.assertEqual([group.start for group in frames], sorted(group.start for group in frames))
        self.assertEqual([group.frame - frames[0].frame for group in frames], list(range(len(frames))))

    def test_steps_count_anew_after_a_rotation(self) -> None:
        game = self.record_game("--keep", "500ms")
        tell(game, "play")
        server = self.view("game.gpuz", "--step", "update")

        def has_rotated_often() -> bool:
            frames = frames_of(server)
            self.assert_in_order(frames)
            return bool(frames) and frames[0].start > 2 * 10**9

        until(has_rotated_often)
        self.finish_game(game)

    def test_an_ended_helper_hides_no_rotation(self) -> None:
        script = 'echo play | "$0" >/dev/null; exec "$0"'
        game = self.start("record", "-o", "game.gpuz", "--keep", "200ms", "--", "sh", "-c", script, GAME)
        tell(game, "play")
        server = self.view("game.gpuz")
        until(lambda: int(ask(server, "status")["whole"]) > 2 * 10**9)
        whole = int(ask(server, "status")["whole"])
        until(lambda: (frames := frames_of(server)) and frames[0].end > whole)
        self.finish_game(game)

    def test_an_exec_starts_another_series(self) -> None:
        game, server = self.watch_game()
        await_frames(server, 40)
        tell(game, "restart")
        until(lambda: server.ask("frames?series=1").status == 200)

        def both() -> list[list[Group]]:
            return [groups_of(ask(server, "frames", series=series, columns=4096)) for series in range(2)]

        for frames in until(lambda: found if min(map(len, found := both())) >= 40 else None):
            self.assert_in_order(frames)
            self.assertEqual(frames[0].frame, 1)
        self.finish_game(game)
        self.await_end(server)
        self.assertEqual((ask(server, "status")["state"], ask(server, "summary")["endings"]["count"]), ("ended", 0))

    def test_it_recovers_from_a_full_disk(self) -> None:
        game = self.record_game()
        tell(game, "play")
        process = self.start("view", "game.gpuz")
        server = self.address_of(process)
        await_frames(server, 5)
        ask(server, "timeline")
        limits = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        time.sleep(2)  # every answer fails meanwhile, whether or not the index has
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
        until(lambda: all(server.ask(name).status == 200 for name in ["status", "frames", "timeline", "summary"]))
        until(lambda: server.ask("frames").status == 200 and (frames := frames_of(server)) and frames[0].frame == 1)
        self.finish_game(game)


if __name__ == "__main__":
    unittest.main(verbosity=2)
