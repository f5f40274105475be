"""`coatcheck history`."""

from coatcheck.cli.common import new_app
from coatcheck.cli.history import browse, manage, show

app = new_app("List, search, export and delete sessions. They hold placeholders, never secrets.")

app.command("list")(browse.list_sessions)
app.command("show")(show.show)
app.command("search", context_settings={"ignore_unknown_options": True})(browse.search)
app.command("usage")(browse.usage)
app.command("export")(manage.export)
app.command("delete")(manage.delete)
app.command("scrub")(manage.scrub)
