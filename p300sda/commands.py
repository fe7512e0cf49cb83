"""What each command does and prints. Each returns whether all went well."""

from __future__ import annotations

import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

import p300sda
from p300sda import recordings, study
from p300sda import report as reporting
from p300sda.errors import FailureWarning

DEMO_SUBJECTS = 4
IDLE = "(idle)"


def _console() -> Console:
    """Users' text is never markup."""
    return Console(markup=False, highlight=False, emoji=False)


def _say(text: object) -> None:
    _console().print(str(text), soft_wrap=True)


def _show(results: study.Results) -> bool:
    Console().print(reporting.terminal_table(results))
    _say(f"Report: {results.folder / 'report.html'}")
    return results.failures.empty


def demo(out: Path, **options: Any) -> bool:
    from p300sda.classifiers.compiling import compiling_ahead

    with compiling_ahead():
        from p300sda.study.batch.folder import require_own_or_free

        require_own_or_free(out)
        _say(f"Simulating {DEMO_SUBJECTS} subjects in {out / 'simulated'}")
        manifest = recordings.simulate_dataset(out / "simulated", DEMO_SUBJECTS)
        for module in ("p300sda.study.batch.job", "p300sda.classifiers.sda.estimators", "scipy.signal"):
            import_module(module)
    return run(manifest=manifest, out=out, **options)


def init(folder: Path, out: Path | None) -> bool:
    path = recordings.write_manifest(folder, out)
    _say(f"{path.read_text(encoding='utf-8')}\nWrote {path}. Read it, then run: p300sda check {path}")
    return True


def check(**options: Any) -> bool:
    checks = p300sda.check(**options)
    for each in checks:
        _say(f"{each}\n")
    failed = [each.subject for each in checks if not each.ok]
    _say(f"{len(checks) - len(failed)} of {len(checks)} subjects can be run.")
    if failed:
        _say(f"Problems: {', '.join(failed)}")
    return not failed


def run(**options: Any) -> bool:
    with warnings.catch_warnings(action="ignore", category=FailureWarning):  # the table lists them
        return _show(p300sda.run(**options))


def report(folder: Path, figures: str | None) -> bool:
    results = study.load_results(folder)
    reporting.write_report(results, folder)
    _show(results)
    if figures:
        _say(f"{len(reporting.export_figures(results, folder, figures))} figures: {folder / 'figures'}")
    return True


def train(out: Path, **options: Any) -> bool:
    from p300sda.models.storage import require_replaceable

    require_replaceable(out, "model")
    model = p300sda.train(**options)
    model.save(out)
    for note in model.info["notes"]:
        _say(f"Note: {note}")
    _say(
        "Trained {method} on {flashes} flashes of {subject}. Cross-validated AUC: {auc:.3f}".format(
            **model.info
        )
    )
    _say(f"Model: {out}")
    return True


def predict(
    model: Path, files: list[Path], out: Path | None, language: str | None, plugin: Path | None, **which: Any
) -> bool:
    from p300sda.settings.plugins import load_plugin
    from p300sda.study.choosing import new_recordings

    loaded, readers = p300sda.load_model(model), load_plugin(plugin).readers
    source = new_recordings(files, which["dataset"], which["subject"], which["data_dir"], readers)
    prediction = loaded.predict(source, language=language, readers=readers if source is files else None)
    return _show_letters(prediction, f"stopping at {loaded.confidence:g}", out)


def spell(files: list[Path], out: Path | None, save: Path | None, **options: Any) -> bool:
    from p300sda.models.storage import require_replaceable

    if save:
        require_replaceable(save, "model")
    spelled = p300sda.spell(files, **options)
    _show_letters(spelled.prediction, "as first typed", out)
    if save:
        spelled.model().save(save)
        _say(f"Model: {save}")
    return True


def _show_letters(prediction: p300sda.Prediction, early_heading: str, out: Path | None) -> bool:
    if not prediction.letters.empty:
        table = Table("letter", "spelled", "confidence", "target", early_heading, box=None)
        for row in prediction.letters.itertuples():
            early = f"{row.early or IDLE} after {row.early_flashes} of {row.flashes} flashes"
            table.add_row(str(row.letter), row.spelled or IDLE, f"{row.confidence:.3f}", row.target, early)
        _console().print(table)
    for note in prediction.notes:
        _say(f"Note: {note}")
    _say(
        f"Scored {len(prediction.flashes)} flashes."
        + (f" AUC: {prediction.auc:.3f}" if prediction.auc is not None else "")
    )
    if prediction.text:
        _say(f"Text: {prediction.text}")
    if out:
        prediction.save_scores(out)
        _say(f"Scores: {out}")
    return True


def prior(out: Path, **options: Any) -> bool:
    from p300sda.models.storage import require_replaceable

    require_replaceable(out, "prior")
    saved = p300sda.make_prior(**options)
    saved.save(out)
    _say(f"Prior from {len(saved.sources)} subjects and {len(saved.axes.channels)} channels: {out}")
    return True


def export(out: Path, **options: Any) -> bool:
    _say(f"{p300sda.export(out=out, **options).summary}\nClassifier: {out}")
    return True


def phillips(out: Path, **options: Any) -> bool:
    Console().print(reporting.write_phillips(out, **options))
    _say(f"Figures: {out}")
    return True
