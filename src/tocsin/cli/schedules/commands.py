"""The commands of `tocsin schedule`, in the order that its help shows them."""

from cyclopts import App

from tocsin.cli.schedules import backfill, controlling, editing, reading, revisions
from tocsin.cli.watch import watch_schedules

app = App(name="schedule")

app.command(editing.create, sort_key=1)
app.command(reading.get, sort_key=2)
app.command(reading.list_, sort_key=3)
app.command(editing.update, sort_key=4)
app.command(editing.delete, sort_key=5)
app.command(controlling.deactivate, sort_key=6)
app.command(controlling.reactivate, sort_key=7)
app.command(controlling.skip, sort_key=8)
app.command(controlling.trigger, sort_key=9)
app.command(backfill.backfill, sort_key=10)
app.command(revisions.history, sort_key=11)
app.command(revisions.rollback, sort_key=12)
app.command(watch_schedules, name="watch", sort_key=13)
