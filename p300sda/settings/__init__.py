"""YAML to validated objects, for manifests and pipelines alike."""
