"""The report of a run, as one HTML file that needs nothing else."""

from pathlib import Path

from upt_core import display
from upt_core.outputs import replacing
from upt_core.settings.selection import ExclusionSettings
from upt_core.stages import overview
from upt_core.stages.set_index import subjects_by_subtask
from upt_core.stages.viewing import View, open_view
from upt_core.store import Store, runs
from upt_core.threads import both

# These bound the file's size, and the time that it takes, whatever the size of the run.
_TASKS, _STEPS, _SUBTASKS, _SITES = 50, 8, 60, 3
_PUBLISHED, _OTHER = "report.html", "report-run-{}.html"


def write_report(
    store: Store,
    run_id: int | None = None,
    path: Path | None = None,
    *,
    rules: ExclusionSettings | None = None,
) -> Path:
    """Report the published run, or another. `rules` may exclude more than the run did.

    Without a `path`, the published run's report is `report.html` in the store's folder, and any
    other run's lies beside it for as long as the run is kept.
    """
    # Under a lock, so that a report from before an edit cannot replace one from after it.
    with store.lock("report"), open_view(store, rules, run_id) as view:
        if path is None:
            store.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = store.home / (_PUBLISHED if view.published else _OTHER.format(view.run.id))
            _remove_outdated(store)
        html = render_report(view)
        with replacing(path) as file:
            file.write(html.encode())
    return path


def rewrite_reports(store: Store, rules: ExclusionSettings | None = None) -> None:
    """Write each report in the store's folder afresh, or remove it if its run is gone."""
    with store.lock("report"):
        for path, run_id in _remove_outdated(store).items():
            write_report(store, run_id, path, rules=rules)


def render_report(view: View) -> str:
    tasks, subtasks = view.tasks(slice(_TASKS)).items, view.subtasks(slice(_SUBTASKS)).items
    steps = [step for task in tasks for step in task.subtasks[:_STEPS]]
    anchors = {("task", task.task_id) for task in tasks}
    template = display.environment().get_template("report.html")
    # Each passes over the whole set. The second is kept, for `top_subjects`.
    untagged, _ = both(
        lambda: overview.untagged_sites(view), lambda: subjects_by_subtask(view.set_key)
    )
    return template.render(
        view=view,
        about=overview.about(view),
        tasks=tasks,
        most_steps=_STEPS,
        subtasks=subtasks,
        subjects=view.top_subjects([*steps, *subtasks], _SITES),
        changed=overview.changed(view),
        untagged=untagged,
        evaluation=overview.evaluation(view),
        style=display.stylesheet(),
        link=lambda kind, id_: f"#{kind}-{id_}" if (kind, id_) in anchors else None,
    )


def _remove_outdated(store: Store) -> dict[Path, int]:
    """The reports that remain, each with the run that it should be about."""
    with store.read() as connection:
        published = runs.history(connection)[:1]
        wanted = {
            store.home / (_PUBLISHED if run.id in published else _OTHER.format(run.id)): run.id
            for run in runs.every_run(connection)
        }
    # The dotted ones are what a killed process left half written.
    for pattern in (_PUBLISHED, _OTHER.format("[0-9]*"), ".report*.html.*"):
        for path in set(store.home.glob(pattern)) - wanted.keys():
            path.unlink(missing_ok=True)
    return {path: run_id for path, run_id in wanted.items() if path.exists()}
