"""`coatcheck history`."""

from coatcheck.cli.common import new_app
from coatcheck.cli.history import browse, manage, native, show

app = new_app("List, search, import, export and delete sessions. They hold placeholders, never secrets.")

app.command("list")(browse.list_sessions)
app.command("show")(show.show)
app.command("search", context_settings={"ignore_unknown_options": True})(browse.search)
app.command("usage")(browse.usage)
app.command("import")(native.import_sessions)
app.command("repair")(native.repair)
app.command("export")(manage.export)
app.command("delete")(manage.delete)
app.command("scrub")(manage.scrub)
