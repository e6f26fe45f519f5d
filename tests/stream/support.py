"""Short ways from label files to streaming items."""

import json

from cluereel.corpus.importers import import_annotations
from cluereel.flows.engine.scheduler import Scheduler
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.timeline import Happening, Labels, Timeline
from cluereel.store.workspace import Workspace
from cluereel.tasks.setup.stream_pass import StreamPass


def steps(*rows, duration_s=100, kind="step"):
    events = [Happening(kind=kind, start_s=start, end_s=end, text=text) for start, end, text in rows]
    return Timeline.merged([Timeline(duration_s=duration_s, events=events)])


def imported(folder, format, content, name="labels.json", **options):
    """Imports a path, text or JSON into `folder/workspace`. Gives the summary, and the timelines by title."""
    if not hasattr(content, "exists"):
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
        content = folder / name
    summary = import_annotations(folder / "workspace", format, content, **options)
    workspace = Workspace.open(folder / "workspace")
    labelled = (
        (r.source.title, workspace.read(f"videos/{r.id}/labels.json", Labels)) for r in workspace.records()
    )
    return summary, {title: labels.timeline() for title, labels in labelled if labels}


async def streamed(folder, recipes, overrides=None):
    """Gives the summary, and the items by their video's title."""
    workspace = Workspace.open(folder / "workspace")
    settings = load_settings(overrides={"stream.recipes": recipes, **(overrides or {})})
    stream = StreamPass(workspace, settings)
    summary = stream.summary(await Scheduler(workspace, settings, stream.perform).run(stream.videos()))
    return summary, {r.source.title: workspace.streaming(r.id).items for r in workspace.records()}


def rows(timeline):
    return [(event.start_s, event.end_s, event.text) for event in timeline.events]
