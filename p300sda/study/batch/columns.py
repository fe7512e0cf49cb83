"""The tables of a results folder. Each is <name>.csv, with at least these columns (docs/results.md)."""

_AUC = "auc auc_low auc_high p_chance"
_SPELLED = "letters correct accuracy bits_per_minute"
_RATES = "flashes seconds bits_per_minute letters_per_minute letters letters_correct missed idle false"

TABLES = {
    "summary": "dataset method subjects auc auc_sd features seconds best reference_auc reference_sd",
    "comparisons": "dataset method other subjects difference difference_low difference_high "
    "effect_size p p_holm",
    "subjects": "dataset subject method auc auc_low auc_high folds features seconds p_chance group",
    "folds": "dataset subject method fold auc n_train n_test seconds features",
    "speller": f"dataset subject method sequences selections correct accuracy {_RATES} confidence",
    "stopping": f"dataset subject method threshold selections correct accuracy confidence {_RATES}",
    "letters": "dataset subject method letter session run target spelled confidence likeliest was_idle",
    "adaptive": "dataset subject method sequences selections letters wrong_typed wrong_revised missed_typed "
    "missed_revised idle false_typed false_revised",
    "learning": "dataset subject method flashes placement auc",
    "channels": "dataset subject method channel chosen",
    "channel_curve": "dataset subject method channels auc",
    "conditions": f"dataset subject method condition flashes {_AUC} {_SPELLED}",
    "transfer": f"dataset subject method trained_on condition n_train {_AUC} {_SPELLED}",
    "contrasts": "dataset factor measure method window channel within level other subjects other_subjects "
    "mean other_mean difference difference_low difference_high effect_size p p_holm",
    "erp": "dataset subject condition window channel start_s end_s unit targets nontargets mean_amplitude "
    "mean_amplitude_se peak_amplitude peak_amplitude_se peak_latency_s peak_latency_se_s area_latency_s "
    "area_latency_se_s",
    "recordings": "dataset subject channels times flashes targets unlabelled unit arrived_as_epochs items "
    "flash_s pause_s pause_measured group overruled",
    "accounting": "dataset subject session run file found used",
    "notes": "dataset subject note",
    "failures": "dataset subject reason method",
}
TEXT_COLUMNS = frozenset(
    {"dataset", "subject", "method", "other", "session", "run", "file", "target", "spelled", "likeliest"}
    | {"unit", "note", "reason", "group", "overruled", "condition", "trained_on", "channel", "window"}
    | {"typed", "factor", "measure", "within", "level"}
)

# Written only if they have rows, and then listed under "tables" in run.json. Version 1 has none of them.
OPTIONAL_TABLES = ("adaptive", "channels", "channel_curve", "conditions", "transfer", "contrasts", "erp")

# The columns that version 1 lacks. It opens with them NaN or "".
_NEW_RATES = "letters letters_correct missed idle false"
COLUMNS_SINCE_2 = {
    "subjects": "p_chance group",
    "speller": f"{_NEW_RATES} confidence",
    "stopping": _NEW_RATES,
    "letters": "likeliest was_idle",
    "recordings": "group overruled",
    "failures": "method",
}
