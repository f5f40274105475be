"""`coatcheck task`."""

from coatcheck.cli.common import new_app
from coatcheck.cli.task import lifecycle, rounds, show, start

app = new_app("Pair two agents on one job: one plans and reviews, the other implements.")

# A text may begin with a dash, as a list does. With `-h` known, any `h` in it would ask for help.
_TAKES_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

app.command("create", context_settings=_TAKES_TEXT)(lifecycle.create)
app.command("start")(start.start)
app.command("send", context_settings=_TAKES_TEXT)(rounds.send)
app.command("report", context_settings=_TAKES_TEXT)(rounds.report)
app.command("wait")(rounds.wait)
app.command("show")(show.show)
app.command("list")(show.list_tasks)
app.command("restart")(lifecycle.restart)
app.command("archive")(lifecycle.archive)
app.command("clear")(lifecycle.clear)
app.command("import")(lifecycle.import_tasks)
