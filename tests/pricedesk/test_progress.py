import io

from django.core.management import call_command

from batches.intake import reading
from batches.intake.contents import Contents
from batches.worker import runner
from tests.world import RECORD_PATH, batch, prices


def test_the_upload_page_says_which_file_is_being_read_and_how_many_checks_are_done(world, as_user, monkeypatch):
    upload = world.send(batch=batch("X=1>2"), pos=prices("X=2"), run=False)
    client, pages, read = as_user(world.head_office), [], Contents.read

    def look():
        pages.append(client.get(f"/uploads/{upload.pk}/").text)

    monkeypatch.setattr(reading, "_LONG_READ_BYTES", 0)
    monkeypatch.setattr(Contents, "read", lambda contents, file: (look(), read(contents, file)))
    runner.run_next()
    look()
    expected = ("Reading pos.csv, file 1 of 2.", "Reading batch.csv, file 2 of 2.", '<progress max="1" value="0"')
    assert [text in page for text, page in zip(expected, pages, strict=True)] == [True] * 3


def test_a_terminal_is_shown_progress_and_a_pipe_is_not(world, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    streams = {"A": Terminal(), "B": io.StringIO()}
    for store, stream in streams.items():
        monkeypatch.setattr("sys.stderr", stream)
        call_command("ingest", str(RECORD_PATH), "--store", store, "--wait", stdout=io.StringIO())
    assert ("Writing price history" in streams["A"].getvalue(), streams["B"].getvalue()) == (True, "")
